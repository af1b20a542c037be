// Handing a file to the browser to save.

import { h } from "./dom.js";

const KEPT_MS = 60_000; // Safari reads a blob only after the click has returned

/** Saves a Blob, or streams what a signed address gives. `name` is for a server that gives none. */
export function download(source, name = "") {
  const href = source instanceof Blob ? URL.createObjectURL(source) : source;
  h("a", { href, download: name }).click();
  if (source instanceof Blob) setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
