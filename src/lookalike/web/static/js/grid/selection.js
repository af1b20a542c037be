// What can be done with selected hits.

import * as api from "../api.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { toast, told } from "../ui/notices.js";
import { askForTag } from "./naming.js";

const LINE_BREAK = /[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

export const copyPaths = told(async (hits) => {
  // Browsers give no clipboard to a page that comes from another machine over plain HTTP.
  if (!navigator.clipboard) throw new Error("This browser won’t let the page copy. Use Export.");
  const all = [...new Set(api.filesOf(hits).map(({ path }) => path))];
  // In a list of lines, these would read as the paths of other files.
  const paths = all.filter((path) => !LINE_BREAK.test(path));
  await navigator.clipboard.writeText(paths.join("\n"));
  const left = all.length - paths.length;
  const note = left ? ` Left out ${count(left, "path")} with a line break.` : "";
  toast(`Copied ${count(paths.length, "path")}.${note}`);
});

const exportTable = told(async (hits) => {
  const href = URL.createObjectURL(await api.exportHits(hits));
  h("a", { href, download: "lookalike.csv" }).click();
  URL.revokeObjectURL(href);
});

/** `chosen()` gives the hits. Gives the bar, and a function that brings it up to date. */
export function selectionBar(chosen, clear) {
  const total = h("strong", { role: "status" });
  const action = (label, symbol, act) =>
    button(label, () => act(chosen()), { symbol, class: "quiet" });
  const element = h(
    "div.selection.row",
    { role: "toolbar", "aria-label": "Selection", hidden: true },
    total,
    action("Copy paths", "copy", copyPaths),
    action("Export", "download", exportTable),
    action("Tag", "tag", askForTag),
    iconButton("close", "Clear the selection", clear),
  );
  const update = () => {
    element.hidden = !chosen().length;
    total.textContent = `${chosen().length.toLocaleString()} selected`;
  };
  return { element, update };
}
