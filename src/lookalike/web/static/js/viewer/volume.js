// Mute and volume, which all players share and the browser remembers.

import { iconButton } from "../ui/controls.js";
import { clamp, h } from "../ui/dom.js";
import { changeIcon, showShare } from "./transport.js";

const [VOLUME, MUTED] = ["lookalike.volume", "lookalike.muted"];
const changes = new EventTarget();

const volume = () => clamp(Number(localStorage.getItem(VOLUME)) || 1, 0, 1);
const isMuted = () => localStorage.getItem(MUTED) === "true";

function keep(name, value) {
  localStorage.setItem(name, value);
  changes.dispatchEvent(new Event("change"));
}

export function volumeControl(video, signal) {
  const mute = iconButton("volume", "Mute", () => keep(MUTED, !video.muted));
  const slider = h("input.level", {
    type: "range",
    "aria-label": "Volume",
    max: 1,
    step: 0.05,
    oninput() {
      const level = slider.valueAsNumber;
      if (level) keep(VOLUME, level); // never 0, so that there is a level to come back to
      keep(MUTED, !level);
    },
  });

  function apply() {
    [video.volume, video.muted] = [volume(), isMuted()];
    mute.ariaPressed = video.muted;
    changeIcon(mute, video.muted ? "mute" : "volume");
    slider.value = video.muted ? 0 : volume();
    slider.ariaValueText = `${Math.round(100 * slider.value)}%`;
    showShare(slider);
  }

  changes.addEventListener("change", apply, { signal });
  apply();
  return h("div.volume", {}, mute, slider);
}
