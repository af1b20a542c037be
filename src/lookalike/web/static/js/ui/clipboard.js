// Copying text, also where the browser gives the page no clipboard.

import { modal } from "./controls.js";
import { h } from "./dom.js";

/**
 * Gives whether the text was copied. If the browser won't do that, as over plain HTTP from another
 * machine, the text is shown selected, for the user to copy.
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyFromField(text);
  }
}

function copyFromField(text) {
  const field = h("textarea.copied", { readonly: true, rows: 8, "aria-label": "Text to copy" });
  field.value = text;
  const advice = h("p.hint", {}, "This browser won’t let the page copy. Press Ctrl+C or ⌘C.");
  const dialog = modal("Copy", () => h("div.stack", {}, advice, field));
  field.focus();
  field.select();
  const copied = document.execCommand("copy");
  if (copied) dialog.close();
  return copied;
}
