// A strip of thumbnails: a video's shots, or a document's pages.

import { thumbnail } from "../grid/tile.js";
import { h } from "../ui/dom.js";

/** It shows `label`, which a screen reader says after `prefix`. */
export function stripButton(hit, label, prefix, onclick) {
  const attributes = { type: "button", "aria-label": `${prefix} ${label}`, onclick };
  return h("button", attributes, thumbnail(hit), h("span", {}, label));
}

export function showCurrent(strip, index) {
  const current = strip.children[index];
  if (!current || current.ariaCurrent) return;
  strip.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current.ariaCurrent = true;
  strip.scrollTo({ left: current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2 });
}
