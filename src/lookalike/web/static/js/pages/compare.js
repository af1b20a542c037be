// Two files side by side. A click enlarges the same spot of both.

import * as api from "../api.js";
import { button, modal } from "../ui/controls.js";
import { h, pointIn, styled } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { facts, sizeOf } from "../viewer/details.js";

export function compare(keeper, other) {
  const zoom = () => (zoomer.ariaPressed = pair.classList.toggle("zoomed"));
  const follow = (event) => {
    const [x, y] = pointIn(event.currentTarget, event);
    styled(pair, { "--spot": `${x * 100}% ${y * 100}%` });
  };
  const side = (hit) =>
    h(
      "figure",
      {},
      h(
        "div.loupe",
        { onclick: zoom, onpointermove: follow },
        h("img", { src: api.pictureOf(hit, 2560), alt: hit.name }),
      ),
      facts([
        [hit === keeper ? "Keep" : "Copy", hit.path],
        ["Size", sizeOf(hit)],
        ["Taken", hit.taken && moment(hit.taken)],
        ["Differs", hit.differences.join(", ")],
      ]),
    );
  const pair = h("div.side-by-side", {}, side(keeper), side(other));
  const zoomer = button("Enlarge both", zoom, { symbol: "search", "aria-pressed": false });
  modal("Side by side", () => [h("div.row", {}, zoomer), pair], { class: "wide" });
}
