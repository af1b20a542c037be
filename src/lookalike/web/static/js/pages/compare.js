// A copy beside the one to keep. Stills zoom to the same spot; video and sound play in step.

import { thumbnail } from "../grid/tile.js";
import { button, modal } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital, moment } from "../ui/format.js";
import { isPicture, kindOf } from "../ui/names.js";
import { Zoom, zoomButtons } from "../ui/zoom.js";
import { facts, sizeOf } from "../viewer/details.js";
import { Playback } from "../viewer/playback.js";
import { transport } from "../viewer/transport.js";

const IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1];
const END = 0.1; // seconds before the end, from which Play starts again

const plays = (hit) => ["video", "sound"].includes(kindOf(hit).viewer);

export function compare(keeper, other) {
  const open = new AbortController();
  const pair = [keeper, other];
  const view = pair.every(plays) ? players : pair.every(isPicture) ? stills : drawings;
  const { sides, controls } = view(pair, open.signal);
  const side = ({ picture, tools }, n) =>
    h(
      "figure",
      {},
      h("div.loupe", {}, picture),
      tools && h("div.row", {}, tools),
      facts([
        [n ? "Copy" : "Keep", pair[n].path],
        ["Size", sizeOf(pair[n])],
        ["Taken", pair[n].taken && moment(pair[n].taken)],
        ["Compared", capital(pair[n].differences.join(", "))],
        ["Shown", pair[n].offline && "Only its thumbnail, as the file is not there"],
      ]),
    );
  const content = () => [controls, h("div.side-by-side", {}, sides.map(side))];
  modal("Side by side", content, { class: "wide" }).addEventListener("close", () => open.abort());
}

const drawings = (pair) => ({ sides: pair.map((hit) => ({ picture: thumbnail(hit) })) });

function stills(pair, signal) {
  const zooms = pair.map((hit) => new Zoom(hit, { signal }));
  const cutOff = pair.map(() => h("span.badge.bad", { hidden: true }, "That spot is cut off"));
  const forward = pair[1].transform ?? IDENTITY;
  [forward, inverse(forward)].forEach((matrix, from) => {
    const to = 1 - from;
    zooms[from].addEventListener("zoom", () => {
      const { scale, fitted, spot, zoomed } = zooms[from];
      const there = project(matrix, spot);
      const pixels = (n) => pair[n].width * pair[n].height;
      const larger = Math.sqrt((areaChange(matrix, spot) * pixels(to)) / pixels(from));
      zooms[to].set({ scale: scale === fitted ? null : scale / larger, spot: there });
      cutOff[from].hidden = true;
      cutOff[to].hidden = !zoomed || there.every((share) => share >= 0 && share <= 1);
    });
  });
  return {
    sides: zooms.map((zoom, n) => ({
      picture: zoom.element,
      tools: [zoomButtons(zoom), cutOff[n]],
    })),
    controls: h("p.hint", {}, "Zoom or drag either one, and the other shows the same spot."),
  };
}

function project([a, b, c, d, e, f, g, i, j], [x, y]) {
  return [a * x + b * y + c, d * x + e * y + f].map((value) => value / (g * x + i * y + j));
}

/** Up to a factor, which does not change a projection. */
function inverse([a, b, c, d, e, f, g, i, j]) {
  return [
    ...[e * j - f * i, c * i - b * j, b * f - c * e],
    ...[f * g - d * j, a * j - c * g, c * d - a * f],
    ...[d * i - e * g, b * g - a * i, a * e - b * d],
  ];
}

/** How many times larger a small area at a point becomes. */
function areaChange([a, b, c, d, e, f, g, i, j], [x, y]) {
  const determinant = a * (e * j - f * i) - b * (d * j - f * g) + c * (d * i - e * g);
  return Math.abs(determinant / (g * x + i * y + j) ** 3);
}

function players(pair, signal) {
  const playbacks = pair.map((hit) => (hit.offline ? null : new Playback(hit, { signal })));
  const playing = playbacks.filter(Boolean);
  if (!playing.length) return drawings(pair);
  const listen = (heard) =>
    playbacks.forEach((each, n) => {
      if (each) [each.video.muted, choices[n].ariaPressed] = [each !== heard, each === heard];
    });
  const choices = playbacks.map(
    (each) => each && button("Listen to this one", () => listen(each), { symbol: "volume" }),
  );
  for (const each of playing) each.pause();
  listen(playing[0]);
  const side = (hit, n) => {
    const video = playbacks[n]?.video;
    const isSeen = video && isPicture(hit);
    if (video) video.hidden = !isSeen;
    return { picture: [!isSeen && thumbnail(hit), video], tools: choices[n] };
  };
  return {
    sides: pair.map(side),
    controls: transport({ hit: pair[0], hits: [], signal }, inStep(playing), () => {}),
  };
}

/** Several playbacks as one, which is as long as the longest. */
function inStep(playbacks) {
  const lead = playbacks.reduce((a, b) => (b.duration > a.duration ? b : a));
  const seek = (time) => playbacks.forEach((each) => each.seek(time));
  const toggle = () => {
    const { paused, time, duration } = lead;
    seek(paused && time > duration - END ? 0 : time); // so that both stop on one frame
    for (const each of playbacks) each[paused ? "play" : "pause"]();
  };
  return {
    seek,
    toggle,
    get time() {
      return lead.time;
    },
    get duration() {
      return lead.duration;
    },
    get paused() {
      return lead.paused;
    },
    get transcoded() {
      return playbacks.some((each) => each.transcoded);
    },
    get converting() {
      return playbacks.some((each) => each.converting);
    },
  };
}
