// What can be done with selected hits.

import * as api from "../api.js";
import { button, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { toast, told } from "../ui/notices.js";
import { askForTag } from "./naming.js";

export const copyPaths = told(async (hits) => {
  // Browsers give no clipboard to a page that comes from another machine over plain HTTP.
  if (!navigator.clipboard) throw new Error("This browser won’t let the page copy. Use Export.");
  await navigator.clipboard.writeText([...new Set(hits.map(({ path }) => path))].join("\n"));
  toast(`Copied ${count(hits.length, "path")}.`);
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
