// Plays video or sound as it is or, where the browser can't, in chunks that the server transcodes.

import { h } from "../ui/dom.js";
import { warn } from "../ui/notices.js";

const CHUNK_SECONDS = { video: 10, audio: 30 }; // short, so that the wait for each is too

export class Playback {
  #media;
  #kind;
  #offset = null; // where the loaded chunk starts; null while the original plays
  #wanted = 0;
  #playing = true;

  constructor({ media, kind, duration }, { signal }) {
    [this.#media, this.#kind, this.duration] = [media, kind, duration ?? Infinity];
    this.video = h("video", { playsinline: true, src: media.original });
    const on = (name, listener) => this.video.addEventListener(name, listener, { signal });
    on("error", () => (this.transcoded ? warn("This can’t be played.") : this.#load()));
    on("loadedmetadata", () => {
      // With a codec that it lacks, a browser may play the sound alone.
      if (!this.transcoded) {
        if (kind === "video" && !this.video.videoWidth) return this.#load();
        this.duration = duration ?? this.video.duration; // unknown while it is being indexed
        this.video.currentTime = this.#wanted;
      }
      if (this.#playing) this.play();
    });
    on("ended", () => {
      const next = this.time; // a slow chunk is cut short
      if (this.transcoded && next < this.duration - 0.1) this.seek(next);
      else this.#playing = false;
    });
    signal.addEventListener("abort", () => {
      this.video.removeAttribute("src");
      this.video.load(); // lets go of the connection
    });
  }

  get transcoded() {
    return this.#offset !== null;
  }

  get converting() {
    return this.transcoded && !this.video.readyState && !this.video.error;
  }

  get paused() {
    return this.video.paused;
  }

  get time() {
    return this.video.readyState ? (this.#offset ?? 0) + this.video.currentTime : this.#wanted;
  }

  seek(time) {
    this.#wanted = time;
    if (this.transcoded) this.#load();
    else if (this.video.readyState) this.video.currentTime = time;
  }

  play() {
    this.#playing = true;
    this.video.play().catch(() => {}); // a browser may refuse until the user presses Play
  }

  pause() {
    this.#playing = false;
    this.video.pause();
  }

  toggle() {
    if (this.video.ended && this.transcoded) this.seek(0); // else only the last chunk repeats
    if (this.paused) this.play();
    else this.pause();
  }

  #load() {
    this.#offset = Math.max(Math.min(this.#wanted, this.duration - 0.5), 0);
    const end = Math.min(this.#offset + CHUNK_SECONDS[this.#kind], this.duration);
    this.video.src = `${this.#media.stretch}&start=${this.#offset}&end=${end}`;
  }
}
