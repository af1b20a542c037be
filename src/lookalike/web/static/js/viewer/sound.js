// A sound, or a video's sound, as a waveform that plays from the hit.

import { fill, h, pointIn, styled, svg } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { imageView } from "./image.js";
import { Playback } from "./playback.js";
import { chunks } from "./chunks.js";
import { marks, momentOf, startOf, transport } from "./transport.js";
import { volumeControl } from "./volume.js";

const SECONDS = 40; // of the waveform that are shown at once
const FAINTEST = 0.003; // anything quieter is not drawn at full height

export function soundView(given) {
  const { hit, signal } = given;
  if (hit.offline) return imageView(given);
  const isFilm = hit.kind === "video";
  const playback = new Playback(hit, { signal });
  playback.seek(startOf(hit));

  let shown = null;
  const seek = (event) => {
    if (shown) playback.seek(shown.start + pointIn(wave, event)[0] * (shown.end - shown.start));
  };
  const wave = h("div.wave", { role: "img", "aria-label": "Waveform", onclick: seek });
  const ruler = h("div.ruler.figure", { "aria-hidden": true });
  const duration = hit.duration ?? hit.end;
  const chunkAt = chunks(hit.media.waveform, { seconds: SECONDS, duration, signal, onload });

  function onload(chunk) {
    const { start, end, levels } = (shown = chunk);
    fill(wave, marks(given, start, end), shape(levels, "ahead"), shape(levels, "played"), h("b"));
    const tick = (seconds) => h("span", {}, clock(seconds));
    fill(ruler, [start, end].map(tick));
    draw();
  }

  function draw() {
    const { time } = playback;
    if (!chunkAt(time)) return;
    const played = Math.min((time - shown.start) / (shown.end - shown.start), 1);
    styled(wave, { "--played": `${100 * played}%` });
  }

  playback.video.hidden = !isFilm;
  const stage = h("div.listening", { class: isFilm && "film" }, playback.video, wave, ruler);
  const controls = transport(given, playback, draw, volumeControl(playback.video, signal));
  return {
    element: h("div.player", {}, stage, controls),
    at: () => momentOf(playback),
  };
}

function shape(levels, name) {
  const loudest = Math.max(...levels, FAINTEST);
  const upper = levels.map((level, x) => [x, Math.max(level / loudest, 0.005)]);
  const points = [...upper, ...upper.map(([x, y]) => [x, -y]).reverse()].join(" ");
  const frame = { viewBox: `0 -1.1 ${levels.length - 1} 2.2`, preserveAspectRatio: "none" };
  return svg("svg", { class: name, ...frame }, svg("polygon", { points }));
}
