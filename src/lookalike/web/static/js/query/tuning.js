// The weights of features and the other options of ranking, for those who want a say.

import * as api from "../api.js";
import { OPTIONS } from "../declarations.js";
import { button, popover, slider } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { featureName } from "../ui/names.js";
import { optionField } from "./fields.js";
import { RANKING_OPTIONS } from "./model.js";

const RANGE = { min: 0, max: 3, step: 0.05 };

export async function tuningPanel(anchor, editor) {
  const held = await api.options();
  const change = (changes) => editor.set({ ...editor.get(), ...changes });

  function control({ name, summary, weight }) {
    const weigh = (value) => change({ weights: { ...editor.get().weights, [name]: value } });
    const chosen = editor.get().weights[name];
    const range = { ...RANGE, caption: chosen === undefined && "Auto" };
    const title = `${name}: ${summary}`;
    return h("div", { title }, slider(featureName(name), chosen ?? weight, range, weigh));
  }

  const onchange = ({ target: { name, value } }) =>
    change({ options: { ...editor.get().options, [name]: value } });
  const fields = RANKING_OPTIONS.map((name) =>
    optionField(name, OPTIONS[name], editor.get().options[name], {
      held,
      unset: "Automatic",
      onchange,
    }),
  );
  popover(anchor, "Ranking", (close) => {
    const reset = () => {
      close();
      change({ weights: {}, options: {} });
    };
    return h(
      "div.stack",
      {},
      h("h2", {}, "Ranking"),
      h("p.hint", {}, "How much each feature counts. Left alone, the mix suits the search."),
      held.features.map(control),
      h("div.fields", {}, fields),
      h("div.row", {}, button("Reset", reset, { class: "quiet end" }), button("Done", close)),
    );
  });
}
