// A video from the hit's time, with its hits on the timeline and its shots as a strip.

import * as api from "../api.js";
import { thumbnail } from "../grid/tile.js";
import { iconButton } from "../ui/controls.js";
import { fill, h, styled } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { told, warn } from "../ui/notices.js";
import { outline } from "../ui/outline.js";
import { boxLayer } from "./box.js";
import { imageView, stage } from "./image.js";
import { Playback } from "./playback.js";

const SAME_FRAME = 0.1; // seconds

export function videoView(given) {
  const { hit, hits, locate, signal } = given;
  if (hit.offline) return imageView(given);
  const onfail = () => warn("This video can’t be played.");
  const playback = new Playback(hit.media, { onfail, signal });
  const { video } = playback;
  const at = () => Number(playback.time.toFixed(3));
  const [found, poster] = [outline(hit), thumbnail(hit)];
  video.addEventListener("loadeddata", () => poster.remove());
  playback.seek(timeOf(hit));
  if (found) playback.pause(); // the outline holds for this frame alone

  const box = boxLayer({ done: (shares) => locate(shares, at()) });
  box.element.addEventListener("pointerdown", () => playback.pause());
  const play = iconButton("play", "Play", () => playback.toggle(), { "data-key": "k" });
  const mute = iconButton(
    "mute",
    "Mute",
    () => {
      video.muted = !video.muted;
      mute.ariaPressed = video.muted;
    },
    { "aria-pressed": false },
  );
  const time = h("span.figure");
  const spans = h("div.spans");
  const strip = h("div.shots", { role: "group", "aria-label": "Shots" });
  const scrubber = h("input", {
    type: "range",
    "aria-label": "Time",
    step: "any",
    oninput: () => playback.transcoded || playback.seek(scrubber.valueAsNumber),
    onchange: () => playback.seek(scrubber.valueAsNumber),
  });
  let shots = [];

  function update() {
    const now = playback.time;
    const known = Number.isFinite(playback.duration);
    play.title = play.ariaLabel = video.paused ? "Play" : "Pause";
    play.firstChild.firstChild.replaceWith(icon(play.title.toLowerCase()).firstChild);
    if (playback.transcoded && !video.readyState && !video.error) fill(time, "Converting…");
    else fill(time, clock(now), known && ` / ${clock(playback.duration)}`);
    if (!scrubber.matches(":active")) scrubber.value = now;
    scrubber.ariaValueText = clock(now);
    found?.toggleAttribute("hidden", Math.abs(now - timeOf(hit)) > SAME_FRAME);
    showCurrent(
      strip,
      shots.findLastIndex(({ start }) => start <= now + SAME_FRAME),
    );
  }

  told(async () => {
    const [{ duration }, all] = await Promise.all([
      api.details(hit, signal),
      api.shots(hit, signal),
    ]);
    [shots, playback.duration, scrubber.max] = [all, duration, duration];
    const here = hits.filter(
      ({ file, explain }) => file === hit.file && Object.keys(explain).length,
    );
    fill(
      spans,
      here.map((each) => span(each, duration)),
    );
    fill(
      strip,
      shots.map((each) => shotButton(each, () => playback.seek(each.start))),
    );
    update();
  })();
  for (const name of [
    "timeupdate",
    "play",
    "pause",
    "seeking",
    "loadstart",
    "loadeddata",
    "error",
  ]) {
    video.addEventListener(name, update, { signal });
  }

  const transport = h(
    "div.transport",
    {},
    play,
    time,
    h("div.timeline", {}, spans, scrubber),
    mute,
  );
  return {
    element: h("div.player", {}, stage(hit, poster, video, found, box.element), transport, strip),
    at,
    startBox() {
      playback.pause();
      box.start();
    },
  };
}

const timeOf = ({ time, start }) => time ?? start ?? 0;

function span({ start, end, good }, duration) {
  const [left, width] = [start, end - start].map((seconds) => `${(100 * seconds) / duration}%`);
  return styled(h("i", { class: !good && "weak" }), { left, width });
}

function shotButton(shot, onclick) {
  const label = clock(shot.start);
  const attributes = { type: "button", "aria-label": `Shot at ${label}`, onclick };
  return h("button", attributes, thumbnail(shot), h("span", {}, label));
}

function showCurrent(strip, index) {
  const current = strip.children[index];
  if (!current || current.ariaCurrent) return;
  strip.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current.ariaCurrent = true;
  strip.scrollTo({ left: current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2 });
}
