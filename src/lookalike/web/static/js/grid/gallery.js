// A list of hits to scroll through, select from and open.

import { h } from "../ui/dom.js";
import { told } from "../ui/notices.js";
import { openViewer } from "../viewer/viewer.js";
import { Grid } from "./grid.js";
import { Layout } from "./layout.js";
import { selectionBar } from "./selection.js";
import { showSelected, tile } from "./tile.js";

const RETRY_MS = 6000;

// A layout outlasts the hits that its feed drops, so that Back finds the same place.
const layouts = new WeakMap();

/**
 * Adds the grid to `root`. `feed` is a Feed, or {hits, more, load()} where `load` appends to `hits`.
 * `heading(hit, previous)` may give an element to put before a hit, and `marks(hit)` its thumbs.
 */
export function gallery(root, feed, { query, heading, marks, signal }) {
  if (!layouts.has(feed)) layouts.set(feed, new Layout(feed.first ?? 0));
  const layout = layouts.get(feed);
  const selected = new Set();
  let [anchor, fetching] = [layout.first, false];

  const grid = new Grid(layout, { tile: tileAt, onview: () => fetchWith(whatIsNear), signal });
  const bar = selectionBar(() => feed.hits.filter((_, index) => selected.has(index)), clear);

  function tileAt(index) {
    const hit = feed.hits[index];
    if (!hit) return h("div.tile.waiting", {}, h("button.open", { "aria-label": "Loading" }));
    const onpick = (event) => pick(index, event.shiftKey);
    const onopen = (event) => (selected.size || event.shiftKey ? onpick(event) : open(index));
    const element = tile(hit, { marks: marks?.(hit), onopen, onpick });
    showSelected(element, selected.has(index));
    return element;
  }

  const entries = (first, end) =>
    feed.hits.slice(first, end).map((hit, n) => ({
      ratio: hit.width / hit.height || 1,
      heading: heading?.(hit, feed.hits[first + n - 1]),
    }));

  function showFetched() {
    grid.arrange(() => {
      if (feed.first < layout.first) layout.prepend(entries(feed.first, layout.first + 1));
      if (layout.end < feed.hits.length) layout.append(entries(layout.end));
    });
    const arrived = grid.tiles.filter(([n, each]) => n in feed.hits && each.matches(".waiting"));
    if (arrived.length) grid.redraw(arrived.map(([index]) => index));
  }

  /** Runs one fetch at a time. `fetch` gives whether it got anything. */
  const fetchWith = told(async (fetch) => {
    if (fetching || signal.aborted) return;
    fetching = true;
    const got = await fetch().catch((error) => {
      setTimeout(() => (fetching = false), RETRY_MS); // or each scroll would ask again
      throw error;
    });
    fetching = false;
    if (got && !signal.aborted) showFetched();
  });

  async function whatIsNear() {
    // The viewer may be far from the rows that are under it.
    if (!document.querySelector("dialog[open]")) feed.dropFarFrom?.(grid.inView);
    if (await feed.restoreNear?.(grid.inView)) return true;
    if (grid.isNearEnd && feed.more) return nextPage();
    return grid.isNearTop && feed.earlier && feed.loadEarlier().then(() => true);
  }

  const nextPage = async () => feed.more && feed.load().then(() => true);

  function pick(index, extending) {
    const [first, last] = [Math.min(anchor, index), Math.max(anchor, index)];
    if (extending) for (let n = first; n <= last; n++) selected.add(n);
    else if (!selected.delete(index)) selected.add(index);
    anchor = index;
    update();
  }

  function clear() {
    selected.clear();
    update();
  }

  function update() {
    for (const [index, element] of grid.tiles) showSelected(element, selected.has(index));
    bar.update();
  }

  const viewing = {
    query,
    marks,
    more: () => fetchWith(nextPage),
    onclose: (last) => signal.aborted || grid.focus(last),
  };
  const open = (index) => index in feed.hits && openViewer(feed.hits, index, viewing);

  const onkeydown = ({ key, target }) => key === "Escape" && !target.closest("dialog") && clear();
  addEventListener("keydown", onkeydown, { signal });
  root.append(grid.element, bar.element);
  showFetched();
  return grid;
}
