// Buttons, fields and panels that all pages share.

import { clamp, fill, h, styled } from "./dom.js";
import { icon } from "./icons.js";

export function button(label, onclick, { symbol, ...attributes } = {}) {
  const all = { type: "button", onclick, ...attributes };
  return h("button.button", all, symbol && icon(symbol), h("span", {}, label));
}

export function iconButton(symbol, label, onclick, attributes = {}) {
  const all = { type: "button", "aria-label": label, title: label, onclick, ...attributes };
  return h("button.tool", all, icon(symbol));
}

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** `options` are pairs of a value and its label. */
export function select(options, chosen, attributes = {}) {
  const each = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(each));
}

/** Shows its value, or `caption` until it is moved, and reports the value once let go. */
export function slider(label, value, { caption, ...range }, onchange) {
  const output = h("span.figure", { "aria-hidden": true });
  const show = () => fill(output, Number(input.value).toFixed(2));
  const input = h("input", {
    type: "range",
    ...range,
    value,
    oninput: show,
    onchange: () => onchange(Number(input.value)),
  });
  if (caption) fill(output, caption);
  else show();
  return h("label.slider", {}, h("span", {}, label), input, output);
}

/** Opens a panel under `anchor`. `content` is given a function that closes it. */
export function popover(anchor, label, content) {
  const panel = h("dialog.popover", { "aria-label": label });
  show(panel, content);
  const { left, width, bottom } = anchor.getBoundingClientRect();
  const within = (wanted, size, room) => `${clamp(wanted, 8, Math.max(room - size - 8, 8))}px`;
  return styled(panel, {
    left: within(left + (width - panel.offsetWidth) / 2, panel.offsetWidth, innerWidth),
    top: within(bottom + 10, panel.offsetHeight, innerHeight),
  });
}

export function modal(title, content, attributes = {}) {
  return show(h("dialog.modal", { "aria-label": title, ...attributes }), (close) => [
    h("header", {}, h("h2", {}, title), iconButton("close", "Close", close)),
    content(close),
  ]);
}

function show(dialog, content) {
  const close = () => dialog.close();
  addEventListener("popstate", close);
  dialog.addEventListener("close", () => {
    removeEventListener("popstate", close);
    dialog.remove();
  });
  dialog.addEventListener("pointerdown", ({ clientX: x, clientY: y, target }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) close();
  });
  document.body.append(fill(dialog, content(close)));
  dialog.showModal();
  return dialog;
}

export function form(onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit(Object.fromEntries(new FormData(event.target)));
  };
  return h("form.stack", { onsubmit: submit }, children);
}

export const submit = (label) => h("button.button.primary", {}, label);
