// The text in a picture or on a page, to read and copy, with the words of the query lit.

import * as api from "../api.js";
import { copy } from "../ui/clipboard.js";
import { button } from "../ui/controls.js";
import { fill, h, svg } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { isPicture } from "../ui/names.js";
import { toast, told } from "../ui/notices.js";

const MARGIN = 0.15; // of a line's thickness, lit around it

/** Gives a `panel` of the lines, and `lights` to lay over the picture. Both fill in later. */
export function pageText(hit, { parts }, signal) {
  const panel = h("section.lines", { hidden: true });
  const viewBox = `0 0 ${hit.width} ${hit.height}`;
  const lights = svg("svg", { class: "lights", "aria-hidden": true, viewBox });
  const asked = parts.filter(({ type, weight }) => ["words", "text"].includes(type) && weight > 0);

  const load = told(async () => {
    const lines = await api.text(hit, asked.map(({ value }) => value).join(" "), signal);
    const copying = { symbol: "copy", class: "end", "data-key": "c", title: "Copy text (C)" };
    if (!lines.length) return;
    const copier = button("Copy text", () => copyLines(lines), copying);
    const written = h("div", { tabindex: 0, role: "group", "aria-label": "Text" }, lines.map(row));
    fill(panel, h("div.row", {}, h("h3", {}, "Text"), copier), written).hidden = false;
    written.scrollTop = written.querySelector("p:has(mark)")?.offsetTop ?? 0;
    // The hit's own line is lit even if its word was misread.
    const own = lines.find(({ box }) => `${box}` === `${hit.box}`);
    const isLit = (line) => line === own || line.pieces.some(({ found }) => found);
    fill(lights, lines.filter(isLit).map(light)).classList.toggle("with-hit", Boolean(own));
  });
  if (isPicture(hit)) load();
  return { panel, lights };
}

const piece = ({ text, found }) => (found ? h("mark", {}, text) : text);
const row = ({ pieces }) => h("p", { dir: "auto" }, pieces.map(piece));

function light({ box: [x, y, width, height] }) {
  const by = MARGIN * Math.min(width, height);
  return svg("rect", { x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by });
}

const copyLines = told(async (lines) => {
  const copied = await copy(lines.map(({ text }) => text).join("\n"));
  if (copied) toast(`Copied ${count(lines.length, "line")}.`);
});
