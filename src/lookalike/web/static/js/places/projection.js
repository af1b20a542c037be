// Web Mercator, on a map whose side is 1. `x` runs on past 0 and 1, as the world repeats.

import { clamp } from "../ui/dom.js";

const EDGE = 85.05; // the latitude at which the map ends
const RADIANS = Math.PI / 180;

export const xOf = (longitude) => (longitude + 180) / 360;

export const yOf = (latitude) =>
  0.5 - Math.asinh(Math.tan(clamp(latitude, -EDGE, EDGE) * RADIANS)) / (2 * Math.PI);

export const longitudeOf = (x) => (x - Math.floor(x)) * 360 - 180;

export const latitudeOf = (y) => Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) / RADIANS;
