// Which hits of a feed are selected: some by name, or all but some, loaded or not.

import * as api from "../api.js";
import { keyOf } from "../query/model.js";
import { LARGEST_PAGE } from "./feed.js";

export class Chosen {
  #feed;
  #picked = new Map();
  #unpicked = new Map();
  #everything = null; // the query whose hits the server is to find

  constructor(feed) {
    this.#feed = feed;
  }

  /** The hits that were picked one by one, in the feed's order. */
  get hits() {
    return [...this.#picked.values()].sort((a, b) => a.index - b.index).map(({ hit }) => hit);
  }

  /** Whether it has hits that only the server knows. */
  get isAll() {
    return this.#everything !== null;
  }

  get isEmpty() {
    return !this.isAll && !this.#picked.size;
  }

  has(hit) {
    const key = keyOf(hit);
    return this.#picked.has(key) || (this.#covers(hit) && !this.#unpicked.has(key));
  }

  set(index, wanted) {
    const hit = this.#feed.hits[index];
    const [list, listed] = this.#covers(hit) ? [this.#unpicked, !wanted] : [this.#picked, wanted];
    if (listed) list.set(keyOf(hit), { hit, index });
    else list.delete(keyOf(hit));
  }

  /** Adds all the files that pass the filters, or all good hits; with none good, those shown. */
  addAll() {
    const { hits, more, everything } = this.#feed;
    const hasWeak = hits.some((hit) => !hit.good);
    const isCut = more || hits.length >= LARGEST_PAGE;
    if (everything && (everything.filters || (isCut && !hasWeak))) {
      this.clear();
      this.#everything = everything;
    }
    const anyGood = hits.some((hit) => hit.good);
    hits.forEach((hit, index) => (hit.good || !anyGood) && this.set(index, true));
  }

  clear() {
    this.#picked.clear();
    this.#unpicked.clear();
    this.#everything = null;
  }

  /** As the server takes it. A stack is all its files, or with `shownOnly` the one on its tile. */
  body({ shownOnly = false } = {}) {
    const hits = (shownOnly ? this.hits : api.filesOf(this.hits)).map(api.found);
    const but = api.filesOf([...this.#unpicked.values()].map(({ hit }) => hit)).map(api.found);
    return { hits, all: this.#everything && { ...this.#everything, but } };
  }

  // A hit that is good only by a thumbs up is not among the server's.
  #covers(hit) {
    return this.isAll && hit.good && !hit.liked;
  }
}
