// Groups of copies, each with the one to keep. Nothing is ever deleted from here.

import * as api from "../api.js";
import { copyPaths } from "../grid/selection.js";
import { thumbnail } from "../grid/tile.js";
import { refresh } from "../router.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { baseName, bytes, capital, count, folderOf } from "../ui/format.js";
import { notice, toast, told } from "../ui/notices.js";
import { sizeOf } from "../viewer/details.js";
import { openViewer } from "../viewer/viewer.js";
import { compare } from "./compare.js";
import { findGroups, listGroups, pageHeader } from "./groups.js";

const UNDO_MS = 30_000;
const TITLES = { identical: "identical files", copies: "copies", similar: "similar pictures" };

export const duplicates = { name: "duplicates", label: "Duplicates", symbol: "copy", show };

async function show({ root, signal }) {
  const found = await findGroups("duplicates", root, signal);
  if (!found.total) {
    const text = "No file is a copy of another. Bursts and retakes don’t count as copies.";
    return fill(root, notice("check", "No duplicates", found.notice ?? text));
  }
  const text = [
    `${count(found.total, "group")}, in which ${bytes(found.spare_bytes)} could go with nothing lost. `,
    "Lookalike never deletes a file. ",
    found.notice,
  ];
  const list = h("div");
  const more = listGroups("duplicates", found, list, section, signal);
  fill(root, h("div.page.middling", {}, pageHeader("Duplicates", text), list, more));
}

function section(group) {
  const copy = () => copySpare(group);
  const title = `${group.count} ${TITLES[group.relation] ?? "files"}`;
  return h(
    "section.block",
    {},
    h(
      "div.row",
      {},
      h("h2", {}, title),
      h("span.hint", {}, group.spare_bytes ? `${bytes(group.spare_bytes)} spare` : "Nothing spare"),
      group.spare_bytes > 0 &&
        button("Copy spare paths", copy, { symbol: "copy", class: "quiet end" }),
    ),
    h(
      "ul.members",
      {},
      group.members.map((_, index) => member(group, index)),
    ),
  );
}

function member(group, index) {
  const hit = group.members[index];
  const folder = folderOf(hit.path);
  const notes = [...(index ? hit.differences : group.reasons), hit.offline && "offline"];
  const open = { "aria-label": hit.name, onclick: () => openViewer(group.members, index) };
  return h(
    "li.member",
    {},
    h("button.picture", open, thumbnail(hit)),
    h("strong.clipped", { title: hit.path }, hit.name),
    h("span.hint.clipped", { title: folder }, `${sizeOf(hit)} · ${baseName(folder)}`),
    h(
      "div.row",
      {},
      index === 0 && h("span.badge.good", {}, "Keep"),
      hit.spare && h("span.badge.bad", {}, "Spare"),
      hit.companion && h("span.badge.good", {}, "Part of a pair"),
      notes.filter(Boolean).map((note) => h("span.badge", {}, capital(note))),
    ),
    hit.withheld && h("span.hint", {}, `Stays, as it ${hit.withheld}.`),
    index > 0 &&
      h(
        "div.row",
        {},
        button("Compare", () => compare(group.members[0], hit)),
        button("Not a duplicate", () => setApart(group, hit), { class: "quiet" }),
      ),
  );
}

const copySpare = told(async (group) => {
  const { paths } = await api.spare(group.members[0]);
  if (!paths.length) throw new Error("Nothing here is spare any more: the files have changed.");
  await copyPaths(paths.map((path) => ({ path })));
});

const setApart = told(async (group, hit) => {
  const change = async (undo) => {
    for (const other of group.members) if (other !== hit) await api.apart([hit, other], undo);
    refresh({ scroll: scrollY });
  };
  await change(false);
  const action = button(
    "Undo",
    told(() => change(true)),
  );
  toast(`${hit.name} is not a duplicate.`, { action, ms: UNDO_MS });
});
