// Keeping a choice of hits under a name: as a tag, or as a concept that finds more.

import * as api from "../api.js";
import { field, form, modal, submit } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { toast, told } from "../ui/notices.js";

/** `save(name)` gives the words that confirm it. */
function ask(title, text, save) {
  const input = h("input", { name: "name", required: true, autofocus: true, autocomplete: "off" });
  const content = (close) =>
    form(
      told(async ({ name }) => {
        const done = await save(name.trim());
        close();
        toast(done);
      }),
      h("p.hint", {}, text),
      field("Name", input),
      h("div.end", {}, submit("Save")),
    );
  return modal(title, content, { class: "small" });
}

export function askForTag(hits) {
  const files = count(new Set(api.filesOf(hits).map(({ file }) => file)).size, "file");
  const text = "Tags are kept in the library. Your files are not changed.";
  return ask(`Tag ${files}`, text, async (name) => {
    await api.tag(hits, name);
    return `Tagged ${files} with “${name}”.`;
  });
}

export function askForConcept({ like, unlike }) {
  const text = "A concept learns from your marks, and finds such pictures among later files too.";
  ask("Save as a concept", text, async (name) => {
    const { members } = await api.learn({ name, like, unlike });
    return `“${name}” has ${count(members, "member")}. Find it under Filters.`;
  });
}
