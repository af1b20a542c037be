// What the duplicates and clusters pages share: both wait for a job, then list its groups.

import * as api from "../api.js";
import { refresh } from "../router.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { notice, progressBar, told } from "../ui/notices.js";

const POLL_MS = 400;
const PAGE = 20;

export const awhile = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

/** Shows how far a job is, and waits until it is time to ask again. */
export function showWork(root, symbol, title, text, progress) {
  fill(root, notice(symbol, title, text, progressBar(progress)));
  root.ariaBusy = false;
  return awhile();
}

export function pageHeader(title, text, ...actions) {
  return h("header", {}, h("div", {}, h("h1", {}, title), h("p", {}, text)), actions);
}

/** The first groups of a kind, found now if they have not been. Shows the progress meanwhile. */
export async function findGroups(kind, root, signal) {
  let found = await api.groups(kind, { signal });
  if (found.state !== "running" && (found.state !== "done" || found.stale)) {
    found = await api.startGroups(kind);
  }
  while (found.state === "running") {
    const text = "The first time takes a while. You can go on searching and come back.";
    await showWork(root, "clusters", `Looking for ${kind}`, text, found.progress);
    found = await api.groups(kind, { signal });
  }
  if (found.state === "failed") throw new Error(found.error);
  return found;
}

/**
 * Puts the groups in `list` as `render(group)` makes them, and gives a button for more. `moved()`
 * says how many of those that are shown may since have gone, or moved down the server's list.
 */
export function listGroups(kind, found, list, render, { signal, moved = () => 0 }) {
  const key = ({ file, item, box }) => JSON.stringify([file, item, box]);
  const shown = new Set();
  const isNew = ({ members }) => !members.some((member) => shown.has(key(member)));
  const add = (groups) => {
    for (const { members } of groups) for (const member of members) shown.add(key(member));
    list.append(...groups.map(render));
  };
  const showMore = async () => {
    let [offset, added] = [Math.max(found.groups.length - moved(), 0), 0];
    while (added < PAGE && !more.hidden) {
      const { groups, total } = await api.groups(kind, { offset, limit: PAGE, signal });
      const fresh = groups.filter(isNew);
      found.groups.push(...fresh);
      add(fresh);
      [offset, added] = [offset + PAGE, added + fresh.length];
      more.hidden = offset >= total;
    }
  };
  const more = button("Show more", told(showMore), { hidden: found.groups.length >= found.total });
  add(found.groups);
  return more;
}

export const backLink = (href, label) => linkButton(label, href, { symbol: "left", class: "quiet" });

/** What to say on a page of groups while the library is empty. */
export const noFiles = (symbol) =>
  notice(
    symbol,
    "Nothing to compare yet",
    "No file has been indexed.",
    linkButton("Open the library", "#/library"),
  );

/** What the search for duplicates may have missed, if anything, and a way to search again. */
export function gaps(found) {
  const again = told(async () => {
    await api.startGroups("duplicates");
    refresh();
  });
  const parts = [h("p", {}, found.notice), button("Check again", again)];
  return found.notice && h("div.row.gaps", { role: "status" }, parts);
}
