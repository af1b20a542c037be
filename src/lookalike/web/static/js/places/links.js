// Addresses of the Places page, and the links that lead to them.

import { ask } from "../api.js";
import { address } from "../query/model.js";
import { linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";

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
    const attributes = { "aria-current": label === current ? "page" : null };
    return linkButton(label, href, { symbol, class: "quiet", ...attributes });
  };
  return h("div.row.views", { role: "group", "aria-label": "Views" }, VIEWS.map(tab));
}

const offers = new WeakMap(); // by query, as a summary is made again for each page of hits

/** A link that appears if some good hit has a position. With no search, the filters decide. */
export function worldMapLink(query, hits = []) {
  const { parts, filters } = query;
  if (!parts.length && !Object.keys(filters).length) return null;
  if (!offers.has(query)) {
    const attributes = { symbol: "pin", class: "quiet layout", hidden: true };
    const link = linkButton("Show on the world map", worldAddress(query), attributes);
    offers.set(query, { link });
  }
  const offer = offers.get(query);
  const files = hits.filter((hit) => hit.good).map((hit) => hit.file);
  if (offer.link.hidden && offer.asked !== files.length) {
    offer.asked = files.length;
    ask("world", parts.length ? { files } : { filters }).then(
      ({ total }) => (offer.link.hidden &&= !total),
      () => {}, // the search itself tells of a failure
    );
  }
  return offer.link;
}
