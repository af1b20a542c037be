// What can be done with selected hits.

import { may } from "../access.js";
import * as api from "../api.js";
import { copy } from "../ui/clipboard.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { count } from "../ui/format.js";
import { toast, told } from "../ui/notices.js";
import { askForDownload } from "./downloads.js";
import { askForTag, askForTagOfAll } from "./naming.js";

const LINE_BREAK = /[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

export const copyPaths = told(async (hits) => {
  const all = [...new Set(api.filesOf(hits).map(({ path }) => path))];
  // In a list of lines, these would read as the paths of other files.
  const paths = all.filter((path) => !LINE_BREAK.test(path));
  const left = all.length - paths.length;
  const note = left ? `Left out ${count(left, "path")} with a line break.` : "";
  const copied = (await copy(paths.join("\n"))) ? `Copied ${count(paths.length, "path")}.` : "";
  if (copied || note) toast(`${copied} ${note}`.trim());
});

/** Gives the bar for a Chosen, and a function that brings it up to date. */
export function selectionBar(chosen, { selectAll, clear }) {
  let counting = new AbortController();
  const total = h("strong", { role: "status" });
  const action = (label, symbol, act) => button(label, told(act), { symbol, class: "quiet" });

  async function copyChosen() {
    if (!chosen.isAll) return copyPaths(chosen.hits);
    const paths = await api.ask("selection/paths", chosen.body());
    return copyPaths(paths.map((path) => ({ path })));
  }

  async function exportTable() {
    download(await (await api.post("export", chosen.body())).blob(), "lookalike.csv");
  }

  const tag = () => (chosen.isAll ? askForTagOfAll(chosen.body()) : askForTag(chosen.hits));

  const element = h(
    "div.selection.row",
    { role: "toolbar", "aria-label": "Selection", hidden: true },
    total,
    action("Select all", "check", selectAll),
    h(
      "div.actions",
      {},
      action("Download", "download", () => askForDownload(chosen)),
      may.change && action("Tag", "tag", tag),
      action("Copy paths", "copy", copyChosen),
      action("Export", "words", exportTable),
    ),
    iconButton("close", "Clear the selection", clear),
  );

  const update = told(async () => {
    counting.abort();
    element.hidden = chosen.isEmpty;
    total.textContent = `${chosen.isAll ? "All" : chosen.hits.length.toLocaleString()} selected`;
    if (!chosen.isAll) return;
    counting = new AbortController();
    const { files } = await api.ask("selection/count", chosen.body(), counting.signal);
    total.textContent = `${count(files, "file")} selected`;
  });
  return { element, update };
}
