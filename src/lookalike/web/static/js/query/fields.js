// A control for any filter or search option, made from its declaration.

import { field, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { kindOf } from "../ui/names.js";

/** A name as it is written among AND, OR and NOT. */
export function quoted(name) {
  if (/^(?!(and|or|not)$)[\p{L}\p{N}]+$/iu.test(name)) return name;
  return name.includes('"') ? `'${name}'` : `"${name}"`;
}

// Each is given what the library holds, as `api.options()` lists it.
const SUGGESTIONS = {
  kinds: ({ kinds }) => kinds,
  features: ({ features }) => features.map(({ name }) => name),
  tags: ({ tags }) => Object.keys(tags).map(quoted),
  concepts: ({ concepts }) => concepts.map(({ name }) => quoted(name)),
};

/** A menu where one of a few values is chosen, else a text field. `unset` names the empty choice. */
export function optionField(name, declaration, value, { held, unset, onchange }) {
  const { label, help, example, choices, suggests, repeatable } = declaration;
  const offered = SUGGESTIONS[suggests]?.(held) ?? choices;
  const attributes = { name, title: help, onchange };
  if (suggests === "dates") return dateField(label, { ...attributes, value, placeholder: example });
  if (choices.length && !repeatable) {
    const caption = suggests === "kinds" ? (kind) => kindOf({ kind }).label : capital;
    const listed = [...new Set([...offered, value])].filter(Boolean);
    const pairs = [["", unset], ...listed.map((choice) => [choice, caption(choice)])];
    return field(label, select(pairs, value, attributes));
  }
  const list = offered.length > 0 && `${name}-suggestions`;
  const placeholder = suggests ? unset : example;
  const suggestions = offered.map((each) => h("option", { value: each }));
  return field(label, [
    h("input", { ...attributes, placeholder, value, list, autocomplete: "off" }),
    list && h("datalist", { id: list }, suggestions),
  ]);
}

/** A text field, as a year or a month is a date too, with the browser's calendar beside it. */
function dateField(label, attributes) {
  const input = h("input", { ...attributes, autocomplete: "off" });
  // It lies unseen over the icon, since Safari on a phone opens a calendar only for a real tap.
  const calendar = h("input", {
    type: "date",
    title: "Pick a day",
    tabindex: -1,
    onclick() {
      calendar.value = `${input.value.trim()}-01-01`.slice(0, 10);
      calendar.showPicker();
    },
    onchange: () => (input.value = calendar.value),
  });
  return h("div.date", {}, field(label, input), icon("calendar"), calendar);
}
