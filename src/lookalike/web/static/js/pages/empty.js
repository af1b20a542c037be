// What a page says when it has no picture to show, until indexing gives it one.

import { may } from "../access.js";
import { holdingsOf, isBusy, onActivity, wasSteady } from "../activity.js";
import * as api from "../api.js";
import { address } from "../query/model.js";
import { readingChips } from "../query/readings.js";
import { refresh } from "../router.js";
import { button, linkButton } from "../ui/controls.js";
import { fill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { notice, progressBar } from "../ui/notices.js";
import { chooseFolder } from "./folder_browser.js";

let lastAsked = null; // the address and the holdings for which the page was last asked again

export async function nothingFound(root, query, signal, feed = {}) {
  let status = await api.status(signal);
  const holdings = holdingsOf(status);
  const passing = status.files > 0 && (await filesPassing(query, signal));

  function draw() {
    fill(root, status.files ? noHits(query, feed, passing, status) : noFiles(status));
  }

  function askAgain() {
    const dialog = document.querySelector("dialog[open]");
    if (dialog) dialog.addEventListener("close", askAgain, { once: true, signal });
    else if (!signal.aborted) refresh();
  }

  draw();
  onActivity((now) => {
    status = now;
    if (now.files && holdingsOf(now) !== holdings) askAgain();
    else draw();
  }, signal);
  // Files may have come between the search and now, and then no later news would tell of them.
  if (status.files && !wasSteady(status) && lastAsked !== location.hash + holdings) {
    lastAsked = location.hash + holdings;
    askAgain();
  }
}

/** The library may have lost a feature since the address was made. */
export function unweighable(root, query, { message }) {
  const reset = linkButton("Reset the ranking", address({ ...query, weights: {} }));
  fill(root, notice("tune", "That search can’t be run", message, reset));
}

async function filesPassing({ filters }, signal) {
  if (!Object.keys(filters).length) return true;
  return (await api.browse({ filters, limit: 1 }, signal)).total > 0;
}

function noFiles(status) {
  const toLibrary = linkButton("Open the library", "#/library");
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
  if (status.state === "paused")
    return notice("pause", "Indexing is paused", "No file has been read yet.", toLibrary);
  const canAdd = may.reachFiles && !status.read_only;
  const choose = (label) => canAdd && button(label, chooseFolder, { class: "primary" });
  if (status.folders.length)
    return notice(
      "folder",
      "Nothing to show",
      whyUnread(status),
      choose("Add a folder"),
      toLibrary,
    );
  const text = canAdd
    ? "Choose a folder of pictures, video or sound. Indexing only reads your files. " +
      "Nothing leaves this computer."
    : "No folder has been added, and none can be from this address.";
  return notice("folder", "Your library is empty", text, choose("Choose a folder"));
}

function whyUnread({ folders, pending, skipped_count: skipped }) {
  if (folders.every(({ offline }) => offline)) return "Your folders are not connected.";
  if (pending) return `${count(pending, "file is", "files are")} still to be read.`;
  if (skipped) return `${count(skipped, "file")} could not be read. The Library page says why.`;
  return "Your folders have no pictures, video, sound or models, or they are all left out.";
}

function noHits(query, { notice: remark, readings = [] }, passing, status) {
  const filtered = Object.keys(query.filters).length > 0;
  const unfiltered =
    filtered && linkButton("Clear the filters", address({ ...query, filters: {} }));
  const rest = [remark, isBusy(status) && "This page follows the indexing."].filter(Boolean);
  const told = (text) => [text, ...rest].join(" ");
  if (query.locate && passing) {
    const text =
      "This works best on things with detail, such as a cover, a sign or a building, " +
      "and on several seconds of a video or a sound.";
    const similar = linkButton("Show similar files", address({ ...query, locate: false }));
    return notice("box", "It was not found", told(text), similar, unfiltered);
  }
  const text = passing ? whyNoHit(query, readings, filtered) : "No file passes the filters.";
  return notice("search", "Nothing found", told(text), readingChips(query, readings), unfiltered);
}

function whyNoHit({ parts, options, page }, readings, filtered) {
  const files = filtered ? "file that passes the filters" : "file";
  if (parts.some(({ type }) => type === "words"))
    return `No ${files} has all of those words in its name, caption, tags or text. Try fewer, or describe the picture.`;
  if (options.within) return `No ${files} is within that distance.`;
  if (readings.some(({ filters }) => filters)) return "No file passes the filters.";
  if (parts.length)
    return `No ${parts.some(({ type }) => type === "like") ? "other " : ""}${files} can be compared with this search.`;
  return page === "map"
    ? `No ${files} has the feature that this map is laid out by.`
    : `No ${files} has been read far enough to show.`;
}
