// Line icons on a 24-pixel square.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const card = (x, y, w, h) =>
  `M${x + 2} ${y}h${w - 4}q2 0 2 2v${h - 4}q0 2-2 2h${4 - w}q-2 0-2-2v${4 - h}q0-2 2-2z`;

const PATHS = {
  alert: `${ring(12, 12, 9)}M12 7.5v5.5M12 16.4v.1`,
  box: "M4 9V6q0-2 2-2h3M15 4h3q2 0 2 2v3M20 15v3q0 2-2 2h-3M9 20H6q-2 0-2-2v-3M12 9v6M9 12h6",
  calendar: `${card(4, 5.5, 16, 14.5)}M4 10.5h16M8.5 3.5v4M15.5 3.5v4`,
  check: "M5.5 12.5l4.5 4.5l8.5-9.5",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  clusters: `${ring(12, 7, 3.5)}${ring(6.5, 16.5, 3.5)}${ring(17.5, 16.5, 3.5)}`,
  color: "M12 3.5c3.5 4 6.5 7.2 6.5 10.5a6.5 6.5 0 0 1-13 0c0-3.3 3-6.5 6.5-10.5z",
  compare: `${card(3, 5, 18, 14)}M12 3v18`,
  copy: `${card(9, 9, 11, 11)}M15 6q0-2-2-2H6q-2 0-2 2v7q0 2 2 2`,
  cube: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  down: "M8 13V4H4v9zM8 13l4 8q2.5-.5 2-3.5l-.5-3H19q2 0 1.5-2.5l-1.5-6q-.5-2-2.5-2H8",
  download: "M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14",
  figure: `${ring(13, 4.5, 2)}M12.5 8l-1.5 6l4 2.5V21M11 14l-3.5 7M6.5 12l2-3l4-1l2.5 3.5h3.5`,
  filter: "M4 7h16M7 12h10M10 17h4",
  folder: "M3 7q0-2 2-2h4l2 2.5h8q2 0 2 2V17q0 2-2 2H5q-2 0-2-2z",
  image: `${card(3, 4, 18, 16)}${ring(8.5, 9.5, 1.5)}M4 18l5-4.5l3 2.5l4-4.5l5 5`,
  info: `${ring(12, 12, 9)}M12 11v5.5M12 7.5v.1`,
  expand: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  left: "M14.5 5.5L8 12l6.5 6.5",
  map: "M4 6.5l5-2l6 2l5-2v13l-5 2l-6-2l-5 2zM9 4.5v13M15 6.5v13",
  minus: "M6 12h12",
  mute: "M4 10v4h3.5l4.5 4V6l-4.5 4zM16 9.5l5 5M21 9.5l-5 5",
  pause: "M9 6v12M15 6v12",
  pen: "M4 20l1-4.5L16 4.5q1-1 2 0l1.5 1.5q1 1 0 2L8.5 19zM14 6.5l3.5 3.5",
  person: `${ring(12, 8, 3.5)}M5 20q0-6 7-6t7 6`,
  pin: `M12 21c-4-4.5-6.5-7.5-6.5-11a6.5 6.5 0 0 1 13 0c0 3.5-2.5 6.5-6.5 11z${ring(12, 10, 2.2)}`,
  play: "M8 5.5v13l10.5-6.5z",
  plus: "M6 12h12M12 6v12",
  redo: "M15 5l4.5 4.5L15 14M19.5 9.5H9a4.75 4.75 0 0 0 0 9.5h4",
  right: "M9.5 5.5L16 12l-6.5 6.5",
  search: `${ring(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  sound: "M4 10.5v3M8 7v10M12 4v16M16 8v8M20 10.5v3",
  star: "M12 3.5l2.6 5.6l6 .7l-4.4 4.2l1.1 6l-5.3-3l-5.3 3l1.1-6L3.4 9.8l6-.7z",
  tag: "M4 4h7.5l8 8q1 1 0 2L14 19.5q-1 1-2 0l-8-8zM8.5 8.5v.1",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13M10.5 11v5.5M13.5 11v5.5",
  tune: `M4 8h9M17 8h3M4 16h3M11 16h9${ring(15, 8, 2)}${ring(9, 16, 2)}`,
  undo: "M9 5L4.5 9.5L9 14M4.5 9.5H15a4.75 4.75 0 0 1 0 9.5h-4",
  up: "M8 11v9H4v-9zM8 11l4-8q2.5.5 2 3.5l-.5 3H19q2 0 1.5 2.5l-1.5 6q-.5 2-2.5 2H8",
  volume: "M4 10v4h3.5l4.5 4V6l-4.5 4zM15.5 9.5q2 2.5 0 5M18 7q4 5 0 10",
  words: "M4 7h16M4 12h16M4 17h9",
};

export function icon(name) {
  const attributes = { class: `icon ${name}-icon`, viewBox: "0 0 24 24", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: PATHS[name] ?? PATHS.info }));
}
