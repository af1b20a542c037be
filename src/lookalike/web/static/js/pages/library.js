// The folders, how far indexing is, and the files that could not be read.

import { checkActivity, isBusy, onActivity, titleOf } from "../activity.js";
import { may } from "../access.js";
import * as api from "../api.js";
import { quoted } from "../query/fields.js";
import { address, blank } from "../query/model.js";
import { refresh } from "../router.js";
import { button, form, modal, submit } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { baseName, bytes, capital, count, folderOf } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { featureName } from "../ui/names.js";
import { progressBar, told } from "../ui/notices.js";
import { pageHeader } from "./groups.js";
import { sharing } from "./sharing.js";

export const library = { name: "library", label: "Library", symbol: "folder", show };

async function show({ root, signal }) {
  const options = await api.options();
  const addresses = may.change && (await sharing(signal));
  let status = await api.status(signal);
  // These stay while the rest is drawn again, so that the button keeps the focus.
  const control = button(
    "",
    told(async () => {
      await (isBusy(status) ? api.pause() : api.resume());
      checkActivity();
    }),
  );
  const [title, progress, body] = [h("h2", { "aria-live": "polite" }), h("div.stack"), h("div")];

  function draw() {
    const resume = { paused: "Resume", failed: "Try again" }[status.state] ?? "Look for changes";
    fill(control, isBusy(status) ? "Pause" : resume);
    const unfinished = status.state === "idle" && status.pending > 0;
    title.textContent = unfinished ? "Some files are still to be read" : titleOf(status);
    const message = status.message ?? (isBusy(status) && status.progress?.message);
    fill(
      progress,
      isBusy(status) && progressBar(status.progress),
      message && message !== titleOf(status) && h("p.hint", {}, message),
      totals(status),
    );
    fill(body, folders(status), problems(status), ignored(status), features(status));
  }

  draw();
  control.classList.add("end");
  const state = h("section.block", {}, h("div.row", {}, title, control), progress);
  const header = pageHeader("Library", h("span.path", {}, `Kept in ${status.library}`));
  fill(root, h("div.page.narrow", {}, header, state, concepts(options), body, addresses));
  onActivity((now) => {
    status = now;
    draw();
  }, signal);
}

function totals({ files, items, pending, bytes: size }) {
  const total = (term, value) =>
    h("div", {}, h("dt", {}, term), h("dd", {}, value.toLocaleString()));
  return h(
    "dl.totals",
    {},
    total("Files", files),
    total("Searchable parts", items),
    pending > 0 && total("To be read", pending),
    total("Index", bytes(size)),
  );
}

const block = (title, ...content) => h("section.block", {}, h("h2", {}, title), content);

function entry(symbol, name, note, ...rest) {
  return h(
    "li",
    {},
    icon(symbol),
    h("div.path", {}, h("p", {}, name), h("p.hint", {}, note)),
    rest,
  );
}

function folders(status) {
  const each = ({ path, files, pending, offline }) =>
    entry(
      "folder",
      h("a", { href: address({ ...blank(), filters: { folder: path } }) }, baseName(path)),
      [path, offline && ". Not connected: its files are still found, and shown as thumbnails."],
      offline && h("span.badge.bad", {}, "Offline"),
      h(
        "span.figure",
        {},
        count(files, "file"),
        pending > 0 && `, ${pending.toLocaleString()} to go`,
      ),
    );
  // The page can't add one: whoever has the token could then read any picture on the machine.
  const advice = ["To add a folder, run ", h("code", {}, "lookalike index FOLDER"), "."];
  return block("Folders", h("ul.listing", {}, status.folders.map(each)), h("p.hint", {}, advice));
}

function concepts(options) {
  const each = ({ name, liked, unliked }) =>
    entry(
      "star",
      h("a", { href: address({ ...blank(), filters: { concept: quoted(name) } }) }, name),
      `${liked} liked, ${unliked} not`,
      button("Forget", () => forget(name), { class: "quiet", "aria-label": `Forget ${name}` }),
    );
  const all = options.concepts.map(each);
  return all.length > 0 && block("Concepts", h("ul.listing", {}, all));
}

function forget(name) {
  const text = "Its thumbs up and down are lost for good. Your files are not changed.";
  const content = (close) => {
    const confirmed = told(async () => {
      await api.unlearn(name);
      close();
      refresh();
    });
    return form(confirmed, h("p.hint", {}, text), h("div.end", {}, submit("Forget")));
  };
  modal(`Forget “${name}”?`, content, { class: "small" });
}

function problems({ skipped, skipped_count: total, damaged }) {
  const each = ({ path, reason }) =>
    entry("alert", baseName(path), [capital(reason), h("br"), folderOf(path)]);
  const partly = damaged.map((path) => ({ path, reason: "only a part could be read" }));
  const rest = ["The first are shown. ", h("code", {}, "lookalike status"), " tells more."];
  return [
    total > 0 &&
      block(
        `${count(total, "file")} skipped`,
        h("ul.listing", {}, skipped.map(each)),
        total > skipped.length && h("p.hint", {}, rest),
      ),
    partly.length > 0 && block("Damaged files", h("ul.listing", {}, partly.map(each))),
  ];
}

function ignored(status) {
  const counts = Object.entries(status.ignored).toSorted(([, a], [, b]) => b - a);
  const total = counts.reduce((sum, [, files]) => sum + files, 0);
  const each = ([suffix, files]) =>
    h("span.badge", {}, `${files.toLocaleString()} ${suffix || "with no suffix"}`);
  return (
    total > 0 &&
    block(
      `${count(total, "file")} not looked at`,
      h("div.row", {}, counts.map(each)),
      h("p.hint", {}, "Lookalike reads no format with these suffixes."),
    )
  );
}

function features(status) {
  const each = ([spec, files]) =>
    h("span.badge", { title: `${spec}: ${count(files, "file")}` }, featureName(spec.split("(")[0]));
  const all = Object.entries(status.features).filter(([, files]) => files > 0);
  return all.length > 0 && block("Features", h("div.row", {}, all.map(each)));
}
