// One hit at full size, with its neighbours an arrow key away.

import { pressByKey } from "../grid/tile.js";
import { address, anew, blank, hasOneExample, keyOf, part } from "../query/model.js";
import { closeOnBack, go } from "../router.js";
import { button, guarded, iconButton } from "../ui/controls.js";
import { fill, h, isTaken } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { kindOf } from "../ui/names.js";
import { told } from "../ui/notices.js";
import { zoomButtons } from "../ui/zoom.js";
import { inPixels } from "./box.js";
import { detailsPanel } from "./details.js";
import { figureView } from "./figure.js";
import { fileChooser, hitOf } from "./files.js";
import { imageView } from "./image.js";
import { showMatches } from "./matches.js";
import { pager } from "./pages.js";
import { absenceNotice, listedPresence, presenceNow } from "./presence.js";
import { keepForNewSearch, keepForReload, takeWaiting } from "./reopening.js";
import { soundView } from "./sound.js";
import { pageText } from "./text.js";
import { turntableView } from "./turntable.js";
import { videoView } from "./video.js";

// A view takes {hit, hits, lights, locate(box, at), signal} and gives {element, startBox?, at?,
// zoom?}, where `at()` is the moment shown. A kind names its viewer, or is shown as a picture.
const VIEWS = { video: videoView, sound: soundView, turntable: turntableView, figure: figureView };
const TURNS = { PageUp: -1, PageDown: 1, ArrowUp: -1, ArrowDown: 1 };
const SWIPE = 60; // pixels
const AHEAD = 5; // hits left when more are asked for

let withDetails = matchMedia("(width >= 860px)").matches;

/**
 * Opens the hit that was open before a reload or a thumb, if one was: among `hits`, or alone if it
 * is not one of them. The options are those of `openViewer`.
 */
export async function reopenViewer(hits, options = {}) {
  const found = await takeWaiting(hits, options.more);
  if (!found || document.querySelector(".viewer[open]")) return;
  const isAlone = found[0] !== hits;
  openViewer(...found, isAlone ? { query: options.query, marks: options.marks } : options);
}

