// The dates, places and people that the server found in the text, as chips that can be undone.

import { go } from "../router.js";
import { button, guarded, iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { address, withOption } from "./model.js";

export function readingChips(query, readings = []) {
  if (!readings.length) return null;
  const set = (name, value) => go(address(withOption(query, name, value)));
  const chip = ({ kind, words, meaning, filters }) => {
    const label = filters ? `${capital(kind)}: ${meaning}` : `Also the ${kind}: ${meaning}`;
    const undo = () => set("literal", [query.options.literal, words].filter(Boolean).join(","));
    return h(
      "li.chip.filter",
      {},
      h("span", { title: `Read from “${words}”` }, h("span.clipped", {}, label)),
      iconButton("close", `Don’t read “${words}” as a ${kind}`, guarded(undo)),
    );
  };
  return h(
    "div.row.readings",
    {},
    h("ul.chips", { "aria-label": "How the text was read" }, readings.map(chip)),
    button("Description only", () => set("description_only", "yes"), { class: "quiet" }),
  );
}
