// Motion capture as a stick figure, which plays from the hit and can be turned.

import { fill, h, svg } from "../ui/dom.js";
import { imageView } from "./image.js";
import { chunks } from "./chunks.js";
import { momentBeyond, startOf, transport } from "./transport.js";
import { turning } from "./turning.js";

const SECONDS = 20; // fetched at once
const CELLS = 4; // of the floor, on each side of the figure
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

export function figureView(given) {
  const { hit, signal } = given;
  if (hit.offline) return imageView(given);
  const duration = hit.duration ?? hit.end;
  const player = {
    time: startOf(hit),
    duration,
    paused: STILL.matches,
    toggle: () => (player.paused = !player.paused),
    seek: (time) => (player.time = time),
  };
  const camera = { azimuth: 310, elevation: 12 };
  const { element, buttons } = turning(hit.name, camera, { tilts: [-10, 80], onturn: draw });
  const scene = svg("svg", { class: "scene", viewBox: "-0.7 -0.72 1.4 1.52" });
  let room = null;
  const onload = ({ frames }) => {
    room = roomFor(frames);
    draw();
  };
  const chunkAt = chunks(hit.media.figure, { seconds: SECONDS, duration, signal, onload });

  function draw() {
    const chunk = chunkAt(player.time);
    if (chunk) fill(scene, drawing(poseAt(chunk, player.time), chunk, room, camera));
  }

  /** The clock waits for a chunk that is on its way, and goes round at the end. */
  function run(now, before = now) {
    if (signal.aborted) return;
    if (!player.paused && chunkAt(player.time)) {
      const next = player.time + Math.min((now - before) / 1000, 0.25);
      player.time = next > duration ? startOf(hit) : next;
    }
    requestAnimationFrame((later) => run(later, now));
  }

  requestAnimationFrame(run);
  return {
    element: h("div.player", {}, fill(element, scene), transport(given, player, draw, buttons)),
    at: () => momentBeyond(hit, player),
  };
}

function poseAt({ start, rate, frames }, time) {
  const place = Math.min((time - start) * rate, frames.length - 1);
  const [before, after, share] = [frames[Math.floor(place)], frames[Math.ceil(place)], place % 1];
  return before.map((joint, n) => joint.map((v, axis) => v + share * (after[n][axis] - v)));
}

/** The floor's height, and a size that holds every pose. */
function roomFor(frames) {
  let [floor, top, reach] = [Infinity, -Infinity, 0];
  for (const pose of frames) {
    for (const [x, y, z] of pose) {
      [floor, top] = [Math.min(floor, y), Math.max(top, y)];
      reach = Math.max(reach, Math.hypot(x - pose[0][0], z - pose[0][2]));
    }
  }
  return { floor, size: Math.max(top - floor, 1.5 * reach) || 1 };
}

/** The camera follows the first joint, so it is the floor that shows how the figure travels. */
function drawing(pose, { parents, sides, head }, { floor, size }, camera) {
  const [turn, tilt] = [camera.azimuth, camera.elevation].map((angle) => (angle * Math.PI) / 180);
  const [hubX, , hubZ] = pose[0];
  function seen([x, y, z]) {
    const [dx, up, dz] = [(x - hubX) / size, (y - floor) / size - 0.5, (z - hubZ) / size];
    const near = dz * Math.cos(turn) + dx * Math.sin(turn);
    return [
      dx * Math.cos(turn) - dz * Math.sin(turn),
      near * Math.sin(tilt) - up * Math.cos(tilt),
      near * Math.cos(tilt) + up * Math.sin(tilt),
    ];
  }
  const line = ([x1, y1], [x2, y2], name) => svg("line", { class: name, x1, y1, x2, y2 });

  const [cell, half] = [size / CELLS, 0.8 * size];
  const chord = (centre, n) => {
    const across = (Math.round(centre / cell) + n) * cell - centre;
    return [across, Math.sqrt(Math.max(half ** 2 - across ** 2, 0))];
  };
  const onFloor = (dx, dz) => seen([hubX + dx, floor, hubZ + dz]);
  const grid = Array.from({ length: 2 * CELLS + 1 }, (_, n) => {
    const [[x, deep], [z, wide]] = [chord(hubX, n - CELLS), chord(hubZ, n - CELLS)];
    return [
      line(onFloor(x, -deep), onFloor(x, deep), "floor"),
      line(onFloor(-wide, z), onFloor(wide, z), "floor"),
    ];
  });

  const [points, shade] = [pose.map(seen), pose.map(([x, , z]) => seen([x, floor, z]))];
  const depth = (joint) => points[joint][2] + points[parents[joint]][2];
  const bones = [...pose.keys()].filter((joint) => parents[joint] >= 0);
  bones.sort((a, b) => depth(a) - depth(b));
  const bone = (joint) => line(points[parents[joint]], points[joint], `bone ${sides[joint]}`);
  return [
    grid,
    bones.map((joint) => line(shade[parents[joint]], shade[joint], "shade")),
    bones.map(bone),
    head !== null && skull(points[parents[head]] ?? points[head], points[head]),
  ];
}

function skull([neckX, neckY, neckZ], [x, y, z]) {
  const [r, length] = [0.055, Math.hypot(x - neckX, y - neckY, z - neckZ) || 1];
  const beyond = (from, to) => to + (0.7 * r * (to - from)) / length;
  return svg("circle", { cx: beyond(neckX, x), cy: beyond(neckY, y), r });
}
