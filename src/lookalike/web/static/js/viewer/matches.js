// What was looked for beside a hit, with a line between each pair of matched points.

import * as api from "../api.js";
import { located } from "../query/model.js";
import { modal } from "../ui/controls.js";
import { h, svg } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { cornersOf } from "../ui/outline.js";

const [HEIGHT, GAP] = [1000, 30];
const MOST_LINES = 80; // more would hide the pictures

export async function showMatches(query, hit, signal) {
  const asked = located(query);
  const [example, pairs] = await Promise.all([api.describe(asked.example), api.pairs(asked, hit)]);
  if (signal.aborted) return;
  const left = side(example, asked.at, 0, asked.box && cornersOf(asked.box), pairs.example);
  const right = side(hit, hit.time, left.end + GAP, hit.outline, pairs.hit);
  const every = Math.ceil(pairs.hit.length / MOST_LINES);
  const lines = left.points.map(([x1, y1], n) => {
    const [x2, y2] = right.points[n];
    return n % every === 0 && svg("line", { x1, y1, x2, y2 });
  });
  const text = `${count(pairs.hit.length, "point")} of the example, left, found again in ${hit.name}`;
  const frame = { class: "matches", viewBox: `0 0 ${right.end} ${HEIGHT}`, role: "img" };
  const drawing = svg("svg", { ...frame, "aria-label": text }, left.drawn, right.drawn, lines);
  modal("Matched points", () => [h("p.hint.path", {}, text), drawing], { class: "wide" });
}

function side(shown, at, x, corners, given) {
  const scale = HEIGHT / shown.height;
  const place = ([across, down]) => [x + across * scale, down * scale];
  const [width, points] = [shown.width * scale, given.map(place)];
  const drawn = svg(
    "svg",
    { x, width, height: HEIGHT, viewBox: `${x} 0 ${width} ${HEIGHT}` }, // clips the outline
    svg("image", { href: api.pictureOf(shown, 1600, at), x, width, height: HEIGHT }),
    corners && svg("polygon", { points: corners.map(place).join(" ") }),
    points.map(([cx, cy]) => svg("circle", { cx, cy, r: 4 })),
  );
  return { drawn, points, end: x + width };
}
