// Justified rows: pictures keep their proportions, and each full row spans the width.

const NARROWEST = 0.55;
const WIDEST = 2.6;
const TALLEST = 1.4; // times the target, to which the last row of a section may grow to be full

/**
 * `entries` have a `ratio`, and a `heading` if a section starts with them.
 * Gives rows from the top, each a heading or `cells` of {index, left, width}.
 */
export function justify(entries, { width, target, gap, headingHeight }) {
  const rows = [];
  let [top, open, sum] = [0, [], 0];
  const fitting = (count, ratios) => (width - gap * (count - 1)) / ratios;

  function close(height) {
    if (!open.length) return;
    let left = 0;
    const cells = open.map(({ index, ratio }) => {
      const cell = { index, left, width: ratio * height };
      left += cell.width + gap;
      return cell;
    });
    rows.push({ top, height, cells });
    [top, open, sum] = [top + height + gap, [], 0];
  }

  function closeShort() {
    const full = fitting(open.length, sum);
    close(full <= TALLEST * target ? full : target);
  }

  entries.forEach(({ ratio: given, heading }, index) => {
    const ratio = Math.min(Math.max(given, NARROWEST), WIDEST);
    if (heading) {
      closeShort();
      rows.push({ top, height: headingHeight, heading, index, cells: [] });
      top += headingHeight;
    }
    const [without, withIt] = [fitting(open.length, sum), fitting(open.length + 1, sum + ratio)];
    if (open.length && withIt < target && without / target < target / withIt) close(without);
    open.push({ index, ratio });
    sum += ratio;
    if (fitting(open.length, sum) <= target) close(fitting(open.length, sum));
  });
  closeShort();
  return rows;
}
