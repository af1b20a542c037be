// The sharp squares of a zoomed picture. Only those in view are fetched or kept.

import { h, styled } from "./dom.js";
import { warn } from "./notices.js";

const SIDE = 512; // as the server cuts them
const AT_ONCE = 3; // the first wait for the file to be decoded, and a browser has six connections
const REST_MS = 60; // so that what a zoom only passes through is not fetched

/** `show(scale, seen)` takes what a `Zoom` has, or null for `seen` if no tiles are needed. */
export function tileLayer(hit, signal) {
  const element = h("div.zoom-tiles", { "aria-hidden": true });
  const held = new Map(); // by address
  let [wanted, scale, loading, timer] = [[], 1, 0, null];
  let available = Boolean(hit.media.tile) && !hit.offline;

  function show(newScale, seen) {
    scale = newScale;
    wanted = seen && available ? tilesIn(hit, scale, seen) : [];
    // Those of another level stand in while they are in view.
    for (const tile of held.values()) {
      if (seen && overlaps(hit, tile, seen)) place(tile);
      else drop(tile);
    }
    clearTimeout(timer);
    timer = setTimeout(fetchMore, REST_MS);
    element.ariaBusy = loading > 0 || wanted.some(({ src }) => !held.has(src));
  }

  function fetchMore() {
    if (signal.aborted) return;
    const lacking = available ? wanted.filter(({ src }) => !held.has(src)) : [];
    lacking.slice(0, AT_ONCE - loading).forEach(load);
    element.ariaBusy = loading > 0;
    const stale = [...held.values()].filter(({ src }) => !wanted.some((each) => each.src === src));
    stale.slice(0, loading ? -wanted.length : Infinity).forEach(drop);
  }

  async function load(given) {
    const tile = { ...given, image: h("img", { src: given.src, alt: "" }) };
    held.set(tile.src, tile);
    loading++;
    const loaded = await new Promise((settle) => {
      [tile.image.onload, tile.image.onerror] = [() => settle(true), () => settle(false)];
    });
    loading--;
    if (loaded && held.get(tile.src) === tile) element.append(place(tile));
    if (!loaded && available && !signal.aborted) {
      available = false;
      warn("The file can’t be read at full size, so this is less sharp than it is.");
    }
    fetchMore();
  }

  function drop({ src, image }) {
    held.delete(src);
    image.remove();
  }

  /** Edges fall on the screen's own pixels, so there are no seams and 100% is exact. */
  function place({ image, edges }) {
    const [left, top, right, bottom] = edges.map((edge) => Math.round(edge * scale));
    const length = (pixels) => `${pixels / devicePixelRatio}px`;
    return styled(image, {
      left: length(left),
      top: length(top),
      width: length(right - left),
      height: length(bottom - top),
      "image-rendering": scale >= 2 ? "pixelated" : "auto",
    });
  }

  return { element, show };
}

/** From the middle outwards. A tile's `edges` are its left, top, right and bottom in the picture. */
function tilesIn({ width, height, media }, scale, [x, y, across, down]) {
  const coarsest = Math.ceil(Math.log2(Math.max(width, height, SIDE) / SIDE));
  const level = Math.min(Math.max(Math.floor(-Math.log2(scale)), 0), coarsest);
  const span = SIDE * 2 ** level;
  const range = (start, share, side) => {
    const first = Math.floor((start * side) / span);
    const end = Math.ceil((Math.min(start + share, 1) * side) / span);
    return Array.from({ length: end - first }, (_, n) => first + n);
  };
  const tile = (column, row) => ({
    src: `${media.tile}&level=${level}&column=${column}&row=${row}`,
    edges: [
      column * span,
      row * span,
      Math.min((column + 1) * span, width),
      Math.min((row + 1) * span, height),
    ],
    away: Math.hypot(
      (column + 0.5) * span - (x + across / 2) * width,
      (row + 0.5) * span - (y + down / 2) * height,
    ),
  });
  return range(y, down, height)
    .flatMap((row) => range(x, across, width).map((column) => tile(column, row)))
    .sort((a, b) => a.away - b.away);
}

const overlaps = ({ width, height }, { edges: [left, top, right, bottom] }, [x, y, across, down]) =>
  right > x * width &&
  left < (x + across) * width &&
  bottom > y * height &&
  top < (y + down) * height;
