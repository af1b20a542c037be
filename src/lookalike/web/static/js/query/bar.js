// The search bar, with the chips of the query under it.

import * as api from "../api.js";
import { go } from "../router.js";
import { button, guarded, iconButton } from "../ui/controls.js";
import { fill, h, isTaken } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast, told } from "../ui/notices.js";
import { chips } from "./chips.js";
import { colorPanel } from "./colors.js";
import { filterPanel } from "./filters.js";
import { adding, address, anew, blank, part } from "./model.js";
import { sketchPad } from "./sketch.js";
import { textField } from "./text.js";
import { tuningPanel } from "./tuning.js";

/** Fills `root`, and gives a function that shows a query in it. */
export function searchBar(root) {
  let query = blank();
  let lastUpload = null; // the search that it made, and the one that adding it would have made
  const editor = { get: () => query, set: (next) => go(address(next)) };

  const upload = told(async (type, files) => {
    const reading = toast(`Reading ${files.map(({ name }) => name).join(", ")}…`, { ms: Infinity });
    const parts = (await Promise.all(files.map(api.upload))).map(({ id }) => part(type, id));
    reading.remove();
    const alone = parts.reduce(adding, anew(query, parts[0]));
    const added = { ...parts.reduce(adding, query), locate: false };
    lastUpload = added.parts.length > alone.parts.length ? { alone, added } : null;
    editor.set(alone);
  });
  const picker = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange() {
      if (picker.files.length) upload("upload", [...picker.files]);
      picker.value = "";
    },
  });
  const panel = (symbol, label, open) =>
    iconButton(
      symbol,
      label,
      guarded(told(({ currentTarget }) => open(currentTarget, editor))),
    );

  function offerToAdd() {
    if (!lastUpload || address(lastUpload.alone) !== address(query)) return null;
    const add = () => editor.set(lastUpload.added);
    return h("li", {}, button("Add to the previous search", add, { symbol: "plus" }));
  }

  const { input, list } = textField(editor);
  const filters = panel("filter", "Filters", filterPanel);
  const tuning = panel("tune", "Ranking", tuningPanel);
  const tools = [
    iconButton("image", "Search by a file", () => picker.click()),
    panel("color", "Search by colour", colorPanel),
    iconButton("pen", "Draw a sketch", () => sketchPad((file) => upload("sketch", [file]))),
  ];
  const row = h("ul.chips", { "aria-label": "Parts of the search" });
  const bar = h("div.bar", {}, icon("search"), input, list, tools, h("hr"), filters, tuning);
  fill(root, bar, row, picker);

  acceptFiles((files) => upload("upload", files));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTaken(event)) return;
    event.preventDefault();
    input.focus();
  });

  return (shown) => {
    query = shown;
    const focused = [...row.children].findIndex((chip) => chip.contains(document.activeElement));
    fill(row, chips(editor), offerToAdd());
    if (focused >= 0) (row.children[focused]?.querySelector("button") ?? input).focus();
    input.placeholder = query.parts.length ? "Search or refine" : "What, who, where or when";
    filters.classList.toggle("on", Object.values(query.filters).some(Boolean));
    tuning.classList.toggle("on", Object.keys({ ...query.options, ...query.weights }).length > 0);
  };
}

function acceptFiles(take) {
  const hint = (shown) => document.body.classList.toggle("dropping", shown);
  const receive = (event, { files }) => {
    hint(false);
    if (!files.length) return;
    event.preventDefault();
    take([...files]);
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    hint(true);
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || hint(false));
  addEventListener("drop", (event) => receive(event, event.dataTransfer));
  addEventListener("paste", (event) => receive(event, event.clipboardData));
}
