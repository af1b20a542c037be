// Features and kinds of media, by the names that people know.

import { capital } from "./format.js";

const FEATURES = {
  text: "Your description",
  palette: "Your colours",
  words: "Your words",
  semantic: "Subject",
  appearance: "Look",
  keypoints: "Same object",
  aggregate: "Fine detail",
  color: "Colour",
  edges: "Lines",
  shape: "Outline",
  fingerprint: "Same footage",
  motion: "Video motion",
  peaks: "Same recording",
  mesh: "3D shape",
  poses: "Body motion",
};
const KINDS = {
  image: { label: "Picture", symbol: "image" },
  video: { label: "Video", symbol: "play" },
  audio: { label: "Sound", symbol: "sound" },
  mesh: { label: "3D model", symbol: "cube" },
  mocap: { label: "Motion capture", symbol: "figure" },
};

export const featureName = (name) => FEATURES[name] ?? capital(name.replaceAll("_", " "));

export const kindOf = ({ kind, sound }) =>
  sound && kind === "video"
    ? { label: "Sound track", symbol: "sound" }
    : (KINDS[kind] ?? { label: capital(kind), symbol: "info" });

/** Whether it has pixels of its own, rather than a drawing that stands for it. */
export const isPicture = ({ kind, sound }) => !sound && (kind === "image" || kind === "video");
