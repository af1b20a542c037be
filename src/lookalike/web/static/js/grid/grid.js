// A justified grid that keeps only the rows near the screen in the document.

import { ARROWS, clamp, h, isTaken, styled } from "../ui/dom.js";

const MARGIN = 700; // pixels drawn beyond the screen
const AHEAD = 2000; // pixels left to scroll when more is asked for

export class Grid {
  #layout;
  #drawn = new Map();
  #drawnRows = [];
  #current; // the one tile in the tab order

  /** `tile(index)` makes an element. `onview()` is called whenever other rows may be in view. */
  constructor(layout, { tile, onview, signal }) {
    Object.assign(this, { tile, onview });
    [this.#layout, this.#current] = [layout, layout.first];
    this.element = h("div.grid", { onkeydown: (event) => this.#onKey(event) });
    this.element.addEventListener("focusin", ({ target }) => {
      this.#makeCurrent(Number(target.closest("[data-index]").dataset.index));
    });
    addEventListener("scroll", () => this.#onScroll(), { passive: true, signal });
    addEventListener("resize", () => this.arrange(), { signal });
  }

  /** Draws the layout, after any `change` to it, keeping what is on the screen where it is. */
  arrange(change) {
    const layout = this.#layout;
    const held = this.#drawn.size ? this.inView : null;
    const topOfHeld = () => (held === null ? 0 : layout.rows[layout.rowOf(held)].top);
    const [before, scrolled] = [topOfHeld(), scrollY];
    layout.resize(this.element.clientWidth);
    change?.();
    styled(this.element, { height: `${layout.height}px` });
    if (topOfHeld() !== before) scrollTo(0, scrolled + topOfHeld() - before);
    this.#draw();
  }

  /** The index of the first hit on the screen. */
  get inView() {
    const { top } = this.element.getBoundingClientRect();
    return this.#layout.rows[this.#layout.rowAt(-top)]?.first ?? this.#layout.first;
  }

  get isNearTop() {
    return this.element.getBoundingClientRect().top > -AHEAD;
  }

  get isNearEnd() {
    return this.element.getBoundingClientRect().bottom < innerHeight + AHEAD;
  }

  /** The tiles that are in the document, each with its index. */
  get tiles() {
    return [...this.#drawn].filter(([key]) => Number.isInteger(key));
  }

  get focused() {
    return this.element.contains(document.activeElement) ? this.#current : null;
  }

  focus(wanted) {
    const index = clamp(wanted, this.#layout.first, this.#layout.end - 1);
    this.#makeCurrent(index);
    this.#draw();
    const tile = this.#drawn.get(index);
    tile?.querySelector("button").focus({ preventScroll: true });
    tile?.scrollIntoView({ block: "nearest" });
  }

  /** Makes these tiles anew. */
  redraw(indexes) {
    const focused = this.focused;
    for (const index of indexes) {
      this.#drawn.get(index).remove();
      this.#drawn.delete(index);
    }
    this.#draw();
    if (indexes.includes(focused))
      this.#drawn.get(focused).querySelector("button").focus({ preventScroll: true });
  }

  #rowsToDraw() {
    const layout = this.#layout;
    if (!layout.rows.length) return [];
    const { top } = this.element.getBoundingClientRect();
    const [first, last] = [layout.rowAt(-top - MARGIN), layout.rowAt(innerHeight + MARGIN - top)];
    const [rows, current] = [layout.rows.slice(first, last + 1), layout.rowOf(this.#current)];
    if (current < first) rows.unshift(layout.rows[current]);
    if (current > last) rows.push(layout.rows[current]);
    return rows;
  }

  #onScroll() {
    const [rows, drawn] = [this.#rowsToDraw(), this.#drawnRows];
    if (rows.length !== drawn.length || rows.some((row, n) => row !== drawn[n])) this.#draw();
    else this.onview();
  }

  #draw() {
    this.#drawnRows = this.#rowsToDraw();
    const wanted = new Map();
    const place = (key, make, row, sizes) => {
      const element = this.#drawn.get(key) ?? make();
      wanted.set(
        key,
        styled(element, { top: `${row.top}px`, height: `${row.height}px`, ...sizes }),
      );
    };
    for (const row of this.#drawnRows) {
      if (row.heading) place(row.heading, () => row.heading, row);
      for (const { index, left, width } of this.#layout.cellsOf(row)) {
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
    this.onview();
  }

  #made(index) {
    const tile = this.tile(index);
    tile.dataset.index = index;
    setTabbable(tile, index === this.#current);
    return tile;
  }

  #makeCurrent(index) {
    setTabbable(this.#drawn.get(this.#current), false);
    setTabbable(this.#drawn.get(index), true);
    this.#current = index;
  }

  #onKey(event) {
    if (isTaken(event)) return;
    const { first, end } = this.#layout;
    const ends = { Home: first, End: end - 1 };
    const index = event.key in ARROWS ? this.#beside(...ARROWS[event.key]) : ends[event.key];
    if (!(first <= index && index < end)) return;
    event.preventDefault();
    this.focus(index);
  }

  #beside(across, down) {
    if (across) return this.#current + across;
    const layout = this.#layout;
    const at = layout.rowOf(this.#current);
    const { left, width } = layout
      .cellsOf(layout.rows[at])
      .find((cell) => cell.index === this.#current);
    const row = layout.rows[at + (layout.rows[at + down]?.heading ? 2 * down : down)];
    return row && layout.cellsOf(row).findLast((cell) => cell.left <= left + width / 2).index;
  }
}

function setTabbable(tile, tabbable) {
  for (const button of tile?.querySelectorAll("button") ?? []) button.tabIndex = tabbable ? 0 : -1;
}
