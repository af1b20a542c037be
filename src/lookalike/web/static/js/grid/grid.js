// A justified grid that keeps only the rows near the screen in the document.

import { ARROWS, h, isTaken, styled } from "../ui/dom.js";
import { justify } from "./layout.js";

const MARGIN = 700; // pixels drawn beyond the screen
const AHEAD = 2000; // pixels left to scroll when more is asked for

export class Grid {
  #entries = [];
  #rows = [];
  #drawn = new Map();
  #current = 0; // the one tile in the tab order

  /** `tile(index)` makes an element. `more()` is called near the end. */
  constructor({ tile, more, signal }) {
    Object.assign(this, { tile, more });
    this.element = h("div.grid", { onkeydown: (event) => this.#onKey(event) });
    this.element.addEventListener("focusin", ({ target }) => {
      this.#makeCurrent(Number(target.closest("[data-index]").dataset.index));
    });
    addEventListener("scroll", () => this.#draw(), { passive: true, signal });
    addEventListener("resize", () => this.#arrange(), { signal });
  }

  /** Entries are {ratio, heading}, where a heading is an element. Later calls may only add more. */
  show(entries) {
    this.#entries = entries;
    this.#arrange();
  }

  /** The tiles that are in the document, each with its index. */
  get tiles() {
    return [...this.#drawn].filter(([key]) => Number.isInteger(key));
  }

  get focused() {
    return this.element.contains(document.activeElement) ? this.#current : null;
  }

  focus(wanted) {
    const index = Math.min(wanted, this.#entries.length - 1);
    this.#makeCurrent(index);
    this.#draw();
    const tile = this.#drawn.get(index);
    tile?.querySelector("button").focus({ preventScroll: true });
    tile?.scrollIntoView({ block: "nearest" });
  }

  #arrange() {
    const width = this.element.clientWidth;
    const [target, gap] = width < 640 ? [124, 3] : [Math.min(150 + width / 22, 250), 6];
    this.#rows = justify(this.#entries, { width, target, gap, headingHeight: 60 });
    const last = this.#rows.at(-1);
    styled(this.element, { height: `${last ? last.top + last.height : 0}px` });
    this.#draw();
  }

  #draw() {
    if (!this.#rows.length) return;
    const { top, bottom } = this.element.getBoundingClientRect();
    const wanted = new Map();
    const place = (key, make, row, sizes) => {
      const element = this.#drawn.get(key) ?? make();
      wanted.set(
        key,
        styled(element, { top: `${row.top}px`, height: `${row.height}px`, ...sizes }),
      );
    };
    for (const row of this.#rows) {
      const near = top + row.top + row.height > -MARGIN && top + row.top < innerHeight + MARGIN;
      if (!near && !this.#holds(row, this.#current)) continue;
      if (row.heading) place(`heading ${row.index}`, () => row.heading, row);
      for (const { index, left, width } of row.cells) {
        place(index, () => this.#made(index), row, { left: `${left}px`, width: `${width}px` });
      }
    }
    for (const [key, element] of this.#drawn) if (!wanted.has(key)) element.remove();
    // In reading order, and without moving those that stay, as that would drop the focus.
    let next = this.element.firstChild;
    for (const element of wanted.values()) {
      if (element === next) next = next.nextSibling;
      else this.element.insertBefore(element, next);
    }
    this.#drawn = wanted;
    if (bottom < innerHeight + AHEAD) this.more?.();
  }

  #made(index) {
    const tile = this.tile(index);
    tile.dataset.index = index;
    setTabbable(tile, index === this.#current);
    return tile;
  }

  #holds({ cells }, index) {
    return cells.length > 0 && cells[0].index <= index && index <= cells.at(-1).index;
  }

  #makeCurrent(index) {
    setTabbable(this.#drawn.get(this.#current), false);
    setTabbable(this.#drawn.get(index), true);
    this.#current = index;
  }

  #onKey(event) {
    if (isTaken(event)) return;
    const ends = { Home: 0, End: this.#entries.length - 1 };
    const index = event.key in ARROWS ? this.#beside(...ARROWS[event.key]) : ends[event.key];
    if (!(index in this.#entries)) return;
    event.preventDefault();
    this.focus(index);
  }

  #beside(across, down) {
    if (across) return this.#current + across;
    const rows = this.#rows.filter((row) => row.cells.length);
    const at = rows.findIndex((row) => this.#holds(row, this.#current));
    const { left, width } = rows[at].cells.find((cell) => cell.index === this.#current);
    return rows[at + down]?.cells.findLast((cell) => cell.left <= left + width / 2).index;
  }
}

function setTabbable(tile, tabbable) {
  for (const button of tile?.querySelectorAll("button") ?? []) button.tabIndex = tabbable ? 0 : -1;
}
