// A query, and how it is written in the address and sent to the server.
//
// `parts` are the chips. Each has a `type`, a `value` and a `weight`, which is below 0 for "not".
// An example's value is "file.item" or an upload's id, and it may have a `box`, `at` or `page`.

import { FILTERS, OPTIONS } from "../declarations.js";

const TYPES = ["text", "like", "upload", "sketch", "color", "words"];
const SINGLE = ["sketch", "color", "words"];
// These options have controls of their own. Every other gets a plain field.
const SPECIAL = ["box", "at", "color", "words", "weights"];
const plain = Object.keys(OPTIONS).filter((name) => !SPECIAL.includes(name));
export const EXAMPLE_OPTIONS = plain.filter((name) => OPTIONS[name].of_example);
export const RANKING_OPTIONS = plain.filter((name) => !OPTIONS[name].of_example);
const OF_EXAMPLE = ["box", "at", ...EXAMPLE_OPTIONS];

export const blank = () => ({
  parts: [],
  filters: {},
  weights: {},
  options: {}, // of RANKING_OPTIONS, as text
  locate: false,
  page: "search", // or "map"
  by: null, // the feature of a map
  sort: null, // or "similarity"
  listing: null, // names the server's list of hits, while that is paged through
});

export const part = (type, value, more) => ({ type, value, weight: 1, ...more });

export const keyOf = ({ file, item }) => `${file}.${item}`;

export const isExample = ({ type }) => type === "like" || type === "upload";

export const hasOneExample = ({ parts }) =>
  parts.length === 1 && isExample(parts[0]) && parts[0].weight > 0;

export const same = (a, b) => a.type === b.type && a.value === b.value;

const ofExample = (part) => Object.fromEntries(OF_EXAMPLE.map((name) => [name, part?.[name]]));

export function refOf({ type, value }) {
  const [file, item] = value.split(".").map(Number);
  return type === "like" ? { file, item } : { upload: value };
}

/** `weight` and the options of an example describe the part before them. */
export function read(params, page = "search") {
  const query = { ...blank(), page };
  for (const [name, value] of params) {
    const last = query.parts.at(-1) ?? {};
    if (TYPES.includes(name)) query.parts.push(part(name, value));
    else if (name === "weight" || name === "at") last[name] = Number(value);
    else if (name === "box") last.box = value.split(",").map(Number);
    else if (EXAMPLE_OPTIONS.includes(name)) last[name] = value;
    else if (RANKING_OPTIONS.includes(name)) query.options[name] = value;
    else if (Object.hasOwn(FILTERS, name)) query.filters[name] = value;
    else if (name.startsWith("w.")) query.weights[name.slice(2)] = Number(value);
    else if (["by", "sort"].includes(name)) query[name] = value;
    else if (name === "locate") query.locate = true;
  }
  query.locate &&= hasOneExample(query);
  return query;
}

/** `extra` parameters are no part of the query, so the next search leaves them behind. */
export function address(query, extra = {}) {
  const { parts, filters, weights, options, locate, page = "search", by, sort } = query;
  const pairs = [
    ...parts.flatMap(({ type, value, weight, ...more }) => [
      [type, value],
      ["weight", weight === 1 ? null : weight],
      ...Object.entries(ofExample(more)),
    ]),
    ...Object.entries(filters),
    ...Object.entries(weights).map(([name, weight]) => [`w.${name}`, weight]),
    ...Object.entries(options),
    ["locate", locate ? 1 : null],
    page === "map" ? ["by", by] : ["sort", sort],
    ...Object.entries(extra),
  ];
  const params = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return params.size ? `#/${page}?${params}` : `#/${page}`;
}

/** With a part added, or put in the place of one that it can't stand beside. */
export function adding(query, added) {
  const single = SINGLE.includes(added.type);
  const at = query.parts.findIndex((p) => (single ? p.type === added.type : same(p, added)));
  return { ...query, parts: at < 0 ? [...query.parts, added] : query.parts.with(at, added) };
}

export function removing(query, removed) {
  const parts = query.parts.filter((each) => !same(each, removed));
  return { ...query, parts, locate: query.locate && parts.length > 0 };
}

export const withOption = (query, name, value) => ({
  ...query,
  options: { ...query.options, [name]: value },
});

/** A new search by one part, among the same files. */
export const anew = (query, only) => ({
  ...withOption(query, "literal", null),
  parts: [only],
  locate: false,
  page: "search",
  sort: null,
});

export function examples({ parts }) {
  const given = parts.filter(isExample);
  const ref = (each) => ({ ...refOf(each), weight: Math.abs(each.weight) });
  const liked = given.filter(({ weight }) => weight > 0);
  // Only the first example may be narrowed.
  const first = liked.find((each) => OF_EXAMPLE.some((name) => each[name] != null));
  return {
    like: liked.toSorted((a, b) => (b === first) - (a === first)).map(ref),
    unlike: given.filter(({ weight }) => weight < 0).map(ref),
    ...ofExample(first),
  };
}

export function searchBody(query) {
  const { parts, filters, options } = query;
  const [sketch, color, words] = SINGLE.map((type) => parts.find((each) => each.type === type));
  const weights = { ...query.weights };
  if (sketch && sketch.weight !== 1) weights.sketch = sketch.weight;
  if (color && color.weight !== 1) weights.palette = color.weight;
  return {
    text: parts.filter((p) => p.type === "text").map((p) => ({ text: p.value, weight: p.weight })),
    ...examples(query),
    sketch: sketch?.value,
    color: color?.value,
    words: words?.value,
    weights,
    ...options,
    filters,
    listing: query.listing,
  };
}

export const located = ({ parts: [only] }) => ({ example: refOf(only), ...ofExample(only) });
