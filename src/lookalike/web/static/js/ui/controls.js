// Buttons, fields and panels that all pages share.

import { addDialog } from "../history.js";
import { clamp, fill, h, styled } from "./dom.js";
import { icon } from "./icons.js";
import { told } from "./notices.js";

const isSecondClick = (event) => event?.detail > 1;

/** A handler that ignores the second click of a double click, and any call while it is at work. */
export function guarded(action) {
  let pending = false;
  return async (event) => {
    if (pending || isSecondClick(event)) return;
    const result = action(event);
    if (!(result instanceof Promise)) return;
    pending = true;
    await result.finally(() => (pending = false));
  };
}

/** A double click acts once, unless it `repeats`, as Undo does. */
export function button(label, act, { symbol, repeats, ...attributes } = {}) {
  const all = { type: "button", onclick: repeats || !act ? act : guarded(act), ...attributes };
  return h("button.button", all, symbol && icon(symbol), h("span", {}, label));
}

/** A link that looks like a button. */
export function linkButton(label, href, { symbol, ...attributes } = {}) {
  return h("a.button", { href, ...attributes }, symbol && icon(symbol), h("span", {}, label));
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
  closeOnClickOutside(show(panel, content));
  const { left, width, bottom } = anchor.getBoundingClientRect();
  const within = (wanted, size, room) => `${clamp(wanted, 8, Math.max(room - size - 8, 8))}px`;
  const top = within(bottom + 10, panel.offsetHeight, innerHeight);
  return styled(panel, {
    left: within(left + (width - panel.offsetWidth) / 2, panel.offsetWidth, innerWidth),
    top,
    "max-height": `calc(100dvh - ${top} - 8px)`, // it may grow
  });
}

/** A click beside it closes it, unless it `holdsWork` that a slip would lose. */
export function modal(title, content, { holdsWork, ...attributes } = {}) {
  const dialog = show(h("dialog.modal", { "aria-label": title, ...attributes }), (close) => [
    h("header", {}, h("h2", {}, title), iconButton("close", "Close", close)),
    content(close),
  ]);
  if (!holdsWork) closeOnClickOutside(dialog);
  return dialog;
}

/** Asks before it acts. `act` is given the fields' values, and a function that closes the dialog. */
export function confirmation(title, label, act, ...fields) {
  const content = (close) => {
    const confirmed = told((values) => act(values, close));
    return form(confirmed, fields, h("div.end", {}, submit(label)));
  };
  return modal(title, content, { class: "small" });
}

function show(dialog, content) {
  const close = () => dialog.close();
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(fill(dialog, content(close)));
  dialog.showModal();
  addDialog(dialog);
  return dialog;
}

function closeOnClickOutside(dialog) {
  dialog.addEventListener("mousedown", (event) => {
    if (isSecondClick(event)) return; // the first one opened the dialog
    const { clientX: x, clientY: y, target } = event;
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
}

/** `onsubmit` is given the fields' values, and is not called again while it is at work. */
export function form(onsubmit, ...children) {
  const send = guarded(({ target }) => onsubmit(Object.fromEntries(new FormData(target))));
  const submit = (event) => {
    event.preventDefault();
    send(event);
  };
  return h("form.stack", { onsubmit: submit }, children);
}

export function submit(label) {
  const onclick = (event) => isSecondClick(event) && event.preventDefault();
  return h("button.button.primary", { onclick }, label);
}
