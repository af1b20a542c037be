// Which hit the viewer is to open again, after a reload or a thumb has drawn the page anew.

import * as api from "../api.js";

const MOST_PAGES = 8; // of hits that are fetched in looking for it

// This is read before the router starts, and gives the entry a state of its own.
let waiting = history.state?.viewing ?? null;

const noted = (hit, index) => ({ ...api.ref(hit), index, address: location.hash });

/** Notes the open hit in the viewer's entry of the history, which a reload keeps. */
export function keepForReload(hit, index) {
  if (!history.state?.overlay) return;
  try {
    history.replaceState({ ...history.state, viewing: noted(hit, index) }, "");
  } catch {
    // Safari refuses more than ten a second, as when an arrow key is held down.
  }
}

/** Notes the open hit for the search that is now in the address. */
export function keepForNewSearch(hit, index) {
  waiting = { ...noted(hit, index), reranked: true };
}

/** The list that has the hit to open again, or else an empty one. */
export function listWithWaiting(lists) {
  const isWaiting = ({ file, item }) => file === waiting?.file && item === waiting.item;
  return lists.find((hits) => hits.some(isWaiting)) ?? [];
}

/** The hits and the index to open, or null. A hit that was ranked away gives way to the next. */
export async function takeWaiting(hits, more) {
  const wanted = waiting;
  waiting = null;
  if (wanted?.address !== location.hash) return null;
  const isWanted = ({ file, item }) => file === wanted.file && item === wanted.item;
  const find = () => hits.findIndex((hit) => hit && api.filesOf([hit]).some(isWanted));
  const mayBeLater = () => find() < 0 && hits.length <= wanted.index;
  for (let page = 0; page < MOST_PAGES && mayBeLater(); page++) await more?.();
  let found = [hits, find()];
  if (found[1] < 0 && wanted.reranked) found = [hits, Math.min(wanted.index, hits.length - 1)];
  else if (found[1] < 0) found = [[await api.details(wanted).catch(() => null)], 0];
  return found[0][found[1]] && wanted.address === location.hash ? found : null;
}
