// Going through the pages of a PDF or TIFF, with those that are hits marked.

import * as api from "../api.js";
import { iconButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { told } from "../ui/notices.js";
import { showCurrent, stripButton } from "./strip.js";

/**
 * The controls for the file of the hit `first`. They outlast the turning of its pages.
 * `found()` gives the hits to mark, and `open(page)` shows a page, which then goes to `update`.
 */
export function pager(first, { found, open }) {
  let [pages, shown] = [[], first];
  const place = () => pages.findIndex(({ item }) => item === shown.item);
  const hitOn = ({ file, item }) => found().find((hit) => hit.file === file && hit.item === item);
  const turnTo = (page) => page && open(hitOn(page) ?? page);
  const turn = (by) => turnTo(pages[place() + by]);

  const strip = h("div.shots.sheets", { role: "group", "aria-label": "Pages" });
  const previous = iconButton("left", "Previous page", () => turn(-1));
  const next = iconButton("right", "Next page", () => turn(1));
  const total = h("span.figure");
  const number = h("input", {
    type: "number",
    min: 1,
    "aria-label": "Page",
    // A page that could not be read is not among them.
    onchange: () => turnTo(pages.find(({ page }) => page >= number.value) ?? pages.at(-1)),
  });

  function update(page = shown) {
    shown = page;
    number.value = shown.page;
    const marked = new Set(found().map(({ item }) => item));
    for (const [at, { item }] of pages.entries()) {
      strip.children[at].classList.toggle("found", marked.has(item));
      strip.children[at].ariaDescription = marked.has(item) ? "A hit" : null;
    }
    [previous.disabled, next.disabled] = [place() <= 0, place() === pages.length - 1];
    showCurrent(strip, place());
  }

  told(async () => {
    pages = await api.shots(first);
    const buttonOf = (each) => stripButton(each, `${each.page}`, "Page", () => turnTo(each));
    fill(strip, pages.map(buttonOf));
    fill(total, `of ${pages.at(-1).page.toLocaleString()}`);
    update();
  })();

  const controls = h("div.transport.centred", {}, previous, number, total, next);
  return { element: h("div.pager", {}, controls, strip), file: first.file, turn, update };
}
