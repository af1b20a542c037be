// Stored thumbnails are small. Those that stay on the screen, enlarged, are swapped for better ones.
// That decodes their files, so it is done one at a time and never for what is scrolled past.

import * as api from "../api.js";
import { isPicture } from "../ui/names.js";

const REST_MS = 250;
const [THUMBNAIL, SIDE] = [256, 720];
const TOLERATED = 1.2; // enlargement

const hits = new WeakMap();
let [timer, working] = [null, false];

export function sharpenLater(image, hit) {
  const hasMore = isPicture(hit) && Math.max(hit.width, hit.height) > THUMBNAIL;
  if (hasMore && !hit.offline) hits.set(image, hit);
  soon();
  return image;
}

function soon() {
  clearTimeout(timer);
  timer = setTimeout(sharpen, REST_MS);
}

function isDue(image) {
  if (!hits.has(image)) return false;
  const { top, bottom, width, height } = image.getBoundingClientRect();
  const enlarged = (Math.max(width, height) * devicePixelRatio) / THUMBNAIL;
  return bottom > 0 && top < innerHeight && enlarged > TOLERATED;
}

async function sharpen() {
  const image = !working && [...document.querySelectorAll("main img")].find(isDue);
  if (!image) return;
  const better = Object.assign(new Image(), { src: api.pictureOf(hits.get(image), SIDE) });
  hits.delete(image);
  working = true;
  await better.decode().then(
    () => (image.src = better.src),
    () => {}, // the thumbnail will do
  );
  working = false;
  sharpen();
}

addEventListener("scroll", soon, { passive: true });
