// The weights of features and the rule that joins them, for those who want a say.

import * as api from "../api.js";
import { button, field, popover, select, slider } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { featureName } from "../ui/names.js";

const RANGE = { min: 0, max: 3, step: 0.05 };

export async function tuningPanel(anchor, editor) {
  const { features, fusions } = await api.options();
  const change = (changes) => editor.set({ ...editor.get(), ...changes });

  function control({ name, summary, weight }) {
    const weigh = (value) => change({ weights: { ...editor.get().weights, [name]: value } });
    const chosen = editor.get().weights[name];
    const range = { ...RANGE, caption: chosen === undefined && "Auto" };
    const title = `${name}: ${summary}`;
    return h("div", { title }, slider(featureName(name), chosen ?? weight, range, weigh));
  }

  const rules = [["", "Automatic"], ...fusions.map((rule) => [rule, capital(rule)])];
  const onchange = ({ target }) => change({ fusion: target.value });
  popover(anchor, "Ranking", (close) => {
    const reset = () => {
      close();
      change({ weights: {}, fusion: null });
    };
    return h(
      "div.stack",
      {},
      h("h2", {}, "Ranking"),
      h("p.hint", {}, "How much each feature counts. Left alone, the mix suits the search."),
      features.map(control),
      field("Fusion rule", select(rules, editor.get().fusion, { onchange })),
      h("div.row", {}, button("Reset", reset, { class: "quiet end" }), button("Done", close)),
    );
  });
}
