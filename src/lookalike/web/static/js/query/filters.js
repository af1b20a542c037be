// Narrowing a search to some of the files.

import * as api from "../api.js";
import { FILTERS } from "../declarations.js";
import { button, form, popover, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { optionField } from "./fields.js";
import { folderTree } from "./folders.js";

export async function filterPanel(anchor, editor) {
  const held = await api.options();
  const { filters } = editor.get();
  const control = async ([name, declaration]) => {
    const field = optionField(name, declaration, filters[name], { held, unset: "Any" });
    if (declaration.suggests !== "folders") return field;
    return h("div.whole", {}, field, await folderTree(field.querySelector("input")));
  };
  const isPicked = ([, { suggests }]) => ["folders", "dates"].includes(suggests);
  const ordered = Object.entries(FILTERS).toSorted((a, b) => isPicked(b) - isPicked(a));
  const fields = await Promise.all(ordered.map(control));
  popover(anchor, "Filters", (close) => {
    const apply = (chosen) => {
      close();
      editor.set({ ...editor.get(), filters: chosen });
    };
    return form(
      apply,
      // With the focus in a field, a phone's keyboard would cover the tree.
      h("h2", { tabindex: -1, autofocus: true }, "Filters"),
      h("div.fields", {}, fields),
      h(
        "footer.row",
        {},
        button("Clear", () => apply({}), { class: "quiet end" }),
        submit("Apply"),
      ),
    );
  });
}
