// Choosing the colours that a picture should have.

import { button, popover } from "../ui/controls.js";
import { h, styled } from "../ui/dom.js";
import { adding, part, removing } from "./model.js";

const SWATCHES = {
  Red: "#d62f2f",
  Orange: "#f08a24",
  Yellow: "#f5d033",
  Green: "#4c9a3f",
  Teal: "#1f9e9a",
  Blue: "#2b6fd6",
  Purple: "#7d4bb5",
  Pink: "#f08fb4",
  Brown: "#7a5230",
  Sand: "#dcc49a",
  "Sky blue": "#9cc9ee",
  White: "#fafafa",
  Grey: "#8c8c8c",
  Black: "#141414",
};

export function colorPanel(anchor, editor) {
  const current = () => editor.get().parts.find(({ type }) => type === "color");
  const chosen = () => current()?.value.split(",") ?? [];

  function toggle(color) {
    const others = chosen().filter((each) => each !== color);
    const value = (chosen().includes(color) ? others : [...others, color]).join();
    const changed = { ...part("color"), ...current(), value };
    editor.set(value ? adding(editor.get(), changed) : removing(editor.get(), current()));
  }

  function swatch([name, color]) {
    const element = h("button", {
      type: "button",
      title: name,
      "aria-label": name,
      "aria-pressed": chosen().includes(color),
      onclick() {
        toggle(color);
        element.ariaPressed = chosen().includes(color);
      },
    });
    return styled(element, { background: color });
  }

  const other = h("input", {
    type: "color",
    value: "#1e90ff",
    onchange: () => toggle(other.value),
  });
  popover(anchor, "Colours", (close) =>
    h(
      "div.stack",
      {},
      h("h2", {}, "Colours"),
      h("div.swatches", {}, Object.entries(SWATCHES).map(swatch)),
      h(
        "div.row",
        {},
        h("label.row", {}, other, "Another"),
        button("Done", close, { class: "end" }),
      ),
    ),
  );
}
