// One hit in the grid.

import { iconButton } from "../ui/controls.js";
import { h, isTaken } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { outline } from "../ui/outline.js";
import { sharpenLater } from "./sharpening.js";

export function thumbnail(hit) {
  const attributes = { loading: "lazy", src: hit.media.thumbnail, alt: "", draggable: "false" };
  return sharpenLater(h("img", attributes), hit);
}

/** Thumbs up and down. `mark` is the hit's own: 1, -1 or 0. */
export function markButtons(mark, onmark) {
  const thumb = (symbol, label, sign) =>
    iconButton(symbol, label, () => onmark(mark === sign ? 0 : sign), {
      "aria-pressed": mark === sign,
      "data-key": sign > 0 ? "+=" : "-",
    });
  return [thumb("up", "More like this", 1), thumb("down", "Less like this", -1)];
}

/** Presses the control in `element` whose `data-key` has the event's key. */
export function pressByKey(element, event) {
  const has = ({ dataset }) => [...dataset.key].includes(event.key);
  const control = !isTaken(event) && [...element.querySelectorAll("[data-key]")].find(has);
  if (!control) return;
  event.preventDefault();
  control.click();
}

export function tile(hit, { marks, onopen, onpick }) {
  const time = hit.time ?? hit.start;
  const element = h(
    "div.tile",
    { onkeydown: (event) => pressByKey(element, event) },
    h("button.open", { "aria-label": hit.name, onclick: onopen }, thumbnail(hit), outline(hit)),
    h("span.name.clipped", { "aria-hidden": true }, hit.text ?? hit.name),
    h(
      "span.flags",
      {},
      hit.offline && h("span", {}, "Offline"),
      hit.page > 1 && h("span", {}, `p. ${hit.page}`),
      time != null && h("span", {}, icon("play"), clock(time)),
    ),
    iconButton("check", "Select", onpick, { class: "pick", "data-key": "x" }),
    h("span.marks", {}, marks),
  );
  return element;
}

export function showSelected(element, selected) {
  element.classList.toggle("selected", selected);
  element.querySelector(".pick").ariaPressed = selected;
}
