// Draws the coasts, the borders and the names of towns. `tools/make_world.py` describes the data.
//
// A view is {x, y, side, width, height}: its middle on the map, and the map's side in pixels.

import { clamp } from "../ui/dom.js";
import { xOf, yOf } from "./projection.js";

// Coasts are right to a few km, so they fade between these sides, before that would mislead.
const [FADING, FADED] = [2 ** 17, 2 ** 18.5];
const LABEL = { font: "11px Inter, system-ui, sans-serif", height: 14, gap: 18 };
let outlines;

export async function loadOutlines(signal) {
  if (outlines) return outlines;
  const response = await fetch("static/data/world.json", { signal });
  const { step, land, borders } = await response.json();
  const lines = (all) => all.map((steps) => unpacked(steps, step));
  return (outlines = { land: lines(land), borders: lines(borders) });
}

function unpacked(steps, step) {
  const [xs, ys] = [[], []];
  for (let n = 0, east = 0, north = 0; n < steps.length; n += 2) {
    xs.push(xOf((east += steps[n]) * step));
    ys.push(yOf((north += steps[n + 1]) * step));
  }
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  return { xs, ys, left, right, top: Math.min(...ys), bottom: Math.max(...ys) };
}

/** A path of the lines that are in view, in each repeat of the world. */
function pathOf(lines, { x, y, side, width, height }) {
  const path = new Path2D();
  const [west, north] = [x - width / side / 2, y - height / side / 2];
  for (const { xs, ys, left, right, top, bottom } of lines) {
    if (bottom < north || top > north + height / side) continue;
    for (let turn = Math.ceil(west - right); left + turn < west + width / side; turn++) {
      let [lastX, lastY] = [Infinity, Infinity];
      for (let n = 0; n < xs.length; n++) {
        const [across, down] = [(xs[n] + turn - west) * side, (ys[n] - north) * side];
        if (Math.abs(across - lastX) + Math.abs(down - lastY) < 1.5) continue; // too small to see
        if (n) path.lineTo(across, down);
        else path.moveTo(across, down);
        [lastX, lastY] = [across, down];
      }
    }
  }
  return path;
}

/** `colours` has sea, land, border and label. */
export function drawLand(pen, outlines, view, colours) {
  const { y, side, width, height } = view;
  pen.save();
  // The world is shown only once, as each pin is.
  if (side < FADING) pen.rect((width - side) / 2, height / 2 - y * side, side, side);
  else pen.rect(0, 0, width, height);
  pen.clip();
  paint(pen, outlines, view, colours);
  pen.restore();
}

function paint(pen, { land, borders }, view, colours) {
  const strength = clamp(Math.log(FADED / view.side) / Math.log(FADED / FADING), 0, 1);
  pen.fillStyle = colours.land;
  pen.fillRect(0, 0, view.width, view.height);
  if (!strength) return;
  pen.globalAlpha = strength;
  pen.fillStyle = colours.sea;
  pen.fillRect(0, 0, view.width, view.height);
  pen.globalAlpha = 1;
  pen.fillStyle = colours.land;
  pen.fill(pathOf(land, view), "evenodd");
  pen.globalAlpha = strength;
  Object.assign(pen, { strokeStyle: colours.border, lineWidth: 1, lineJoin: "round" });
  pen.stroke(pathOf(borders, view));
}

/** Towns are {name, x, y} in pixels, the largest first. No name is put over a box in `taken`. */
export function drawTowns(pen, towns, taken, colours) {
  Object.assign(pen, { font: LABEL.font, textBaseline: "middle", lineWidth: 3 });
  Object.assign(pen, { fillStyle: colours.label, strokeStyle: colours.land });
  const boxes = [...taken];
  for (const { name, x, y } of towns) {
    const right = x + pen.measureText(name).width + LABEL.gap;
    const box = { left: x - 3, right, top: y - LABEL.height, bottom: y + LABEL.height };
    if (boxes.some((other) => overlap(box, other))) continue;
    boxes.push(box);
    pen.beginPath();
    pen.arc(x, y, 1.75, 0, 2 * Math.PI);
    pen.fill();
    pen.strokeText(name, x + 6, y);
    pen.fillText(name, x + 6, y);
  }
}

const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
