// Play, pause and a timeline with the hits marked, for whatever runs in time.

import { iconButton } from "../ui/controls.js";
import { fill, h, styled } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const isFound = ({ explain }) => Object.keys(explain).length > 0;

/** Whether a hit stands for all of its file, as in browsing. */
export const isWhole = (hit) => !isFound(hit) && hit.start === 0 && hit.end === hit.duration;

/** Where to play from: a shot's best frame, and else the start of the hit. */
export function startOf(hit) {
  const isClip = "fingerprint" in hit.explain;
  const isShot = hit.kind === "video" && !hit.sound && !isClip && !isWhole(hit);
  return (isShot ? hit.time : hit.start) ?? 0;
}

/** A mark for each hit in the same file, on a line that runs from `from` to `to` seconds. */
export function marks({ hit, hits }, from, to) {
  const share = (seconds) => `${(100 * seconds) / (to - from)}%`;
  const mark = ({ start, end, good }) =>
    styled(h("i", { class: !good && "weak" }), {
      left: share(start - from),
      width: share(end - start),
    });
  return hits.filter((each) => each.file === hit.file && isFound(each)).map(mark);
}

/**
 * `player` has `time`, `duration`, `paused`, `toggle()` and `seek(time)`, and may be `transcoded`
 * and `converting`. `draw()` is called whenever the player has changed, at most once a frame.
 */
export function transport(given, player, draw, ...extras) {
  const play = iconButton("play", "Play", () => player.toggle(), { "data-key": "k" });
  const [time, spans] = [h("span.figure"), h("div.spans")];
  const scrubber = h("input.level", {
    type: "range",
    "aria-label": "Time",
    step: "any",
    oninput() {
      showShare(scrubber);
      if (!player.transcoded) player.seek(scrubber.valueAsNumber);
    },
    onchange: () => player.seek(scrubber.valueAsNumber),
  });
  let last = {};

  function follow() {
    if (given.signal.aborted) return;
    requestAnimationFrame(follow);
    const { time: at, duration, paused, converting } = player;
    const now = { at, duration, paused, converting };
    if (Object.keys(now).every((name) => now[name] === last[name])) return;
    if (paused !== last.paused) {
      play.title = play.ariaLabel = paused ? "Play" : "Pause";
      changeIcon(play, paused ? "play" : "pause");
    }
    const known = Number.isFinite(duration);
    if (known && duration !== last.duration) {
      scrubber.max = duration;
      fill(spans, marks(given, 0, duration));
    }
    fill(time, converting ? "Converting…" : [clock(at), known && ` / ${clock(duration)}`]);
    if (!scrubber.matches(":active")) scrubber.value = at;
    showShare(scrubber);
    scrubber.ariaValueText = clock(at);
    last = now;
    draw();
  }

  queueMicrotask(follow);
  return h("div.transport", {}, play, time, h("div.timeline", {}, spans, scrubber), extras);
}

/** The icon's own element stays, or a click that has begun on it would be lost. */
export function changeIcon(button, symbol) {
  button.firstChild.firstChild.replaceWith(icon(symbol).firstChild);
}

/** Fills a slider's track as far as its thumb. */
export function showShare(slider) {
  styled(slider, { "--share": `${(100 * slider.value) / slider.max || 0}%` });
}

/** The moment to search by. There is nothing at the very end. */
export const momentOf = ({ time, duration }) =>
  Number(Math.max(Math.min(time, duration - 0.5), 0).toFixed(3));

/** That moment, if the user has moved away from the hit's own span. */
export function momentBeyond(hit, player) {
  const isWithin = !isWhole(hit) && hit.start <= player.time && player.time <= hit.end;
  return isWithin ? undefined : momentOf(player);
}
