// Keeps an eye on the server, and says under the search bar what it is doing.

import * as api from "./api.js";
import { refresh } from "./router.js";
import { fill, h } from "./ui/dom.js";
import { percent } from "./ui/format.js";
import { progressBar } from "./ui/notices.js";

const [BUSY_MS, IDLE_MS] = [1000, 2000];
const STEADY_MS = 30_000; // longer than a search takes
const TITLES = {
  preparing: "Getting the model ready",
  indexing: "Indexing",
  paused: "Indexing is paused",
  waiting: "Another program is indexing this library",
  failed: "Indexing has stopped",
};
const IDLE_TITLES = {
  current: "Up to date",
  unread: "Some files are still to be read",
  unwatched: "Changes on disk are not being watched",
  settling: "Waiting for files that are being written",
  offline: "A folder is not connected",
  polled: "Looking for changes now and then",
};
const events = new EventTarget();
const seen = { holdings: null, since: 0 };

export const titleOf = ({ state, freshness, folders }) =>
  TITLES[state] ?? (folders.length ? IDLE_TITLES[freshness] : "No folders yet");

/** Text that changes when what a search can find may have, and not with progress alone. */
export const holdingsOf = ({ revision, files, items, features, folders }) =>
  JSON.stringify([revision, files, items, features, folders.map(({ offline }) => offline)]);

/** Whether the library has held the same since before any search that has just ended. */
export const wasSteady = (status) =>
  seen.holdings === holdingsOf(status) && performance.now() - seen.since > STEADY_MS;

export const isBusy = ({ state }) => ["preparing", "indexing", "waiting"].includes(state);

/** Calls `listener` with the status whenever it has changed. */
export function onActivity(listener, signal) {
  events.addEventListener("activity", ({ detail }) => listener(detail), { signal });
}

export const checkActivity = () => events.dispatchEvent(new Event("check"));

export function watchActivity(element) {
  let [timer, last, latest] = [null, null, null];

  async function check() {
    const request = (latest = api.status().catch((error) => ({ state: "lost", error })));
    const now = await request;
    if (request !== latest) return; // an older answer must not undo a newer one
    const changed = now.state !== last?.state || now.routine !== last?.routine;
    if (!now.error && holdingsOf(now) !== seen.holdings)
      Object.assign(seen, { holdings: holdingsOf(now), since: performance.now() });
    if (JSON.stringify(now) !== JSON.stringify(last)) {
      line(element, now, changed);
      if (!now.error) events.dispatchEvent(new CustomEvent("activity", { detail: now }));
    }
    if (last && now.error?.code !== last.error?.code && now.error?.code !== "stopped") refresh();
    last = now;
    clearTimeout(timer);
    if (now.error?.code !== "token") timer = setTimeout(check, isBusy(now) ? BUSY_MS : IDLE_MS);
  }

  events.addEventListener("check", check);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  check();
}

function line(element, activity, changed) {
  const { state, progress, error } = activity;
  if (state === "idle" || activity.routine || error?.code === "token") return fill(element);
  if (error) return fill(element, h("p.activity.bad", { role: "alert" }, error.message));
  if (changed) {
    const kind = state === "failed" ? "bad" : "plain";
    const title = h("a", { href: "#/library" }, titleOf(activity));
    fill(element, h(`p.activity.${kind}`, {}, title, h("span.row")));
  }
  const share = progress?.total > 0 && percent(progress.done / progress.total);
  const going = [progressBar(progress), share && h("span.figure", {}, share)];
  fill(element.querySelector(".row"), isBusy(activity) && going);
}
