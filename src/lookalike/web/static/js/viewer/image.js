// A still, which can be zoomed, and on which a box can be drawn.

import { thumbnail } from "../grid/tile.js";
import { h, styled } from "../ui/dom.js";
import { isPicture } from "../ui/names.js";
import { outline } from "../ui/outline.js";
import { MOST_ENLARGED, Zoom } from "../ui/zoom.js";
import { boxLayer } from "./box.js";

/** Fits layers of a hit's proportions into the room that there is. */
export function stage({ width, height }, ...layers) {
  const sizes = { "--ratio": width / height || 1, "--widest": `${MOST_ENLARGED * width || 600}px` };
  return h("div.stage", {}, styled(h("div.frame", {}, layers), sizes));
}

export function imageView({ hit, lights, locate, signal }) {
  if (!isPicture(hit)) return { element: stage(hit, thumbnail(hit)) };
  if (hit.offline) return { element: stage(hit, thumbnail(hit), lights, outline(hit)) };
  const box = boxLayer({ done: locate, pans: () => zoom.zoomed, seen: () => zoom.seen });
  const zoom = new Zoom(hit, { layers: [lights, outline(hit), box.element], signal });
  return { element: zoom.element, startBox: box.start, zoom };
}
