// Why a hit's file can't be shown, in words.

import * as api from "../api.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const REASONS = {
  changed: "This file has changed since it was indexed.",
  missing: "This file has been moved, renamed or deleted.",
  offline: "Its drive is not connected, or its folder can’t be reached.",
  dropped: "This file has changed or gone since these hits were listed. Search again.",
};

/** As it was when the hit was listed. */
export const listedPresence = ({ offline, missing }) =>
  missing ? "missing" : offline ? "offline" : "there";

/** As it is now, or undefined if the server does not say. */
export const presenceNow = ({ file, item }, signal) =>
  api.get(`files/${file}/items/${item}/presence`, signal).then(
    ({ presence }) => presence,
    ({ code }) => (code === "missing" ? "dropped" : undefined),
  );

export const absenceNotice = (presence) =>
  presence in REASONS &&
  h(
    "p.absence",
    { role: "status" },
    icon("alert"),
    `${REASONS[presence]} Only its saved thumbnail is shown.`,
  );
