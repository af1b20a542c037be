// Where in a picture a hit is.

import { svg } from "./dom.js";

const SLACK = 0.02;

export function cornersOf([x, y, width, height]) {
  return [
    [x, y],
    [x + width, y],
    [x + width, y + height],
    [x, y + height],
  ];
}

/** Lies over a picture that covers its parent. Null if the hit is the whole picture. */
export function outline({ width, height, box, outline: corners = null }) {
  const points = corners ?? (box && cornersOf(box));
  const whole = cornersOf([0, 0, width, height]);
  const near = ([x, y], n) => Math.hypot(x - whole[n]?.[0], y - whole[n]?.[1]) < SLACK * width;
  if (!points || points.every(near)) return null;
  const frame = { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "xMidYMid slice" };
  const polygon = svg("polygon", { points: points.join(" ") });
  return svg("svg", { class: "outline", "aria-hidden": true, ...frame }, polygon);
}
