// Narrowing a search to some of the files.

import * as api from "../api.js";
import { FILTERS } from "../declarations.js";
import { button, form, popover, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { optionField } from "./fields.js";

export async function filterPanel(anchor, editor) {
  const held = await api.options();
  const { filters } = editor.get();
  const fields = Object.entries(FILTERS).map(([name, declaration]) =>
    optionField(name, declaration, filters[name], { held, unset: "Any" }),
  );
  popover(anchor, "Filters", (close) => {
    const apply = (chosen) => {
      close();
      editor.set({ ...editor.get(), filters: chosen });
    };
    return form(
      apply,
      h("h2", {}, "Filters"),
      h("div.fields", {}, fields),
      h(
        "div.row",
        {},
        button("Clear", () => apply({}), { class: "quiet end" }),
        submit("Apply"),
      ),
    );
  });
}
