// A still, on which a box can be drawn.

import * as api from "../api.js";
import { thumbnail } from "../grid/tile.js";
import { h, styled } from "../ui/dom.js";
import { isPicture } from "../ui/names.js";
import { toast } from "../ui/notices.js";
import { outline } from "../ui/outline.js";
import { boxLayer } from "./box.js";

const MOST_ZOOM = 3;

/** Fits layers of a hit's proportions into the room that there is. */
export function stage({ width, height }, ...layers) {
  const sizes = { "--ratio": width / height || 1, "--widest": `${MOST_ZOOM * width || 600}px` };
  return h("div.stage", {}, styled(h("div.frame", {}, layers), sizes));
}

export function imageView({ hit, lights, locate, signal }) {
  if (!isPicture(hit)) return { element: stage(hit, thumbnail(hit)) };
  const side = Math.max(innerWidth, innerHeight) * devicePixelRatio > 1600 ? 2560 : 1600;
  const sharp = h("img", {
    src: api.pictureOf(hit, side),
    alt: hit.caption || hit.name,
    onerror: () => signal.aborted || toast("The file can’t be read, so this is its thumbnail."),
  });
  signal.addEventListener("abort", () => sharp.removeAttribute("src")); // ends the download
  const box = boxLayer({ done: locate });
  const element = stage(hit, thumbnail(hit), sharp, lights, outline(hit), box.element);
  return { element, startBox: box.start };
}
