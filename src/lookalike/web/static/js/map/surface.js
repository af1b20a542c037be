// The cells of a map that are on the screen, at the level that suits the zoom.

import { ARROWS, clamp, h, isTaken, styled } from "../ui/dom.js";
import { followGestures } from "./gestures.js";

const [SMALLEST, USUAL, LARGEST] = [48, 80, 320]; // pixels of a cell
const GAP = 3;
const WIDEST = 48; // cells of one request, each way
const REMEMBERED = 10_000; // cells

const keyOf = (level, column, row) => `${level}/${column}/${row}`;

export class Surface {
  #cells = new Map(); // null for one that is known to be empty
  #drawn = new Map();
  #loading = false;

  /**
   * `camera` is kept up to date: the point in the middle, in cells of level 0, and their `size` in
   * pixels. `load(level, box)` gives cells, or nothing if it fails. `tile(cell)` makes an element.
   */
  constructor(map, camera, { load, tile, signal }) {
    Object.assign(this, { map, camera, load, tile });
    this.element = h("div.map", {
      role: "group",
      "aria-label": "Map. Arrows move, plus and minus zoom.",
      tabindex: 0,
      onkeydown: (event) => this.#onKey(event),
    });
    followGestures(this.element, {
      pan: (dx, dy) => this.#pan(dx, dy),
      zoom: (factor, about) => this.zoom(factor, about),
    });
    this.#keep(0, [0, 0, map.columns, map.rows], map.cells);
    const resizing = new ResizeObserver(() => this.zoom(1));
    resizing.observe(this.element);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  /** The cells on the screen, in reading order. */
  get shown() {
    return [...this.#drawn.keys()];
  }

  zoom(factor, about) {
    const { camera, map } = this;
    const [width, height] = this.#room;
    if (!width || !height) return;
    const least = this.#fitting;
    const before = camera.size ?? least;
    camera.size = clamp(before * factor, least, LARGEST * 2 ** (map.levels - 1));
    const [x, y] = about ?? [width / 2, height / 2];
    const growth = camera.size / before - 1;
    this.#pan((width / 2 - x) * growth, (height / 2 - y) * growth);
  }

  /** Goes one level into a cell. */
  enter({ level, column, row }) {
    const size = Math.max(this.camera.size * 2, this.#divided * 2 ** level);
    const [x, y] = [column, row].map((n) => (n + 0.5) / 2 ** level);
    Object.assign(this.camera, { x, y, size });
    this.zoom(1);
  }

  focus(cell) {
    const element = this.#drawn.get(cell);
    if (!element) return;
    element.querySelector("button").focus({ preventScroll: true });
    const [own, all] = [element, this.element].map((each) => each.getBoundingClientRect());
    const into = (low, high) =>
      Math.max(all[low] - own[low], 0) + Math.min(all[high] - own[high], 0);
    this.#pan(into("left", "right"), into("top", "bottom"));
  }

  get #room() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  get #fitting() {
    const [width, height] = this.#room;
    return Math.min(width / this.map.columns, height / this.map.rows, LARGEST);
  }

  /** The size at which a cell gives way to its four parts. */
  get #divided() {
    return 2 * clamp(this.#fitting, SMALLEST, USUAL);
  }

  get #level() {
    const doublings = Math.floor(Math.log2(this.camera.size / this.#divided));
    return clamp(doublings + 1, 0, this.map.levels - 1);
  }

  #pan(dx, dy) {
    const { camera, map } = this;
    const [width, height] = this.#room;
    const within = (wanted, cells, room) => {
      const half = Math.min(room / camera.size, cells) / 2;
      return clamp(wanted, half, cells - half);
    };
    camera.x = within((camera.x ?? 0) - dx / camera.size, map.columns, width);
    camera.y = within((camera.y ?? 0) - dy / camera.size, map.rows, height);
    this.#draw();
  }

  #draw() {
    const { camera, map, element } = this;
    const [level, [width, height]] = [this.#level, this.#room];
    const [left, top] = [width / 2 - camera.x * camera.size, height / 2 - camera.y * camera.size];
    const side = camera.size / 2 ** level;
    const span = (start, room, cells) => [
      Math.max(Math.floor(-start / side) - 1, 0),
      Math.min(Math.ceil((room - start) / side) + 1, cells * 2 ** level),
    ];
    const [[x0, x1], [y0, y1]] = [span(left, width, map.columns), span(top, height, map.rows)];
    const [wanted, lacking] = [new Map(), []];
    for (let row = y0; row < y1; row++) {
      for (let column = x0; column < x1; column++) {
        if (!this.#cells.has(keyOf(level, column, row))) lacking.push([column, row]);
        const cell = this.#best(level, column, row);
        if (!cell || wanted.has(cell)) continue;
        const size = camera.size / 2 ** cell.level;
        const placed = styled(this.#drawn.get(cell) ?? element.appendChild(this.tile(cell)), {
          translate: `${left + cell.column * size}px ${top + cell.row * size}px`,
          width: `${size - GAP}px`,
          "z-index": cell.level,
        });
        wanted.set(cell, placed);
      }
    }
    for (const [cell, tile] of this.#drawn) {
      if (wanted.has(cell)) continue;
      if (tile.contains(document.activeElement)) element.focus({ preventScroll: true });
      tile.remove();
    }
    this.#drawn = wanted;
    element.ariaBusy = lacking.length > 0;
    if (lacking.length && !this.#loading) this.#fetch(level, lacking);
  }

  /** A coarser cell stands in for one that has yet to come. */
  #best(level, column, row) {
    const cell = this.#cells.get(keyOf(level, column, row));
    return cell === undefined && level ? this.#best(level - 1, column >> 1, row >> 1) : cell;
  }

  // After a failure `loading` stays, so that panning does not ask again and again.
  async #fetch(level, places) {
    const [columns, rows] = [0, 1].map((axis) => places.map((place) => place[axis]));
    const y = rows[0];
    const x = Math.max(Math.min(...columns), columns[0] - WIDEST + 1);
    const extent = (all, first) => Math.min(Math.max(...all) - first + 1, WIDEST);
    const box = [x, y, extent(columns, x), extent(rows, y)];
    this.#loading = true;
    const cells = await this.load(level, box);
    if (!cells || !this.element.isConnected) return;
    this.#loading = false;
    if (this.#cells.size > REMEMBERED) {
      this.#cells = new Map([...this.#cells].slice(-REMEMBERED / 2));
    }
    this.#keep(level, box, cells);
    this.#draw();
  }

  #keep(level, [x, y, width, height], cells) {
    const given = new Map(cells.map((cell) => [keyOf(level, cell.column, cell.row), cell]));
    for (let n = 0; n < width * height; n++) {
      const key = keyOf(level, x + (n % width), y + Math.floor(n / width));
      if (!this.#cells.has(key)) {
        this.#cells.set(key, given.has(key) ? { ...given.get(key), level } : null);
      }
    }
  }

  #onKey(event) {
    const factor = { "+": 2, "=": 2, "-": 1 / 2, Home: 0 }[event.key];
    if (isTaken(event) || !(event.key in ARROWS || factor != null)) return;
    event.preventDefault();
    const [cell] = [...this.#drawn].find(([, tile]) => tile.contains(event.target)) ?? [];
    if (factor > 1 && cell) return this.enter(cell);
    if (factor != null) return this.zoom(factor);
    const level = cell?.level ?? this.#level;
    const [across, down] = ARROWS[event.key];
    const middle = [this.camera.x, this.camera.y].map((n) => Math.floor(n * 2 ** level));
    this.focus(this.#best(level, ...(cell ? [cell.column + across, cell.row + down] : middle)));
  }
}
