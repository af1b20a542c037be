// The text field, which offers the things that typed words can mean.

import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { adding, anew, part } from "./model.js";

const TOUCH = matchMedia("(pointer: coarse)");

function meanings(query, text) {
  const [phrase, quoted] = [part("text", text), `“${text}”`];
  const fresh = ["search", `Search for ${quoted}`, anew(query, phrase)];
  const add = ["plus", `Add ${quoted} to this search`, adding(query, phrase)];
  const not = ["minus", `Not ${quoted}`, adding(query, { ...phrase, weight: -1 })];
  const named = `Find ${quoted} only in names, captions and subtitles`;
  const words = ["words", named, adding(query, part("words", text))];
  if (!query.parts.length) return [fresh, words];
  // A second phrase is usually a new search, but a first one describes what is already there.
  const again = query.locate || query.parts.some(({ type }) => type === "text" || type === "words");
  return again ? [fresh, add, not, words] : [add, fresh, not, words];
}

export function textField(editor) {
  let [choices, active] = [[], 0];
  const list = h("ul.suggestions", {
    id: "meanings",
    role: "listbox",
    "aria-label": "Ways to search",
    hidden: true,
  });
  const input = h("input", {
    role: "combobox",
    "aria-label": "Search",
    "aria-controls": list.id,
    "aria-expanded": false,
    autocomplete: "off",
    enterkeyhint: "search",
    autofocus: !TOUCH.matches,
    oninput: () => offer(input.value),
    onfocus: () => offer(input.value),
    onblur: () => offer(""),
    onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.isComposing) return;
      if (step && choices.length) highlight((active + step + choices.length) % choices.length);
      else if (step > 0) document.querySelector("main .open[tabindex='0']")?.focus();
      else if (event.key === "Enter" && choices.length) choose(active);
      else if (event.key === "Escape") offer((input.value = ""));
      else return;
      event.preventDefault();
    },
  });

  function offer(text) {
    choices = text.trim() ? meanings(editor.get(), text.trim()) : [];
    list.hidden = !choices.length;
    input.ariaExpanded = !list.hidden;
    highlight(0);
  }

  function highlight(index) {
    active = index;
    input.setAttribute("aria-activedescendant", choices.length ? `meaning-${active}` : "");
    fill(list, choices.map(option));
  }

  function option([symbol, label], index) {
    const attributes = {
      id: `meaning-${index}`,
      role: "option",
      "aria-selected": index === active,
      onmousedown: (event) => event.preventDefault(), // which would take the focus away
      onclick: () => choose(index),
    };
    const key = index === active && h("span.hint", { "aria-hidden": true }, "Enter");
    return h("li", attributes, icon(symbol), h("span.clipped", {}, label), key);
  }

  function choose(index) {
    editor.set(choices[index][2]);
    offer((input.value = ""));
    if (TOUCH.matches) input.blur(); // puts the keyboard away
  }

  return { input, list };
}
