// The library, or the best hits of a search, laid out so that like sits by like.

import { onActivity } from "../activity.js";
import { kindFlag, thumbnail } from "../grid/tile.js";
import * as api from "../map/api.js";
import { Surface } from "../map/surface.js";
import * as model from "../query/model.js";
import { latestStatus } from "../query/updates.js";
import { go, refresh } from "../router.js";
import { button, iconButton, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { compact, count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { featureName } from "../ui/names.js";
import { told } from "../ui/notices.js";
import { openViewer, reopenViewer } from "../viewer/viewer.js";
import { nothingFound } from "./empty.js";
import { GOOD, bestHits, isMixed } from "./search.js";

const SHAPES = { wide: [20, 10], tall: [7, 11] };

export const map = { name: "map", label: "Map", symbol: "map", show };

async function show({ root, params, signal, memory }) {
  const query = model.read(params, "map");
  const laidOut = memory.laidOut ?? (await layOut(query, signal));
  const { made, hits } = laidOut;
  if (!made.total) return nothingFound(root, query, signal);
  memory.laidOut = laidOut;
  // A search's own hits say why they were found.
  const own = new Map(hits?.map((hit) => [model.keyOf(hit), hit]));
  const hitOf = ({ hit }) => own.get(model.keyOf(hit)) ?? hit;
  const marksGood = isMixed(hits ?? []);

  const recover = told((error) => {
    if (error.code !== "missing") throw error;
    refresh({ camera: memory.camera }); // the server keeps only the latest maps
  });
  const load = (level, box) => api.cells(made, level, box, signal).catch(recover);
  const surface = new Surface(made, (memory.camera ??= {}), { load, tile, signal });

  function tile(cell) {
    const hidden = { tabindex: -1 }; // the map is one stop, and arrows move within it
    const { name } = cell.hit;
    const label = cell.count > 1 ? `${name}, one of ${cell.count.toLocaleString()}` : name;
    const zoomIn = { ...hidden, title: "Zoom in", onclick: () => surface.enter(cell) };
    const isMarked = marksGood && hitOf(cell).good;
    const names = { "aria-label": label, "aria-description": isMarked ? GOOD : null };
    const opening = { ...hidden, ...names, onclick: () => open(cell) };
    return h(
      "div.tile",
      { class: isMarked && "good" },
      h("button.open", opening, thumbnail(cell.hit)),
      h("span.name.clipped", { "aria-hidden": true }, name),
      h("span.flags", {}, kindFlag(cell.hit)),
      isMarked && h("span.tick", { title: GOOD }, icon("check")),
      cell.count > 1 && h("button.count", zoomIn, compact(cell.count)),
    );
  }

  function open(cell) {
    const cells = surface.shown;
    const onclose = (last) => signal.aborted || surface.focus(cells[last]);
    openViewer(cells.map(hitOf), cells.indexOf(cell), { query, onclose });
  }

  fill(root, summary(query, laidOut, surface, signal), surface.element);
  reopenViewer(made.cells.map(hitOf), { query });
}

async function layOut(query, signal) {
  const status = latestStatus();
  const hits = query.parts.length ? (await bestHits(query, signal)).hits : undefined;
  const shape = innerWidth < innerHeight ? SHAPES.tall : SHAPES.wide;
  const body = { hits, shape, feature: query.by, filters: hits ? {} : query.filters };
  return { hits, status, made: await api.makeMap(body, signal) };
}

function summary(query, laidOut, surface, signal) {
  const { total, feature, features } = laidOut.made;
  const names = features.map((name) => [name, featureName(name)]);
  const by = select(names, feature, {
    "aria-label": "Laid out by",
    onchange: () => go(model.address({ ...query, by: by.value })),
  });
  const toGrid = () => go(model.address({ ...query, page: "search" }));
  const quiet = { class: "quiet" };
  const update = button("Update the map", () => refresh(), { ...quiet, hidden: true });
  const contents = (status) => JSON.stringify([status.items, status.features]);
  const compare = (now) => (update.hidden = contents((laidOut.status ??= now)) === contents(now));
  if (latestStatus()) compare(latestStatus());
  onActivity(compare, signal);
  return h(
    "div.summary",
    {},
    h("h1", {}, count(total, "picture")),
    laidOut.hits && h("span.hint", {}, goodOnes(laidOut.hits)),
    update,
    h(
      "div.row.end",
      {},
      query.parts.length > 0 && button("Show as a list", toGrid, quiet),
      features.length > 1 && by,
      iconButton("minus", "Zoom out", () => surface.zoom(1 / 2)),
      iconButton("plus", "Zoom in", () => surface.zoom(2)),
    ),
  );
}

function goodOnes(hits) {
  const good = hits.filter((hit) => hit.good).length;
  if (good === hits.length) return "All are good matches.";
  if (!good) return "These come closest.";
  return `${count(good, "good match is", "good matches are")} ticked.`;
}
