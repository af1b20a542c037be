// Results of the query in the address or, with none, the files by date.

import { isBusy, onActivity } from "../activity.js";
import * as api from "../api.js";
import { gallery } from "../grid/gallery.js";
import { askForConcept, askForTag } from "../grid/naming.js";
import { markButtons } from "../grid/tile.js";
import { sortBySimilarity } from "../map/api.js";
import * as model from "../query/model.js";
import { readingChips } from "../query/readings.js";
import { go, refresh } from "../router.js";
import { button, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, month } from "../ui/format.js";
import { isPicture } from "../ui/names.js";
import { toast, withCode } from "../ui/notices.js";
import { nothingFound, unweighable } from "./empty.js";

const [PAGE, LARGEST_PAGE, DEEPEST] = [80, 500, 5000];
const FEWEST = 20; // good matches that are worth laying out by themselves

export const search = { name: "search", label: "Search", symbol: "search", show };

async function show({ root, params, signal, memory }) {
  const query = model.read(params);
  const feed = (memory.feed ??= { hits: [], more: true, offset: 0 });
  const summary = h("div.summary");
  const describe = () =>
    fill(summary, query.parts.length ? ranked(query, feed) : dated(query, feed));
  feed.load = async (limit = PAGE) => {
    const page = query.sort
      ? await sorted(query, signal)
      : await fetchPage(query, feed.offset, limit, signal);
    if (!feed.offset) {
      feed.lifted = await likedButWeak(query, page.hits, signal);
      feed.hits.push(...feed.lifted);
      feed.example = await onlyExample(query);
    }
    const isNew = (hit) => !feed.lifted.some((each) => holds(hit, model.keyOf(each)));
    feed.hits.push(...page.hits.filter(isNew));
    const offset = page.next ?? feed.offset + page.hits.length;
    Object.assign(feed, page, { hits: feed.hits, offset });
    describe();
  };
  try {
    if (!feed.hits.length) await feed.load(Math.min(memory.depth ?? PAGE, LARGEST_PAGE));
  } catch (error) {
    if (error.code !== "library" || !Object.keys(query.weights).length) throw error;
    return unweighable(root, query, error);
  }
  if (!feed.hits.length) return nothingFound(root, query, signal, feed);

  const marks = (hit) => markButtons(markOf(query, hit), (sign) => mark(hit, sign));
  const heading = query.sort ? null : query.parts.length ? whereGoodEnds : newMonth;
  fill(root, describe());
  const grid = gallery(root, feed, { query, heading, marks, signal });
  if (memory.focus != null) grid.focus(memory.focus);
  if (!query.parts.length) followIndexing(summary, feed, query, signal);

  function mark(hit, weight) {
    const example = model.part("like", model.keyOf(hit), { weight });
    const next = weight ? model.adding(query, example) : model.removing(query, example);
    if (weight < 0 && !next.parts.some((each) => each.weight > 0 && each.type !== "words")) {
      return toast("First say what you are looking for: type it, or give a thumbs up.");
    }
    const place = query.parts.length ? { scroll: scrollY, depth: feed.hits.length } : {};
    const focus = grid.focused === null ? null : query.parts.length && grid.focused;
    go(model.address({ ...next, locate: false }), { ...place, focus });
  }
}

async function fetchPage(query, offset, limit, signal) {
  const { parts, filters, locate } = query;
  const stacked = true;
  if (locate) {
    const { features } = query.options;
    const body = { ...model.located(query), features, filters, stacked, limit: LARGEST_PAGE };
    return { ...(await api.locate(body, signal)), more: false };
  }
  if (parts.length) {
    const page = await api.search({ ...model.searchBody(query), stacked, offset, limit }, signal);
    return { ...page, more: page.more && offset + limit < DEEPEST };
  }
  const page = await api.browse({ filters, stacked, offset, limit }, signal);
  return { ...page, more: page.next !== null };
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
  const page = await fetchPage(query, 0, LARGEST_PAGE, signal);
  const good = page.hits.filter((hit) => hit.good);
  return { ...page, hits: good.length >= FEWEST ? good : page.hits.slice(0, PAGE) };
}

async function sorted(query, signal) {
  const page = await bestHits(query, signal);
  const cut = page.more && page.hits.length === LARGEST_PAGE;
  return { ...page, hits: await sortBySimilarity(page.hits, signal), more: false, cut };
}

function layouts(query) {
  const sort = () => go(model.address({ ...query, sort: query.sort ? null : "similarity" }));
  const toMap = () => go(model.address({ ...query, page: "map" }));
  const pressed = { "aria-pressed": Boolean(query.sort) };
  return [
    button("Sort by similarity", sort, { symbol: "clusters", class: "quiet sorting", ...pressed }),
    button("Show as a map", toMap, { symbol: "map", class: "quiet" }),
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

function newMonth({ taken }, previous) {
  if (taken?.slice(0, 7) === previous?.taken?.slice(0, 7)) return null;
  return h("div.heading", {}, h("h2", {}, taken ? month(taken) : "No date"));
}

function ranked(query, { hits, more, cut, notice, example, verdict, readings }) {
  const good = hits.filter((hit) => hit.good).length;
  const counted = count(good, "good match", "good matches");
  const isUnsure = verdict === "unsure";
  const without = isUnsure ? "Closest matches" : "No good match";
  const title = query.locate
    ? `Found in ${count(good, hits.every(({ kind }) => kind === "image") ? "picture" : "place")}`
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
    query.sort && good > 0 && good < hits.length && h("span.hint", {}, "Among the next closest."),
    notice && h("span.hint", {}, withCode(notice)),
    h(
      "div.row.end",
      {},
      query.locate && action("Show similar ones too", "search", switchTo(false)),
      locatable && !query.locate && action(...locatable, switchTo(true)),
      !query.locate &&
        liked.length > 0 && [
          action("Save as a concept", "star", () => askForConcept(examples)),
          action("Save as a tag", "tag", () => askForTag(liked)),
        ],
      hits.length > 2 && layouts(query),
    ),
  ];
}

function dated(query, { total, months, cut, notice }) {
  const known = months.map((each) => each.month).filter(Boolean);
  const choices = known.map((each) => [monthAfter(each), month(`${each}-15T00:00`)]);
  const jump = select([["", "Go to a month"], ...choices], "", {
    "aria-label": "Go to a month",
    onchange: () =>
      go(model.address({ ...query, filters: { ...query.filters, before: jump.value } })),
  });
  return [
    h("h1", {}, count(total, "file")),
    cut && h("span.hint", {}, `These are the newest ${LARGEST_PAGE}.`),
    notice && h("span.hint", {}, notice),
    h("div.row.end", {}, total > 2 && layouts(query), known.length > 1 && jump),
  ];
}

function monthAfter(given) {
  const [year, number] = given.split("-").map(Number);
  return new Date(Date.UTC(year, number)).toISOString().slice(0, 7);
}

/** Offers files as they are indexed, without moving what the user is looking at. */
function followIndexing(summary, feed, { filters }, signal) {
  const offer = button("", () => refresh(), { class: "quiet", symbol: "plus" });
  onActivity(async (activity) => {
    const now = await api.browse({ filters, limit: 1 }, signal).catch(() => feed);
    if (now.total <= feed.total) return;
    const looking =
      scrollY || document.querySelector("dialog[open], .selected, .tile:focus-within");
    if (!looking && (!isBusy(activity) || feed.total < PAGE)) return refresh();
    fill(offer.lastChild, `Show ${count(now.total - feed.total, "new file")}`);
    if (!offer.isConnected) summary.firstChild.after(offer);
  }, signal);
}
