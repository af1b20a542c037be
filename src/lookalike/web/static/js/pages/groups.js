// What the duplicates and clusters pages share: both wait for a job, then list its groups.

import * as api from "../api.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { notice, progressBar, told } from "../ui/notices.js";

const POLL_MS = 400;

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
    fill(root, notice("clusters", `Looking for ${kind}`, text, progressBar(found.progress)));
    root.ariaBusy = false;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    found = await api.groups(kind, { signal });
  }
  if (found.state === "failed") throw new Error(found.error);
  return found;
}

/** Puts the groups in `list` as `render(group, index)` makes them, and gives a button for more. */
export function listGroups(kind, found, list, render, signal) {
  const add = (groups) => {
    list.append(...groups.map((group, n) => render(group, list.children.length + n)));
    more.hidden = list.children.length >= found.total;
  };
  const more = button(
    "Show more",
    told(async () => {
      const { groups } = await api.groups(kind, { offset: list.children.length, signal });
      found.groups.push(...groups);
      add(groups);
    }),
  );
  add(found.groups);
  return more;
}
