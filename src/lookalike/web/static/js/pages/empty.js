// What the search page says when it has no picture to show.

import { isBusy, onActivity } from "../activity.js";
import * as api from "../api.js";
import { address } from "../query/model.js";
import { readingChips } from "../query/readings.js";
import { refresh } from "../router.js";
import { fill, h } from "../ui/dom.js";
import { notice, progressBar } from "../ui/notices.js";

const link = (label, href) => h("a.button", { href }, label);

export async function nothingFound(root, query, signal, feed = {}) {
  const status = await api.status(signal);
  fill(root, status.files ? noHits(query, feed) : noFiles(status));
  if (!status.files) onActivity(() => refresh(), signal);
}

/** The library may have lost a feature since the address was made. */
export function unweighable(root, query, { message }) {
  const reset = link("Reset the ranking", address({ ...query, weights: {} }));
  fill(root, notice("tune", "That search can’t be run", message, reset));
}

function noFiles(status) {
  const toLibrary = link("Open the library", "#/library");
  if (status.state === "preparing") {
    const text = "It is downloaded only once. After that, Lookalike never needs the network.";
    return notice("download", "Getting the model ready", text, progressBar(status.progress));
  }
  if (isBusy(status)) {
    const text = "The first pictures will appear here in a moment, newest first.";
    return notice("image", "Reading your files", text, progressBar(status.progress));
  }
  if (status.state === "failed")
    return notice("alert", "Indexing has stopped", status.message, toLibrary);
  if (status.folders.length) {
    const text = "Nothing has been read from your folders yet.";
    return notice("folder", "Nothing to show", text, toLibrary);
  }
  const command = h("code", {}, "lookalike serve ~/Pictures");
  const text = ["Start Lookalike with a folder, as in ", command, ". Your files are only read."];
  return notice("folder", "Your library is empty", text);
}

function noHits(query, { notice: remark, readings = [] }) {
  const filtered = Object.keys(query.filters).length > 0;
  const unfiltered = filtered && link("Clear the filters", address({ ...query, filters: {} }));
  if (query.locate) {
    const text =
      "This works best on things with detail, such as a cover, a sign or a building, " +
      "and on several seconds of a video or a sound.";
    const similar = link("Show similar files", address({ ...query, locate: false }));
    return notice("box", "It was not found", text, similar, unfiltered);
  }
  const text =
    filtered || readings.length
      ? "No file passes the filters."
      : "Words must all be in a name, caption, tag or subtitle. Try fewer, or describe the picture.";
  const whole = remark ? `${text} ${remark}` : text;
  return notice("search", "Nothing found", whole, readingChips(query, readings), unfiltered);
}
