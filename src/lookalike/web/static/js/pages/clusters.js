// Groups of related pictures, as albums. `?group=N` opens one.

import * as api from "../api.js";
import { gallery } from "../grid/gallery.js";
import { thumbnail } from "../grid/tile.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notices.js";
import { findGroups, listGroups, pageHeader } from "./groups.js";

export const clusters = { name: "clusters", label: "Clusters", symbol: "clusters", show };

async function show({ root, params, signal, memory }) {
  const found = (memory.found ??= await findGroups("clusters", root, signal));
  if (params.has("group")) return showOne(root, Number(params.get("group")), signal);
  if (!found.total) {
    const text = "A cluster needs several pictures of one thing or place.";
    return fill(root, notice("clusters", "No clusters", found.notice ?? text));
  }
  const text = [`${count(found.total, "group")} of pictures of one thing or place. `, found.notice];
  const list = h("div.albums");
  const more = listGroups("clusters", found, list, album, signal);
  fill(root, h("div.page", {}, pageHeader("Clusters", text), list, more));
}

function album(group, index) {
  const mosaic = h("div.mosaic", {}, group.members.slice(0, 3).map(thumbnail));
  return h("a.album", { href: `#/clusters?group=${index}` }, mosaic, count(group.count, "picture"));
}

async function showOne(root, offset, signal) {
  const [group] = (await api.groups("clusters", { offset, limit: 1, signal })).groups;
  const back = h("a.button.quiet", { href: "#/clusters" }, icon("left"), "All clusters");
  if (!group) return fill(root, notice("clusters", "That cluster has gone", "", back));
  const { members } = group;
  const shown = members.length < group.count ? `The first ${members.length} of ` : "";
  fill(root, h("div.summary", {}, back, h("h1", {}, shown, count(group.count, "picture"))));
  gallery(root, { hits: members, more: false }, { signal });
}
