// A video from the hit's time, with its hits on the timeline and its shots as a strip.

import * as api from "../api.js";
import { thumbnail } from "../grid/tile.js";
import { fill, h } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { told } from "../ui/notices.js";
import { outline } from "../ui/outline.js";
import { boxLayer } from "./box.js";
import { imageView, stage } from "./image.js";
import { Playback } from "./playback.js";
import { showCurrent, stripButton } from "./strip.js";
import { startOf, transport } from "./transport.js";
import { volumeControl } from "./volume.js";

const SAME_FRAME = 0.1; // seconds

export function videoView(given) {
  const { hit, locate, signal } = given;
  if (hit.offline) return imageView(given);
  const playback = new Playback(hit, { signal });
  const { video } = playback;
  const at = () => Number(playback.time.toFixed(3));
  const [found, poster] = [outline(hit), thumbnail(hit)];
  video.addEventListener("loadeddata", () => poster.remove());
  playback.seek(startOf(hit));
  if (found) playback.pause(); // the outline holds for this frame alone

  const box = boxLayer({ done: (shares) => locate(shares, at()) });
  box.element.addEventListener("pointerdown", () => playback.pause());
  const strip = h("div.shots", { role: "group", "aria-label": "Shots" });
  let shots = [];

  function draw() {
    const now = playback.time;
    found?.toggleAttribute("hidden", Math.abs(now - startOf(hit)) > SAME_FRAME);
    const current = shots.findLastIndex(({ start }) => start <= now + SAME_FRAME);
    showCurrent(strip, current);
  }

  told(async () => {
    shots = await api.shots(hit, signal);
    const buttonOf = (shot) =>
      stripButton(shot, clock(shot.start), "Shot at", () => playback.seek(shot.start));
    fill(strip, shots.map(buttonOf));
    draw();
  })();

  const controls = transport(given, playback, draw, volumeControl(video, signal));
  return {
    element: h("div.player", {}, stage(hit, poster, video, found, box.element), controls, strip),
    at,
    startBox() {
      playback.pause();
      box.start();
    },
  };
}
