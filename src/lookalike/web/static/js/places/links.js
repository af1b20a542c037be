// Addresses of the Places page, and the links that lead to them.

import { ask } from "../api.js";
import { address } from "../query/model.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const VIEWS = [
  ["World map", "map", "#/places"],
  ["Places", "pin", "#/places?view=places"],
  ["People", "person", "#/places?view=people"],
];

export function worldAddress(query, pin) {
  const plain = address({ ...query, page: "places", sort: null });
  return pin ? `${plain}${plain.includes("?") ? "&" : "?"}${new URLSearchParams({ pin })}` : plain;
}

export function tabs(current) {
  const tab = ([label, symbol, href]) => {
    const attributes = { href, "aria-current": label === current ? "page" : null };
    return h("a.button.quiet", attributes, icon(symbol), label);
  };
  return h("div.row.views", { role: "group", "aria-label": "Views" }, VIEWS.map(tab));
}

/** A link that appears if some good hit has a position. With no search, the filters decide. */
export function worldMapLink(query, hits) {
  const attributes = { href: worldAddress(query), hidden: true };
  const link = h("a.button.quiet", attributes, icon("pin"), h("span", {}, "Show on the world map"));
  const files = hits.filter((hit) => hit.good).map((hit) => hit.file);
  ask("world", query.parts.length ? { files } : { filters: query.filters }).then(
    ({ total }) => (link.hidden = !total),
    () => {}, // the search itself tells of a failure
  );
  return link;
}
