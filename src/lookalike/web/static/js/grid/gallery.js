// A list of hits to scroll through, select from and open.

import { told } from "../ui/notices.js";
import { openViewer } from "../viewer/viewer.js";
import { Grid } from "./grid.js";
import { selectionBar } from "./selection.js";
import { showSelected, tile } from "./tile.js";

/**
 * Adds the grid to `root`. `feed` is {hits, more, load()}, where `load` appends to `hits`.
 * `heading(hit, previous)` may give an element to put before a hit, and `marks(hit)` its thumbs.
 */
export function gallery(root, feed, { query, heading, marks, signal }) {
  const selected = new Set();
  let [anchor, loading] = [0, null];

  const grid = new Grid({
    tile(index) {
      const hit = feed.hits[index];
      const onpick = (event) => pick(index, event.shiftKey);
      const onopen = (event) => (selected.size || event.shiftKey ? onpick(event) : open(index));
      const element = tile(hit, { marks: marks?.(hit), onopen, onpick });
      showSelected(element, selected.has(index));
      return element;
    },
    more: told(more),
    signal,
  });
  const bar = selectionBar(() => feed.hits.filter((_, index) => selected.has(index)), clear);

  const entries = () =>
    feed.hits.map((hit, index) => ({
      ratio: hit.width / hit.height || 1,
      heading: heading?.(hit, feed.hits[index - 1]),
    }));

  // After a failure `loading` stays, so that scrolling does not ask again and again.
  async function more() {
    if (loading || !feed.more) return;
    await (loading = feed.load());
    loading = null;
    grid.show(entries());
  }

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

  function open(index) {
    const onclose = (last) => signal.aborted || grid.focus(last);
    openViewer(feed.hits, index, { query, marks, more: told(more), onclose });
  }

  const onkeydown = ({ key, target }) => key === "Escape" && !target.closest("dialog") && clear();
  addEventListener("keydown", onkeydown, { signal });
  root.append(grid.element, bar.element);
  grid.show(entries());
  return grid;
}
