// A 3D model, seen from a ring of views that the server draws one at a time.

import { thumbnail } from "../grid/tile.js";
import { fill, h } from "../ui/dom.js";
import { warn } from "../ui/notices.js";
import { imageView } from "./image.js";
import { STEP, turning } from "./turning.js";

const [FIRST, TILT_STEP] = [{ azimuth: 35, elevation: 20 }, 40]; // as in the thumbnail
const REST_MS = 150; // nothing is drawn for a model that is only leafed past

export function turntableView(given) {
  const { hit, signal } = given;
  if (hit.offline) return imageView(given);
  const side = devicePixelRatio > 1.5 ? 900 : 640;
  const [camera, views] = [{ ...FIRST }, new Map()];
  const tilts = [FIRST.elevation - 2 * TILT_STEP, FIRST.elevation + TILT_STEP];
  const { element, buttons } = turning(hit.name, camera, { tilts, tiltStep: TILT_STEP, onturn });
  let busy = true;

  /** The addresses of the views at the camera's height, the nearest first. */
  function ring() {
    const snapped = (name, step) =>
      FIRST[name] + step * Math.round((camera[name] - FIRST[name]) / step);
    return Array.from({ length: 360 / STEP }, (_, n) => {
      const away = STEP * Math.ceil(n / 2) * (n % 2 ? -1 : 1);
      const azimuth = (snapped("azimuth", STEP) + away + 360) % 360;
      const elevation = snapped("elevation", TILT_STEP);
      return `${hit.media.view}&${new URLSearchParams({ azimuth, elevation, side })}`;
    });
  }

  function onturn() {
    const addresses = ring();
    const nearest = views.get(addresses.find((address) => views.has(address)));
    if (nearest && !nearest.isConnected) fill(element, nearest);
    const lacking = addresses.find((address) => !views.has(address));
    if (lacking && !busy && !signal.aborted) load(lacking);
  }

  function load(src) {
    busy = true;
    const image = h("img", {
      src,
      alt: "",
      draggable: "false",
      onload() {
        views.set(src, image);
        resume();
      },
      onerror: () => signal.aborted || warn("The file can’t be read, so it can’t be turned."),
    });
  }

  function resume() {
    busy = false;
    onturn();
  }

  setTimeout(resume, REST_MS);
  element.classList.add("turntable");
  const help = h(
    "div.transport.centred",
    {},
    buttons[0],
    h("span.hint", {}, "Drag to turn"),
    buttons[1],
  );
  return { element: h("div.player", {}, h("div.stage", {}, fill(element, thumbnail(hit))), help) };
}
