// The routes for maps and sorting.

import { ask, ref } from "../api.js";
import { keyOf } from "../query/model.js";

const refs = (hits) => hits?.map(ref);

export const makeMap = (body, signal) => ask("maps", { ...body, hits: refs(body.hits) }, signal);

export const cells = ({ id }, level, box, signal) =>
  ask(`maps/${id}/cells`, { level, box }, signal);

export async function sortBySimilarity(hits, signal) {
  const order = await ask("sort", { hits: refs(hits) }, signal);
  const places = new Map(order.map((hit, place) => [keyOf(hit), place]));
  const placeOf = (hit) => places.get(keyOf(hit)) ?? order.length;
  return hits.toSorted((a, b) => placeOf(a) - placeOf(b));
}
