// Telling the user how things stand.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = 6000;

/** The server writes commands between backticks. */
export function withCode(text) {
  if (typeof text !== "string") return text;
  return text.split(/`(lookalike [^`]*)`/).map((part, n) => (n % 2 ? h("code", {}, part) : part));
}

/** Fills a page that has nothing else to show. */
export function notice(symbol, title, text, ...actions) {
  const parts = [h("h2", {}, title), h("p", {}, withCode(text)), h("div.row", {}, actions)];
  return h("section.notice", { role: "status" }, icon(symbol), parts);
}

/** Shows a line until the next one, a click, or `ms` from now. */
export function toast(text, { action, role = "status", ms = SHOWN_MS } = {}) {
  document.querySelector(".toast")?.remove();
  const element = h("div.toast", { role, popover: "manual" }, h("span", {}, text), action);
  // Whatever is outside an open dialog is inert.
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(element);
  element.showPopover();
  element.addEventListener("click", () => element.remove());
  if (ms < Infinity) setTimeout(() => element.remove(), ms);
  return element;
}

export const warn = (text) => toast(text, { role: "alert", ms: 2 * SHOWN_MS });

/** Wraps what a control does, so that a failure is told rather than lost. */
export function told(action) {
  return async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      if (error.name !== "AbortError") warn(error.message);
    }
  };
}

/** `progress` is the server's: with no total, the bar only shows that work goes on. */
export function progressBar(progress) {
  const known = progress?.total ? { value: progress.done, max: progress.total } : {};
  return h("progress", { "aria-label": progress?.message ?? "Working", ...known });
}
