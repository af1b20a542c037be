// One hit in the grid.

import { iconButton } from "../ui/controls.js";
import { h, isTaken } from "../ui/dom.js";
import { clock } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { isPicture, kindOf } from "../ui/names.js";
import { outline } from "../ui/outline.js";
import { isWhole, startOf } from "../viewer/transport.js";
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

/** What kind of file it is, unless it is a still. */
export function kindFlag(hit, ...words) {
  const { symbol, label } = kindOf(hit);
  return hit.kind !== "image" && h("span", { title: label }, icon(symbol), words);
}

export function tile(hit, { marks, onopen, onpick }) {
  const time = hit.start !== null && (isWhole(hit) ? clock(hit.end) : `at ${clock(startOf(hit))}`);
  const words = [!isPicture(hit) && kindOf(hit).label, time].filter(Boolean).join(" · ");
  const description = [...hit.badges, words].filter(Boolean).join(" · ") || null;
  const opening = { "aria-label": hit.name, "aria-description": description, onclick: onopen };
  const element = h(
    "div.tile",
    {
      class: !isPicture(hit) && (hit.sound ? "drawn sound" : "drawn"),
      onkeydown: (event) => pressByKey(element, event),
    },
    h("button.open", opening, thumbnail(hit), outline(hit)),
    h("span.name.clipped", { "aria-hidden": true }, hit.text ?? hit.name),
    h(
      "span.flags",
      {},
      hit.offline && h("span", {}, hit.missing ? "Missing" : "Offline"),
      hit.page > 1 && h("span", {}, `p. ${hit.page}`),
      hit.badges.length > 0 && h("span", {}, hit.badges.join(" · ")),
      kindFlag(hit, words),
    ),
    iconButton("check", "Select", onpick, { class: "pick", "data-key": "x" }),
    h("span.marks", {}, marks),
  );
  return element;
}

export function showSelected(element, selected) {
  element.classList.toggle("selected", selected);
  element.querySelector(".pick")?.setAttribute("aria-pressed", selected);
}
