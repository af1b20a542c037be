// Keeps the chunk of a waveform or a figure that is being shown, however long its file is.

import * as api from "../api.js";
import { clamp } from "../ui/dom.js";
import { told } from "../ui/notices.js";

const LEAD = 0.15; // of a chunk, before the time that is asked for

/** Gives a function of a time, which gives its chunk, or else fetches that and calls `onload`. */
export function chunks(address, { seconds, duration, signal, onload }) {
  let [held, waiting] = [null, false];
  const load = told(async (time) => {
    waiting = true; // and stays so after a failure, which is then told only once
    const start = clamp(time - LEAD * seconds, 0, Math.max(duration - seconds, 0));
    const end = start + seconds + 0.001 < duration ? start + seconds : duration;
    held = { ...(await api.signed(address, { start, end }, signal)), start, end };
    waiting = false;
    onload(held);
  });
  return (time) => {
    if (held && held.start <= time && Math.min(time, duration) <= held.end) return held;
    if (!waiting) load(time);
    return null;
  };
}