export function openViewer(hits, first, { query = blank(), marks, more, onclose } = {}) {
  let [index, showing, touched, pages, zoom] = [first, null, null, null, null];
  const step = (by) => index + by in hits && show(index + by);

  const header = h("header");
  const holder = h("div.holder");
  const [chooser, paging] = [h("div"), h("div")];
  const previous = iconButton("left", "Previous", () => step(-1), { class: "previous" });
  const next = iconButton("right", "Next", () => step(1), { class: "next" });
  const swiping = {
    onpointerdown({ pointerType, isPrimary, clientX, target }) {
      const free = target.matches(".stage, .zoom, .box-layer") && !zoom?.zoomed;
      touched = pointerType === "touch" && isPrimary && free ? clientX : null;
    },
    onpointerup({ clientX }) {
      const moved = (touched ?? clientX) - clientX;
      touched = null;
      if (Math.abs(moved) > SWIPE) step(Math.sign(moved));
    },
  };
  const tools = h("div.view-tools");
  const room = h("div.view", { tabindex: -1, ...swiping }, holder, previous, next, tools);
  const focus = () => (document.fullscreenElement === room ? room : dialog).focus();
  const toggleFullScreen = told(() =>
    document.fullscreenElement ? document.exitFullscreen() : room.requestFullscreen(),
  );
  const fullScreen =
    document.fullscreenEnabled &&
    iconButton("expand", "Full screen", toggleFullScreen, {
      "data-key": "f",
      title: "Full screen (F)",
    });
  const aside = h("aside.details", { "aria-label": "Details", hidden: !withDetails });
  const dialog = h(
    "dialog.viewer",
    {
      "aria-label": "Viewer",
      tabindex: -1,
      onfullscreenchange: focus,
      onkeydown(event) {
        if (!aside.contains(event.target)) zoom?.takeKey(event);
        const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (by && !isTaken(event)) step(by);
        else if (pages && event.key in TURNS && !isTaken(event) && !aside.contains(event.target))
          pages.turn(TURNS[event.key]);
        else pressByKey(dialog, event);
      },
      onclose() {
        showing.abort();
        dialog.remove();
        onclose?.(index);
      },
    },
    header,
    room,
    h("footer", {}, paging, chooser),
    aside,
  );

  function toggleDetails({ currentTarget }) {
    withDetails = !withDetails;
    [aside.hidden, currentTarget.ariaPressed] = [!withDetails, withDetails];
  }

  function showPages(hit) {
    if (pages?.file !== hit.file) {
      const found = () => hits.filter(({ good }) => good && query.parts.length > 0);
      pages = hit.page ? pager(hit, { found, open: (page) => show(index, page) }) : null;
      fill(paging, pages?.element);
    }
    pages?.update(hit);
  }

  /**
   * `hit` is that at `wanted`, unless another of its files or pages has been chosen. It is shown
   * at once, and again with its `checked` presence if that is not as it was listed.
   */
  function show(wanted, hit = hits[wanted], checked = null) {
    index = wanted;
    showing?.abort();
    const { signal } = (showing = new AbortController());
    const presence = checked ?? listedPresence(hit);
    const isThere = presence === "there";
    if (!checked) {
      presenceNow(hit, signal).then((now) => {
        if (now && now !== presence && !signal.aborted) show(wanted, hit, now);
      });
    }
    const stack = hits[index];
    const found = hit.page && hit.page !== stack.page ? hit : stack;
    const text = pageText(hit, query, signal);
    const choose = told(async (file) => {
      const inMenu = document.activeElement.matches("select");
      show(wanted, await hitOf(stack, file, signal));
      if (inMenu) chooser.querySelector("select").focus();
    });
    const search = (extra, locate = false) =>
      go(address({ ...anew(query, part("like", keyOf(hit), extra)), locate }));
    const locate = (shares, at) => {
      search({ box: inPixels(shares, hit), at }, true);
    };
    const view = (VIEWS[kindOf(hit).viewer] ?? imageView)({
      hit: { ...hit, offline: !isThere },
      hits: hit === stack ? hits : [hit],
      lights: text.lights,
      locate,
      signal,
    });
    const action = (label, symbol, key, act) =>
      button(label, act, { symbol, "data-key": key, title: `${label} (${key.toUpperCase()})` });

    const save = guarded(() => download(hit.media.download));
    // A thumb starts a new search, which closes the viewer.
    const onmark = () => dialog.open || keepForNewSearch(stack, index);

    zoom = view.zoom;
    fill(holder, view.element, absenceNotice(presence));
    fill(tools, zoom && zoomButtons(zoom), fullScreen);
    fill(
      header,
      iconButton("close", "Close", () => dialog.close()),
      h("h2.clipped", {}, hit.name),
      h("span.figure", {}, `No. ${index + 1}`),
      hit.inliers > 0 &&
        !hit.sound &&
        hasOneExample(query) &&
        action(
          "Matched points",
          "compare",
          "m",
          told(() => showMatches(query, hit, signal)),
        ),
      view.startBox && action("Find an object", "box", "b", view.startBox),
      hit.sound && action("Find this recording", "sound", "b", () => search({ at: view.at?.() }, true)),
      action("Similar", "search", "s", () => search({ at: view.at?.() })),
      h("span.holder", { onclick: onmark }, marks?.(found)),
      isThere &&
        iconButton("download", "Download", save, { "data-key": "d", title: "Download (D)" }),
      iconButton("info", "Details", toggleDetails, {
        "aria-pressed": withDetails,
        "data-key": "i",
      }),
    );
    fill(chooser, fileChooser(stack, hit, choose));
    showPages(hit);
    fill(aside, detailsPanel(hit, { stack, found, text: text.panel, presence, signal }));
    [previous.disabled, next.disabled] = [-1, 1].map((by) => !(index + by in hits));
    const focused = document.activeElement;
    if (!dialog.contains(focused) || focused.disabled) focus();
    keepForReload(stack, index);
    if (index + AHEAD >= hits.length) more?.();
  }

  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  closeOnBack(dialog);
  show(first);
}
