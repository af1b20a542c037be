// Results of the query in the address or, with none, the files by date.

import { may } from "../access.js";
import * as api from "../api.js";
import { Feed, LARGEST_PAGE, PAGE, fetchPage, offsetOf } from "../grid/feed.js";
import { gallery } from "../grid/gallery.js";
import { askForConcept, askForTag } from "../grid/naming.js";
import { markButtons } from "../grid/tile.js";
import { sortBySimilarity } from "../map/api.js";
import { worldMapLink } from "../places/links.js";
import * as model from "../query/model.js";
import { readingChips } from "../query/readings.js";
import { firstPage, followUpdates } from "../query/updates.js";
import { go } from "../router.js";
import { button, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, month } from "../ui/format.js";
import { isPicture } from "../ui/names.js";
import { toast, withCode } from "../ui/notices.js";
import { nothingFound, unweighable } from "./empty.js";

const FEWEST = 20; // good matches that are worth laying out by themselves
export const GOOD = "Good match";
const UNDATED = "none"; // in the address, for the month of files with no date

export const search = { name: "search", label: "Search", symbol: "search", show };

async function show({ root, params, signal, memory }) {
  const query = model.read(params);
  const feed = (memory.feed ??= await newFeed(query, params.get("month"), signal));
  const summary = h("div.summary");
  const describe = () =>
    fill(summary, query.parts.length ? ranked(query, feed) : dated(query, feed));
  feed.fetch = (offset, limit) => pageOf(feed, offset, limit, signal);
  feed.onload = describe;
  try {
    if (!feed.count) await feed.load(memory.depth);
  } catch (error) {
    if (error.code !== "library" || !Object.keys(query.weights).length) throw error;
    return unweighable(root, query, error);
  }
  if (!feed.count) {
    delete memory.feed; // so that Back asks again
    return nothingFound(root, query, signal, feed);
  }

  const marks = (hit) => markButtons(markOf(query, hit), (sign) => mark(hit, sign));
  const heading = query.sort ? null : query.parts.length ? whereGoodEnds : newMonth(feed);
  fill(root, describe());
  const grid = gallery(root, feed, { query, heading, marks, signal });
  if (memory.focus != null) grid.focus(memory.focus);
  followUpdates(root, query, feed, { onsame: showNotice, signal });

  function showNotice({ notice }) {
    if (notice === feed.notice || summary.matches(":focus-within")) return;
    feed.notice = notice;
    describe();
  }

  function mark(hit, weight) {
    const example = model.part("like", model.keyOf(hit), { weight });
    const next = weight ? model.adding(query, example) : model.removing(query, example);
    if (weight < 0 && !next.parts.some((each) => each.weight > 0 && each.type !== "words")) {
      return toast("First say what you are looking for: type it, or give a thumbs up.");
    }
    const place = query.parts.length ? { scroll: scrollY, depth: feed.count } : {};
    const focus = grid.focused === null ? null : query.parts.length && grid.focused;
    go(model.address({ ...next, locate: false }), { ...place, focus });
  }
}

/** The timeline begins at the `wanted` month, if there is one. Newer files are above it. */
async function newFeed(query, wanted, signal) {
  const own = { query, listing: String(Math.random()), furthest: -1, lifted: [] };
  if (!wanted || query.parts.length || query.sort) return Object.assign(new Feed(query), own);
  const { months, basis } = await firstPage(query, PAGE, signal);
  const start = offsetOf(months, wanted === UNDATED ? null : wanted);
  return Object.assign(new Feed(query, start), own, { basis });
}

async function pageOf(feed, offset, limit, signal) {
  const query = { ...feed.query, listing: feed.listing };
  const page = await (feed.basis
    ? fetchPage(query, offset, limit, signal)
    : openingPage(query, limit, signal));
  // The server leaves out files that have gone since, so the hits can't be counted instead.
  const next = query.parts.length ? offset + limit : page.next;
  if (offset <= feed.furthest) return { ...page, next };
  feed.furthest = offset;
  // New files push others on to the next page, which must not show them again.
  const shown = api.filesOf(feed.lifted.concat(feed.hits.slice(-LARGEST_PAGE)).filter(Boolean));
  const keys = new Set(shown.map(model.keyOf));
  return { ...page, next, hits: page.hits.filter((hit) => !keys.has(model.keyOf(hit))) };
}

async function openingPage(query, limit, signal) {
  const page = await (query.sort ? sorted(query, signal) : firstPage(query, limit, signal));
  const lifted = await likedButWeak(query, page.hits, signal);
  const others = page.hits.filter((hit) => !lifted.some((each) => holds(hit, model.keyOf(each))));
  return { ...page, lifted, hits: [...lifted, ...others], example: await onlyExample(query) };
}

const holds = (hit, key) => api.filesOf([hit]).some((file) => model.keyOf(file) === key);

/** A hit with a thumbs up is good by the user's word, so it leads if it would be below the line. */
async function likedButWeak(query, hits, signal) {
  const { parts, filters, locate, sort } = query;
  if (locate || sort) return [];
  // One that is not on this page may be further down, but may also have been filtered out.
  const narrowed = Object.keys(filters).length > 0 || parts.some(({ type }) => type === "words");
  const lift = async (part) => {
    const found = hits.find((hit) => holds(hit, part.value));
    if (found ? found.good : narrowed) return null;
    const hit = found ?? (await api.details(model.refOf(part), signal));
    return { ...hit, good: true, liked: true };
  };
  const liked = parts.filter((part) => isMark(part) && part.weight > 0);
  return (await Promise.all(liked.map(lift))).filter(Boolean);
}

const onlyExample = (query) =>
  model.hasOneExample(query) ? api.describe(model.refOf(query.parts[0])) : null;

