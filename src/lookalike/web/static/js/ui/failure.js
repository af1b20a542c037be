// What a page shows when it could not be loaded.

import { button } from "./controls.js";
import { notice, progressBar } from "./notices.js";

const RETRY_MS = 2000;
const WAITS = { preparing: "Getting the model ready", busy: "One moment" };
const TITLES = {
  stopped: "Lookalike is not running",
  token: "This page needs its key",
  usage: "That search can’t be run",
  missing: "Something is no longer here",
};

export function failure({ code, message }, retry, signal) {
  if (code in WAITS) {
    setTimeout(() => signal.aborted || retry(), RETRY_MS);
    return notice("download", WAITS[code], message, progressBar());
  }
  const action = ["usage", "missing"].includes(code)
    ? button("Go back", () => history.back())
    : code !== "token" && button("Try again", retry);
  return notice("alert", TITLES[code] ?? "That didn’t work", message, action);
}
