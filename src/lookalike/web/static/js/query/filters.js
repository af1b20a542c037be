// Narrowing a search to some of the files.

import * as api from "../api.js";
import { button, field, form, popover, select, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { kindOf } from "../ui/names.js";

export const FILTER_LABELS = {
  folder: "Folder",
  kind: "Kind",
  after: "From",
  before: "Before",
  tag: "Tag",
  concept: "Concept",
  where: "Condition",
};

/** A name as it is written among AND, OR and NOT. */
export function quoted(name) {
  if (/^(?!(and|or|not)$)[\p{L}\p{N}]+$/iu.test(name)) return name;
  return name.includes('"') ? `'${name}'` : `"${name}"`;
}

export async function filterPanel(anchor, editor) {
  const { folders, kinds, tags, concepts } = await api.options();
  const { filters } = editor.get();

  function text(name, placeholder, suggestions = []) {
    const list = `${name}-suggestions`;
    const attributes = { name, placeholder, value: filters[name], autocomplete: "off" };
    return field(FILTER_LABELS[name], [
      h("input", { ...attributes, list: suggestions.length > 0 && list }),
      h(
        "datalist",
        { id: list },
        suggestions.map((value) => h("option", { value })),
      ),
    ]);
  }

  popover(anchor, "Filters", (close) => {
    const apply = (chosen) => {
      close();
      editor.set({ ...editor.get(), filters: chosen });
    };
    const listed = [...new Set([...kinds, filters.kind])].filter(Boolean);
    const choices = [["", "Any"], ...listed.map((kind) => [kind, kindOf({ kind }).label])];
    return form(
      apply,
      h("h2", {}, "Filters"),
      text("folder", "Any", folders),
      field(FILTER_LABELS.kind, select(choices, filters.kind, { name: "kind" })),
      h("div.row", {}, text("after", "2021-06"), text("before", "2022")),
      h(
        "div.row",
        {},
        text("tag", "Any", Object.keys(tags).map(quoted)),
        text(
          "concept",
          "Any",
          concepts.map(({ name }) => quoted(name)),
        ),
      ),
      text("where", "iso > 800"),
      h(
        "div.row",
        {},
        button("Clear", () => apply({}), { class: "quiet end" }),
        submit("Apply"),
      ),
    );
  });
}
