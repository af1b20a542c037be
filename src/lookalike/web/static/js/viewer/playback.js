// Plays video or sound as it is or, where the browser can't, as the server converts it.

import * as api from "../api.js";
import { h } from "../ui/dom.js";
import { warn } from "../ui/notices.js";
import { hasCodecs, hasTracks } from "./codecs.js";
import { convert } from "./conversion.js";

export class Playback {
  video = h("video", { playsinline: true, preload: "auto" });
  transcoded = false;
  #hit;
  #tracks;
  #attempt = null; // aborts when this source is given up
  #state = "loading"; // then "ready" or "failed". Unless it is ready, the next two stand for it.
  #wanted = 0;
  #playing = true;

  constructor(hit, { signal }) {
    [this.#hit, this.duration] = [hit, hit.duration ?? Infinity];
    const on = (name, listener) => this.video.addEventListener(name, listener, { signal });
    on("error", () => {
      if (this.transcoded) this.#fail(new Error("This can’t be played."));
      else this.#convert();
    });
    on("loadedmetadata", () => {
      if (!this.transcoded && !hasTracks(this.video, this.#tracks)) return this.#convert();
      this.duration = hit.duration ?? this.video.duration; // unknown while it is being indexed
      this.#state = "ready";
      this.video.currentTime = this.#wanted;
      if (this.#playing) this.play();
    });
    on("ended", () => (this.#playing = false));
    signal.addEventListener("abort", () => {
      this.#attempt.abort();
      this.video.removeAttribute("src");
      this.video.load(); // lets go of the connection
    });
    this.#open();
  }

  /** Whether it is waiting for the server. */
  get converting() {
    if (!this.transcoded || this.#state === "failed") return false;
    const { buffered, readyState, ended } = this.video;
    const held = (n) => buffered.start(n) <= this.time + 0.1 && this.time + 0.1 < buffered.end(n);
    const isHeld = Array.from(buffered, (_, n) => held(n)).includes(true);
    return !isHeld && !ended && readyState < HTMLMediaElement.HAVE_FUTURE_DATA;
  }

  get paused() {
    return this.#state === "ready" ? this.video.paused : !this.#playing;
  }

  get time() {
    return this.#state === "ready" ? this.video.currentTime : this.#wanted;
  }

  seek(time) {
    this.#wanted = time;
    if (this.#state === "ready") this.video.currentTime = time;
    else if (this.#state === "failed") this.#open();
  }

  play() {
    this.#playing = true;
    // A browser may refuse until the user presses Play.
    if (this.#state === "ready") this.video.play().catch(() => {});
    else if (this.#state === "failed") this.#open();
  }

  pause() {
    this.#playing = false;
    this.video.pause();
  }

  toggle() {
    if (this.paused) this.play();
    else this.pause();
  }

  /** Gives up the source in use, keeping the time. */
  #leave(state) {
    [this.#wanted, this.#state] = [this.time, state];
    this.#attempt?.abort();
    return (this.#attempt = new AbortController()).signal;
  }

  async #open() {
    const { file, item, media } = this.#hit;
    const signal = this.#leave("loading");
    this.transcoded = false;
    try {
      this.#tracks = await api.get(`files/${file}/items/${item}/tracks`, signal);
    } catch (error) {
      return signal.aborted || this.#fail(error);
    }
    if (hasCodecs(this.video, this.#tracks)) this.video.src = media.original;
    else this.#convert();
  }

  #convert() {
    const signal = this.#leave("loading");
    const [tracks, duration] = [this.#tracks, this.#hit.duration ?? this.#hit.end];
    this.transcoded = true;
    convert(this.video, { tracks, duration, time: () => this.time, signal }).catch(
      (error) => signal.aborted || this.#fail(error),
    );
  }

  /** Play, or a seek, then tries again. */
  #fail({ message }) {
    this.#leave("failed");
    this.pause();
    warn(message);
  }
}
