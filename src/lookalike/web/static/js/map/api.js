// The routes for maps and sorting.

import { keyOf } from "../query/model.js";
import { token } from "../token.js";

async function ask(path, body, signal) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await fetch(`api/${path}`, options);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.message), { code: answer.code });
  return answer;
}

const refs = (hits) => hits?.map(({ file, item }) => ({ file, item }));

export const makeMap = (body, signal) => ask("maps", { ...body, hits: refs(body.hits) }, signal);

export const cells = ({ id }, level, box, signal) =>
  ask(`maps/${id}/cells`, { level, box }, signal);

export async function sortBySimilarity(hits, signal) {
  const order = await ask("sort", { hits: refs(hits) }, signal);
  const places = new Map(order.map((hit, place) => [keyOf(hit), place]));
  const placeOf = (hit) => places.get(keyOf(hit)) ?? order.length;
  return hits.toSorted((a, b) => placeOf(a) - placeOf(b));
}
