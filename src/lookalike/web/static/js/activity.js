// Keeps an eye on the server, and says under the search bar what it is doing.

import * as api from "./api.js";
import { refresh } from "./router.js";
import { fill, h } from "./ui/dom.js";
import { percent } from "./ui/format.js";
import { progressBar } from "./ui/notices.js";

const [BUSY_MS, IDLE_MS] = [1000, 4000];
const TITLES = {
  idle: "Up to date",
  preparing: "Getting the model ready",
  indexing: "Indexing",
  paused: "Indexing is paused",
  waiting: "Another program is indexing this library",
  failed: "Indexing has stopped",
};
const events = new EventTarget();

export const titleOf = ({ state }) => TITLES[state];

export const isBusy = ({ state }) => ["preparing", "indexing", "waiting"].includes(state);

/** Calls `listener` with the status whenever it has changed. */
export function onActivity(listener, signal) {
  events.addEventListener("activity", ({ detail }) => listener(detail), { signal });
}

export const checkActivity = () => events.dispatchEvent(new Event("check"));

export function watchActivity(element) {
  let [timer, last] = [null, null];

  async function check() {
    const now = await api.status().catch((error) => ({ state: "lost", error }));
    const changed = now.state !== last?.state;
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
  check();
}

function line(element, activity, changed) {
  const { state, progress, error } = activity;
  if (state === "idle" || error?.code === "token") return fill(element);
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
