// A map of the world to zoom and pan, with pins on it.

import { followGestures } from "../map/gestures.js";
import { ARROWS, clamp, h, isTaken, styled } from "../ui/dom.js";
import { drawLand, drawTowns } from "./basemap.js";
import { latitudeOf, longitudeOf, xOf, yOf } from "./projection.js";

const [CELL, PIN] = [64, 52]; // pixels: the least distance between pins, and the side of one
const DEEPEST = 20; // level
const CLOSEST_FIT = CELL * 2 ** 11; // the map's side at which a town still has its surroundings
const [STEP, MARGIN] = [80, 128]; // pixels: of an arrow key, and loaded beyond each edge
const COLOURS = ["sea", "land", "border", "label"];

export class World {
  #canvas = h("canvas");
  #swatches = COLOURS.map((name) => h(`i.${name}`, { hidden: true }));
  #layer = h("div.pins");
  #pins = new Map(); // by id
  #towns = [];
  #size = { width: 0, height: 0 };
  #camera;
  #given;
  #frame = null;
  #loading = false;
  #loaded = "";

  /**
   * `camera` is kept up to date with {x, y, side}; if it is empty, the map shows `bounds`.
   * `load(level, bounds)` gives {pins, towns}, and `pin(each)` makes an element.
   */
  constructor(camera, given) {
    [this.#camera, this.#given] = [camera, given];
    const attributes = {
      tabindex: 0,
      role: "group",
      "aria-label": "World map. Arrows move it, plus and minus zoom, and Home shows everything.",
      "aria-busy": true,
      onkeydown: (event) => this.#press(event),
      ondblclick: (event) => this.zoom(2, [event.offsetX, event.offsetY]),
    };
    this.element = h("div.world", attributes, this.#canvas, this.#layer, this.#swatches);
    followGestures(this.element, {
      pan: (dx, dy) => this.pan(dx, dy),
      zoom: (factor, point) => this.zoom(factor, point),
    });
    const { signal } = given;
    const observer = new ResizeObserver(() => this.#resize());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.addEventListener("change", () => this.#draw(), { signal });
  }

  pan(dx, dy) {
    const { x, y, side } = this.#camera;
    this.#look(x - dx / side, y - dy / side, side);
  }

  /** About a point of the element, which stays where it is. */
  zoom(factor, point) {
    const [{ x, y, side }, { width, height }] = [this.#camera, this.#size];
    const [dx, dy] = point ? [point[0] - width / 2, point[1] - height / 2] : [0, 0];
    const next = this.#allowed(side * factor);
    this.#look(x + dx / side - dx / next, y + dy / side - dy / next, next);
  }

  showAll() {
    const [south, west, north, east] = this.#given.bounds;
    const [left, right] = [xOf(west), xOf(east < west ? east + 360 : east)];
    const [top, bottom] = [yOf(north), yOf(south)];
    const room = (pixels) => Math.max(pixels - 2 * PIN, PIN);
    const { width, height } = this.#size;
    const side = Math.min(room(width) / (right - left), room(height) / (bottom - top), CLOSEST_FIT);
    this.#look((left + right) / 2, (top + bottom) / 2, this.#allowed(side));
  }

  #allowed(side) {
    const { width, height } = this.#size;
    const least = Math.max(Math.min(width - 2 * PIN, 1.4 * height), CELL);
    return clamp(side, least, CELL * 2 ** DEEPEST);
  }

  #look(x, y, side) {
    if (!this.#size.width) return;
    const half = Math.min((this.#size.height / 2 - PIN) / side, 0.5); // leaves room for a pole's pin
    Object.assign(this.#camera, { x: x - Math.floor(x), y: clamp(y, half, 1 - half), side });
    this.element.ariaBusy = true;
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
      this.#load();
    });
  }

  #press(event) {
    const factor = { "+": 2, "=": 2, "-": 1 / 2 }[event.key];
    const arrow = ARROWS[event.key];
    if (isTaken(event) || !(factor || arrow || event.key === "Home")) return;
    event.preventDefault();
    if (factor) this.zoom(factor);
    else if (arrow) this.pan(-STEP * arrow[0], -STEP * arrow[1]);
    else this.showAll();
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return;
    this.#size = { width, height };
    if (this.#camera.side) this.zoom(1);
    else this.showAll();
  }

  /** In pixels, in the repeat of the world that is nearest to the middle. */
  #pointOf({ latitude, longitude }) {
    const [{ x, y, side }, { width, height }] = [this.#camera, this.#size];
    const east = xOf(longitude) - x;
    return {
      x: width / 2 + (east - Math.round(east)) * side,
      y: height / 2 + (yOf(latitude) - y) * side,
    };
  }

  #draw() {
    const { width, height } = this.#size;
    const pixels = (length) => Math.round(length * devicePixelRatio);
    Object.assign(this.#canvas, { width: pixels(width), height: pixels(height) });
    const pen = this.#canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    // A canvas can't read light-dark(), so the swatches resolve it.
    const resolved = this.#swatches.map((each) => [each.className, getComputedStyle(each).color]);
    const colours = Object.fromEntries(resolved);
    drawLand(pen, this.#given.outlines, { ...this.#camera, width, height }, colours);

    const taken = [];
    for (const { pin, element } of this.#pins.values()) {
      const { x, y } = this.#pointOf(pin);
      const half = PIN / 2;
      const box = { left: x - half, right: x + half, top: y - half, bottom: y + half };
      if (element === document.activeElement && !this.#shows(box)) this.#takeFocus();
      element.hidden = !this.#shows(box);
      styled(element, { translate: `${box.left}px ${box.top}px` });
      taken.push(box);
    }
    const towns = this.#towns.map((town) => ({ name: town.name, ...this.#pointOf(town) }));
    drawTowns(pen, towns, taken, colours);
  }

  #shows({ left, right, top, bottom }) {
    return right > 0 && bottom > 0 && left < this.#size.width && top < this.#size.height;
  }

  #takeFocus() {
    this.element.focus({ preventScroll: true });
  }

  /** The level and the bounds to ask for. They are rounded, so that a small move asks nothing. */
  #wanted() {
    const [{ x, y, side }, { width, height }] = [this.#camera, this.#size];
    const level = clamp(Math.floor(Math.log2(side / CELL) + 1e-9), 0, DEEPEST);
    const unit = 2 / 2 ** level;
    const span = (middle, length) => {
      const reach = (length / 2 + MARGIN) / side;
      return [Math.floor((middle - reach) / unit) * unit, Math.ceil((middle + reach) / unit) * unit];
    };
    const [[left, right], [top, bottom]] = [span(x, width), span(y, height)];
    const [west, east] = right - left < 1 ? [longitudeOf(left), longitudeOf(right)] : [-180, 180];
    return [level, [latitudeOf(bottom), west, latitudeOf(top), east]];
  }

  /** One request at a time, so that a long gesture builds no queue. */
  async #load() {
    if (this.#loading || this.#given.signal.aborted) return;
    const wanted = this.#wanted();
    if (String(wanted) === this.#loaded) {
      this.element.ariaBusy = this.#frame !== null;
      return;
    }
    [this.#loading, this.#loaded] = [true, String(wanted)];
    const view = await this.#given.load(...wanted);
    this.#loading = false;
    if (view) this.#show(view);
    this.#load();
  }

  #show({ pins, towns }) {
    const before = this.#pins;
    const entry = (pin) => {
      const kept = before.get(pin.id);
      return kept?.pin.count === pin.count ? kept : { pin, element: this.#given.pin(pin) };
    };
    [this.#pins, this.#towns] = [new Map(pins.map((pin) => [pin.id, entry(pin)])), towns];
    for (const [id, { element }] of before) {
      if (this.#pins.get(id)?.element === element) continue;
      if (element === document.activeElement) this.#takeFocus();
      element.remove();
    }
    const elements = [...this.#pins.values()].map(({ element }) => element);
    this.#layer.append(...elements.filter((element) => !element.parentNode));
    this.#draw();
  }
}
