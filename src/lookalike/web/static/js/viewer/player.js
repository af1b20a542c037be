// A video or a sound with its controls and nothing else, to stand beside another.

import { thumbnail } from "../grid/tile.js";
import { h } from "../ui/dom.js";
import { Playback } from "./playback.js";
import { transport } from "./transport.js";
import { volumeControl } from "./volume.js";

/**
 * It waits at `start` seconds for Play, and lets go of the file when `signal` aborts. `playback`
 * has `time`, `paused`, `play()`, `pause()`, `seek(time)` and its `video` element.
 */
export function simplePlayer(hit, { signal, start = 0, onplay }) {
  const playback = new Playback(hit, { signal });
  const { video } = playback;
  playback.seek(start);
  playback.pause();
  if (onplay) video.addEventListener("play", onplay);

  const poster = thumbnail(hit);
  video.addEventListener("loadeddata", () => video.videoWidth && poster.remove());
  const screen = h("div.screen", { onclick: () => playback.toggle() }, poster, video);
  const given = { hit, hits: [], signal };
  const controls = transport(given, playback, () => {}, volumeControl(video, signal));
  return { element: h("div.simple-player", {}, screen, controls), playback };
}
