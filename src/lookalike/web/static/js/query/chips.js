// Each part of the query as a chip that can be weighted, negated or removed.

import * as api from "../api.js";
import { button, iconButton, popover, slider } from "../ui/controls.js";
import { h, styled } from "../ui/dom.js";
import { baseName, clock } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { outline } from "../ui/outline.js";
import { FILTER_LABELS } from "./filters.js";
import { adding, isExample, refOf, removing } from "./model.js";

const LABELS = {
  text: ({ value }) => value,
  words: ({ value }) => value,
  color: ({ value }) => (value.includes(",") ? "Colours" : "Colour"),
  sketch: () => "Sketch",
  like: ({ box, at }) => (box ? "This part" : at == null ? "Like this" : `Frame at ${clock(at)}`),
};
LABELS.upload = LABELS.like;

export function chips(editor) {
  const query = editor.get();
  const filters = Object.entries(query.filters).filter(([, value]) => value);
  return [
    query.parts.map((each) => partChip(each, editor)),
    filters.map(([name, value]) => {
      const label = `${FILTER_LABELS[name]}: ${name === "folder" ? baseName(value) : value}`;
      const remove = () => editor.set({ ...query, filters: { ...query.filters, [name]: null } });
      const face = h("span", { title: value }, h("span.clipped", {}, label));
      return h("li.chip.filter", {}, face, iconButton("close", `Remove ${label}`, remove));
    }),
  ];
}

function partChip(part, editor) {
  const label = LABELS[part.type](part);
  const [not, strength] = [part.weight < 0, Math.abs(part.weight)];
  const face = h(
    "button",
    { type: "button", "aria-haspopup": "dialog", onclick: () => partPanel(face, part, editor) },
    emblem(part),
    not && h("b", {}, "not "),
    h("span.clipped", {}, not && isExample(part) ? label.toLowerCase() : label),
    strength !== 1 && h("span.figure", {}, ` ×${strength}`),
  );
  const remove = () => editor.set(removing(editor.get(), part));
  return h("li.chip", { class: not && "not" }, face, iconButton("close", `Remove ${label}`, remove));
}

function emblem(part) {
  if (part.type === "text") return null;
  if (part.type === "words") return icon("words");
  const dot = (color) => styled(h("i"), { "background-color": color });
  if (part.type === "color") return h("span.dots", {}, part.value.split(",").map(dot));
  const image = h("img", { alt: "" });
  api.describe(refOf(part)).then(
    ({ media }) => (image.src = media.thumbnail),
    () => image.replaceWith(icon("alert")),
  );
  return image;
}

function preview(part) {
  const element = h("div.preview");
  api.describe(refOf(part)).then(
    (shown) => {
      const image = h("img", { src: api.pictureOf(shown, 600, part.at), alt: shown.name ?? "" });
      element.append(image, outline({ width: shown.width, height: shown.height, box: part.box }) ?? "");
    },
    (error) => element.append(error.message),
  );
  return element;
}

function partPanel(anchor, part, editor) {
  let { weight } = part;
  const change = (next) => {
    weight = next;
    editor.set({ ...adding(editor.get(), { ...part, weight }), locate: false });
  };
  const range = { min: 0.25, max: 3, step: 0.25 };
  const not = h("input", { type: "checkbox", checked: weight < 0, onchange: () => change(-weight) });
  const index = editor.get().parts.indexOf(part);
  const panel = popover(anchor, LABELS[part.type](part), (close) =>
    h(
      "div.stack",
      {},
      (isExample(part) || part.type === "sketch") && preview(part),
      part.type === "words"
        ? h("p.hint", {}, "These words must be in a file’s name, caption, tags or subtitles.")
        : [
            slider("Weight", Math.abs(weight), range, (size) => change(size * Math.sign(weight))),
            h("label.row", {}, not, "Not this: push it down the results"),
          ],
      button("Done", close, { class: "end" }),
    ),
  );
  // The chip that opened the panel is made again with each change.
  panel.addEventListener("close", () => {
    document.querySelectorAll(".chip")[index]?.querySelector("button").focus();
  });
}
