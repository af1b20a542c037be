// Keeps results true as the library changes, without moving what the user is looking at.

import { holdingsOf, isBusy, onActivity } from "../activity.js";
import { fetchPage } from "../grid/feed.js";
import { refresh } from "../router.js";
import { button } from "../ui/controls.js";
import { count } from "../ui/format.js";
import { keyOf } from "./model.js";

const LEAST_REST_MS = 1000;
const REST = 5; // times as long as a check took, so that indexing keeps the processor
const FEW = 80; // files, which are shown as they arrive

let status = null;
onActivity((now) => (status = now));

export const latestStatus = () => status;

// Progress alone is no reason to ask again, but the end of indexing is.
const stageOf = (given) => given && `${holdingsOf(given)} ${isBusy(given)}`;

const contentsOf = ({ total, hits, notice }) =>
  JSON.stringify([total, Boolean(notice), hits.map((hit) => [keyOf(hit), hit.path, hit.good])]);

const hasGood = ({ hits }) => hits.some(({ good }) => good);

/** A query's first page, and the `basis` by which `followUpdates` tells that it is out of date. */
export async function firstPage(query, limit, signal) {
  const known = status; // first, so that a change during the search is not missed
  const page = await fetchPage(query, 0, limit, signal);
  const basis = {
    status: known,
    limit,
    contents: contentsOf(page),
    total: page.total,
    hasGood: hasGood(page),
    isPartial: !known || isBusy(known),
  };
  return { ...page, basis };
}

/**
 * Asks the query again whenever the library changes. Other results are shown if that disturbs
 * nothing, and else offered by a button in `root`. `onsame` gets a page whose hits are unchanged.
 */
export function followUpdates(root, query, feed, { onsame, signal }) {
  const { basis } = feed;
  let [checked, checking, keepsPlace] = [basis.status, false, false];
  const show = () => refresh(keepsPlace ? { scroll: scrollY, depth: feed.count } : {});
  const offer = button("", show, { symbol: "redo", class: "primary update" });

  async function check() {
    const busy = isBusy(checked);
    const page = await fetchPage(query, 0, basis.limit, signal);
    if (contentsOf(page) === basis.contents) {
      offer.remove();
      basis.isPartial &&= busy;
      return onsame(page);
    }
    if (mayReplace(query, basis, page, busy)) return refresh();
    const isAdded = page.total > basis.total;
    keepsPlace = !isAdded && !query.parts.length && !feed.first;
    offer.lastChild.textContent = isAdded
      ? `Show ${count(page.total - basis.total, "new file")}`
      : `Update the ${query.parts.length ? "results" : "files"}`;
    if (!offer.isConnected) root.firstChild.after(offer);
  }

  async function catchUp() {
    if (checking) return;
    checking = true;
    while (stageOf(checked) !== stageOf(status) && !signal.aborted) {
      checked = status;
      const began = performance.now();
      await check().catch(() => {}); // what is shown stays, and the next change tries again
      const rest = Math.max(REST * (performance.now() - began), LEAST_REST_MS);
      if (isBusy(checked)) await new Promise((done) => setTimeout(done, rest));
    }
    checking = false;
  }

  onActivity(catchUp, signal);
  catchUp();
}

function mayReplace({ parts }, basis, page, busy) {
  const has = (selector) => document.querySelector(selector) !== null;
  if (scrollY > 0 || has("dialog[open], .tile.selected, main :is(.tile, select):focus-within")) {
    return false;
  }
  if (parts.length && !basis.hasGood) return hasGood(page) || !busy;
  if (matchMedia("(hover: hover)").matches && has(".tile:hover")) return false;
  return parts.length ? basis.isPartial && !busy : !busy || basis.total < FEW;
}
