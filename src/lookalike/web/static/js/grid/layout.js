// Justified rows: pictures keep their proportions, and each full row spans the width.

const NARROWEST = 0.55;
const WIDEST = 2.6;
const TALLEST = 1.4; // times the target, to which the last row of a section may grow to be full
const HEADING_HEIGHT = 60;

/** All that is needed to lay out the hits from `first` on, at a few bytes for each. */
export class Layout {
  /** From the top. Each has the hits from `first` to before `end`, or else a `heading`. */
  rows = [];
  #ratios = [];
  #headings = new Map();
  #seams = new Set(); // where hits were added above, so that the rows below stay as they are
  #width = 0;
  #target = 0;
  #gap = 0;

  constructor(first) {
    this.first = this.end = first;
  }

  get height() {
    const last = this.rows.at(-1);
    return last ? last.top + last.height : 0;
  }

  /** Entries are {ratio, heading}, with an element as the heading if a section starts there. */
  append(entries) {
    this.#put(this.end, entries);
    this.end += entries.length;
    const last = this.rows.pop();
    if (this.rows.at(-1)?.heading) this.#justify(this.rows.pop());
    else this.#justify(last ?? { first: this.first, top: 0 });
  }

  /** The last entry stands for the hit that was first until now, whose heading may change. */
  prepend(entries) {
    this.#seams.add(this.first);
    this.first -= entries.length - 1;
    this.#put(this.first, entries);
    this.#justifyAll();
  }

  resize(width) {
    if (width === this.#width) return;
    this.#width = width;
    [this.#target, this.#gap] = width < 640 ? [124, 3] : [Math.min(150 + width / 22, 250), 6];
    this.#justifyAll();
  }

  /** The {index, left, width} of each hit of a row. */
  cellsOf({ first, end, height }) {
    const cells = [];
    for (let [index, left] = [first, 0]; index < end; index++) {
      cells.push({ index, left, width: this.#ratios[index] * height });
      left += cells.at(-1).width + this.#gap;
    }
    return cells;
  }

  /** The number of the first row that reaches below `y`, or else of the last. */
  rowAt(y) {
    return this.#firstRow(({ top, height }) => top + height > y);
  }

  /** The number of the row that has a hit. */
  rowOf(index) {
    return this.#firstRow(({ end }) => end > index);
  }

  #firstRow(passes) {
    let [low, high] = [0, this.rows.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (passes(this.rows[middle])) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  #put(first, entries) {
    entries.forEach(({ ratio, heading }, n) => {
      this.#ratios[first + n] = Math.min(Math.max(ratio, NARROWEST), WIDEST);
      if (heading) this.#headings.set(first + n, heading);
      else this.#headings.delete(first + n);
    });
  }

  #justifyAll() {
    this.rows = [];
    this.#justify({ first: this.first, top: 0 });
  }

  /** Adds rows for all the hits from `first` on, starting at `top`. */
  #justify({ first, top }) {
    const [width, target, gap] = [this.#width, this.#target, this.#gap];
    let sum = 0;
    const fitting = (end, ratios) => (width - gap * (end - first - 1)) / ratios;
    const close = (end, height) => {
      if (end === first) return;
      this.rows.push({ top, height, first, end });
      [top, first, sum] = [top + height + gap, end, 0];
    };
    const closeShort = (end) =>
      close(end, fitting(end, sum) <= TALLEST * target ? fitting(end, sum) : target);

    for (let index = first; index < this.end; index++) {
      const [ratio, heading] = [this.#ratios[index], this.#headings.get(index)];
      if (heading || this.#seams.has(index)) closeShort(index);
      if (heading) {
        this.rows.push({ top, height: HEADING_HEIGHT, first, end: first, heading });
        top += HEADING_HEIGHT;
      }
      const [without, withIt] = [fitting(index, sum), fitting(index + 1, sum + ratio)];
      if (withIt < target && without / target < target / withIt) close(index, without);
      sum += ratio;
      if (fitting(index + 1, sum) <= target) close(index + 1, fitting(index + 1, sum));
    }
    closeShort(this.end);
  }
}
