// Keeping a choice of hits under a name: as a tag, or as a concept that finds more.

import * as api from "../api.js";
import { button, field, form, modal, submit } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { toast, told } from "../ui/notices.js";

export const nameInput = (more) =>
  h("input", { name: "name", required: true, autofocus: true, autocomplete: "off", ...more });

export function askForTag(hits) {
  const files = api.filesOf(hits);
  const counted = count(new Set(files.map(({ file }) => file)).size, "file");
  return tagDialog(`Tag ${counted}`, { hits: files.map(api.ref) });
}

/** `selection` is as the server takes it. */
export const askForTagOfAll = (selection) => tagDialog("Tag all that is selected", selection);

function tagDialog(title, selection) {
  const [input, known] = [nameInput({ list: "known-tags" }), h("datalist", { id: "known-tags" })];
  const suggest = ({ tags }) => fill(known, Object.keys(tags).map((value) => h("option", { value })));
  api.options().then(suggest, () => {}); // a name can be typed without them

  const content = (close) => {
    const change = told(async (way) => {
      if (!input.reportValidity()) return;
      const name = input.value.trim();
      const answer = await api.post("tags", { ...selection, [way]: [name] });
      const files = count(Number(answer.headers.get("Files-Changed")), "file");
      close();
      toast(way === "add" ? `Tagged ${files} with “${name}”.` : `Removed “${name}” from ${files}.`);
    });
    return form(
      () => change("add"),
      h("p.hint", {}, "Tags are kept in the library. Your files are not changed."),
      field("Name", input),
      known,
      h("div.row.end", {}, button("Remove it", () => change("remove")), submit("Save")),
    );
  };
  return modal(title, content, { class: "small" });
}

export function askForConcept({ like, unlike }) {
  const text = "A concept learns from your marks, and finds such pictures among later files too.";
  const question = h("div.stack", { role: "alert", hidden: true });
  const input = nameInput({ oninput: () => (question.hidden = true) });

  const content = (close) => {
    const learn = told(async (name) => {
      const { members } = await api.learn({ name, like, unlike });
      close();
      toast(`“${name}” has ${count(members, "member")}. Find it under Filters.`);
    });
    const save = told(async () => {
      const name = input.value.trim();
      const { length } = await api.examples(name);
      if (!length) return learn(name);
      const taken = `There is a concept “${name}” already, with ${count(length, "example")}.`;
      const merge = button("Add to it", () => learn(name));
      fill(question, h("p", {}, `${taken} Add these to it, or type another name.`), h("div", {}, merge));
      question.hidden = false;
    });
    const end = h("div.end", {}, submit("Save"));
    return form(save, h("p.hint", {}, text), field("Name", input), question, end);
  };
  modal("Save as a concept", content, { class: "small" });
}