/** The words for locating an example, if that can be done. */
function locating(example, { parts }) {
  if (example.sound || example.kind === "audio") return ["Only this very recording", "sound"];
  const isClip = example.id && example.kind === "video" && parts[0].at == null;
  return isPicture(example) && [isClip ? "Only this very clip" : "Only this very object", "box"];
}

/** The good matches, or the first page if they are few. With no search, the newest files. */
export async function bestHits(query, signal) {
  const page = await firstPage(query, LARGEST_PAGE, signal);
  const good = page.hits.filter((hit) => hit.good);
  return { ...page, hits: good.length >= FEWEST ? good : page.hits.slice(0, PAGE) };
}

async function sorted(query, signal) {
  const page = await bestHits(query, signal);
  const cut = page.more && page.hits.length === LARGEST_PAGE;
  const hits = await sortBySimilarity(page.hits, signal);
  const marked = (hit) => (hit.good ? { ...hit, badges: [GOOD, ...hit.badges] } : hit);
  return { ...page, hits: isMixed(hits) ? hits.map(marked) : hits, more: false, cut };
}

/** Whether only some hits are good, so that those need a mark once they are out of order. */
export const isMixed = (hits) => hits.some(({ good }) => good) && hits.some(({ good }) => !good);

function layouts(query) {
  const sort = () => go(model.address({ ...query, sort: query.sort ? null : "similarity" }));
  const toMap = () => go(model.address({ ...query, page: "map" }));
  const pressed = { "aria-pressed": Boolean(query.sort) };
  return [
    button("Sort by similarity", sort, { symbol: "clusters", class: "quiet layout", ...pressed }),
    button("Show as a map", toMap, { symbol: "map", class: "quiet layout" }),
  ];
}

const isMark = ({ type, box, at }) => type === "like" && !box && at == null;

function markOf({ parts }, hit) {
  const example = model.part("like", model.keyOf(hit));
  return Math.sign(parts.find((each) => isMark(each) && model.same(each, example))?.weight ?? 0);
}

function whereGoodEnds(hit, previous) {
  if (hit.good || !previous?.good) return null;
  return h("div.heading.divider", {}, h("h2", {}, "Good matches end here"));
}

const newMonth = (feed) => (hit, previous) => {
  const { taken } = hit;
  const hasDates = feed.months.some((each) => each.month);
  if (!hasDates || (previous && taken?.slice(0, 7) === previous.taken?.slice(0, 7))) return null;
  return h("div.heading", {}, h("h2", {}, taken ? month(taken) : "No date"));
};

/** The heading for a located example, which is no find of its own. */
function whereFound({ parts: [part] }, hits, example) {
  const found = hits.filter(({ good }) => good);
  const others = found.filter((hit) => !isOwnPlace(hit, part, example));
  if (found.length && !others.length) return "Not found anywhere else";
  const noun = others.every(({ kind }) => kind === "image") ? "picture" : "place";
  return `Found in ${count(others.length, others.length < found.length ? `other ${noun}` : noun)}`;
}

/** Whether a hit is the very picture, page or moment that an example was taken from. */
function isOwnPlace(hit, { at, page }, example) {
  if (!api.filesOf([hit]).some(({ file }) => file === example.file)) return false;
  if (hit.start === null) return !hit.page || hit.page === Number(page ?? example.page);
  const moment = at ?? (example.sound ? (example.start + example.end) / 2 : null);
  return moment === null || (hit.start <= moment && moment <= hit.end);
}

function ranked(query, { hits, more, cut, notice, example, verdict, readings }) {
  const good = hits.filter((hit) => hit.good).length;
  const counted = count(good, "good match", "good matches");
  const isUnsure = verdict === "unsure";
  const without = isUnsure ? "Closest matches" : "No good match";
  const title = query.locate
    ? whereFound(query, hits, example)
    : `${(more || cut) && good === hits.length ? "At least " : ""}${good ? counted : without}`;
  const examples = model.examples(query);
  const liked = examples.like.filter(({ file }) => file);
  const action = (label, symbol, act) => button(label, act, { symbol, class: "quiet" });
  const switchTo = (locate) => () => go(model.address({ ...query, locate }));
  const locatable = example && locating(example, query);
  return [
    h("h1", {}, title),
    !good && !isUnsure && h("span.hint", {}, "These come closest."),
    readingChips(query, readings),
    query.sort && isMixed(hits) && h("span.hint", {}, "Marked among the next closest."),
    notice && h("span.hint", {}, withCode(notice)),
    h(
      "div.row.end",
      {},
      query.locate && action("Show similar ones too", "search", switchTo(false)),
      locatable && !query.locate && action(...locatable, switchTo(true)),
      may.change &&
        !query.locate &&
        liked.length > 0 && [
          action("Save as a concept", "star", () => askForConcept(examples)),
          action("Save as a tag", "tag", () => askForTag(liked)),
        ],
      hits.length > 2 && layouts(query),
      worldMapLink(query, hits),
    ),
  ];
}

function dated(query, { total, months, cut, notice }) {
  const choice = ({ month: each }) =>
    each ? [each, month(`${each}-15T00:00`)] : [UNDATED, "No date"];
  const jump = select([["", "Go to a month"], ...months.map(choice)], "", {
    "aria-label": "Go to a month",
    onchange: () => go(model.address({ ...query, sort: null }, { month: jump.value })),
  });
  return [
    h("h1", {}, count(total, "file")),
    cut && h("span.hint", {}, `These are the newest ${LARGEST_PAGE}.`),
    notice && h("span.hint", {}, notice),
    h(
      "div.row.end",
      {},
      total > 2 && layouts(query),
      worldMapLink(query),
      months.length > 1 && jump,
    ),
  ];
}
