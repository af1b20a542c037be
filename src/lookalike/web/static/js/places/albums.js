// People and places as lists, each with a picture and a count, which lead to their filters.

import { isBusy } from "../activity.js";
import * as api from "../api.js";
import { thumbnail } from "../grid/tile.js";
import { address, blank } from "../query/model.js";
import { linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notices.js";
import { nothingFound } from "../pages/empty.js";
import { tabs } from "./links.js";

const MANY = 12; // albums, beyond which there is a field to find one
const NO_PEOPLE =
  "Lookalike doesn’t recognise faces. It lists the names that other programs wrote into your " +
  "files or their sidecars, and it found none.";
const NO_PLACES = "No file has the name of a place written in it, or a position on land.";

const placesAddress = (within) =>
  `#/places?${new URLSearchParams([["view", "places"], ...within.map((name) => ["in", name])])}`;

export async function showPeople(root, signal) {
  const people = await api.get("people", signal);
  if (!people.length) return showNone(root, "People", ["person", "No people", NO_PEOPLE], signal);
  show(root, "People", h("h1", {}, count(people.length, "person", "people")), people, []);
}

export async function showPlaces(root, within, signal) {
  const params = new URLSearchParams(within.map((name) => ["within", name]));
  const places = await api.get(`places?${params}`, signal);
  if (places.length) return show(root, "Places", trail(within, places.length), places, within);
  const all = linkButton("All places", placesAddress([]));
  const reason = within.length
    ? ["No places", `No file names a place in ${within.at(-1)}.`, all]
    : ["No places", NO_PLACES];
  return showNone(root, "Places", ["pin", ...reason], signal);
}

/** Says why a view is empty, unless the whole library is. */
export async function showNone(root, view, [symbol, title, text, ...actions], signal) {
  const status = await api.status(signal);
  if (!status.files) return nothingFound(root, blank(), signal);
  const whole = isBusy(status) ? `${text} Your files are still being read.` : text;
  fill(root, h("div.summary", {}, tabs(view)), notice(symbol, title, whole, actions));
}

function trail(within, total) {
  const step = (name, depth) => [
    h("a", { href: placesAddress(within.slice(0, depth)) }, name),
    icon("right"),
  ];
  const wider = ["All places", ...within].slice(0, -1).map(step);
  return h("div.row.trail", {}, wider, h("h1", {}, within.at(-1) ?? count(total, "place")));
}

function show(root, view, title, albums, within) {
  const cards = albums.map((each) => card(each, within));
  const none = h("p.hint", { hidden: true, role: "status" }, "No name here has those letters.");
  const oninput = ({ target }) => {
    const wanted = folded(target.value.trim());
    albums.forEach(({ name }, n) => (cards[n].hidden = !folded(name).includes(wanted)));
    none.hidden = cards.some(({ hidden }) => !hidden);
  };
  const label = "Find a name";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  const finder = albums.length > MANY && h("div.field.finder.end", {}, input);
  const summary = h("div.summary", {}, tabs(view), title, finder);
  fill(root, summary, h("ul.covers", {}, cards), none);
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function card({ name, count: files, hit, filters, has_parts: hasParts }, within) {
  const inside = { href: placesAddress([...within, name]), "aria-label": `Places in ${name}` };
  return h(
    "li",
    {},
    h(
      "a.cover",
      { href: address({ ...blank(), filters }), title: name },
      thumbnail(hit),
      h("b.clipped", {}, name),
      h("span.figure", {}, count(files, "file")),
    ),
    hasParts && h("a.inside", inside, "Places", icon("right")),
  );
}
