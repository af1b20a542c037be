// Feeds a video element with segments that the server converts, ahead of what is playing.

import * as api from "../api.js";

const Source = window.MediaSource ?? window.ManagedMediaSource; // an iPhone has only the second
const CODECS = { picture: ["vp8"], sound: ["opus", "vorbis"] }; // WebKit on Linux may lack Opus
const [SHORTEST, LONGEST] = [2, 6]; // seconds of a segment: short after a seek, for a short wait
const KEPT = 30; // seconds on each side of what is playing
const LEAD = 0.1; // seconds converted before a sought time, as a browser may want them
const RETRY_MS = 1000;

const typeOf = (codec) => `${codec === "vp8" ? "video" : "audio"}/webm; codecs="${codec}"`;

/** Plays `tracks` through `video`, around `time()`. It ends only by failing, or by `signal`. */
export async function convert(video, { tracks, duration, time, signal }) {
  const codecs = Object.keys(CODECS)
    .filter((track) => tracks[track])
    .map((track) => CODECS[track].find((codec) => Source?.isTypeSupported(typeOf(codec))));
  if (!codecs.every(Boolean)) {
    throw new Error("This browser can’t play the file, even converted. Download it instead.");
  }
  const source = await attached(video, signal);
  source.duration = duration;
  const buffers = codecs.map((codec) => source.addSourceBuffer(typeOf(codec)));
  function update(change) {
    buffers.forEach(change);
    return Promise.all(buffers.map((buffer) => next(buffer, ["updateend"], signal)));
  }

  // One unbroken run is held, `from` a whole second `until` another, and is growing to `reach`.
  let [from, until, reach, length] = [Infinity, 0, 0, SHORTEST];
  let fetching = null;
  const hasLeft = () => time() < from || time() > reach;
  video.addEventListener("seeking", () => hasLeft() && fetching?.abort(), { signal });
  signal.addEventListener("abort", () => fetching?.abort());

  while (!signal.aborted) {
    if (hasLeft()) {
      if (until > from) await update((buffer) => buffer.remove(0, Infinity));
      from = until = Math.max(Math.floor(Math.min(time(), duration) - LEAD), 0);
      length = SHORTEST;
    } else if (until >= duration || until > time() + KEPT) {
      await next(video, ["timeupdate", "seeking"], signal);
      continue;
    } else if (from < time() - 2 * KEPT) {
      from = Math.floor(time() - KEPT);
      await update((buffer) => buffer.remove(0, from - 1)); // which goes on to the next key frame
    }

    const [start, end] = [until, Math.min(until + length, duration)];
    reach = end < duration ? end : Infinity;
    fetching = new AbortController();
    const fetched = (codec) => segment(tracks.segment, { codec, start, end }, fetching.signal);
    try {
      const parts = await Promise.all(codecs.map(fetched));
      await update((buffer, n) => buffer.appendBuffer(parts[n]));
      [until, length] = [end, Math.min(length + 1, LONGEST)];
      if (until >= duration) source.endOfStream();
    } catch (error) {
      if (error.name !== "AbortError") throw error;
    }
  }
}

async function attached(video, signal) {
  const source = new Source();
  const address = URL.createObjectURL(source);
  video.disableRemotePlayback = true; // or a managed source never opens
  video.src = address;
  await next(source, ["sourceopen"], signal).finally(() => URL.revokeObjectURL(address));
  return source;
}

async function segment(address, span, signal) {
  const path = `${address.replace("/api/", "")}&${new URLSearchParams(span)}`;
  try {
    return await (await api.send(path, { signal })).arrayBuffer();
  } catch (error) {
    if (error.code !== "busy") throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return segment(address, span, signal);
  }
}

/** Waits for the first of some events. */
function next(target, names, signal) {
  const waiting = new AbortController();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const options = { signal: waiting.signal };
    for (const name of names) target.addEventListener(name, resolve, options);
    signal.addEventListener("abort", () => reject(signal.reason), options);
  }).finally(() => waiting.abort());
}
