// Taking selected hits away: as their files, as clips, or as a timeline for a video editor.

import * as api from "../api.js";
import { button, field, form, modal, select, submit } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { bytes, count } from "../ui/format.js";
import { progressBar, toast, told } from "../ui/notices.js";

const FORMS = [
  ["files", "The files, as a ZIP"],
  ["clips", "Clips, as a ZIP"],
  ["fcpxml", "A timeline for Final Cut (.fcpxml)"],
  ["xml", "A timeline for Premiere (.xml)"],
  ["otio", "A timeline for Resolve (.otio)"],
  ["edl", "An edit list (.edl)"],
];
const HINTS = {
  files: "The originals, with their sidecars and other halves. Same names get a number.",
  clips: "Each shot or stretch of sound that was found, as a file of its own.",
  timeline: "The hits end to end. It names the files by their paths, and holds no media.",
};

export function askForDownload(chosen) {
  const hint = h("p.hint");
  const seconds = { name: "handles", type: "number", min: 0, max: 3600, step: "any", value: 0 };
  const handles = field("Extra seconds at both ends", h("input", seconds));
  const explain = () => {
    fill(hint, HINTS[choice.value] ?? HINTS.timeline);
    handles.hidden = choice.value === "files";
  };
  const choice = select(FORMS, "files", { name: "as", autofocus: true, onchange: explain });
  const working = h("div", { hidden: true }, progressBar());
  const stopping = new AbortController();
  explain();

  const content = (close) => {
    const start = told(async ({ as, handles }) => {
      const body = { ...chosen.body({ shownOnly: as !== "files" }), handles: Number(handles) };
      working.hidden = false;
      await fetchAs(as, body, close, stopping.signal).finally(() => (working.hidden = true));
    });
    const end = h("div.end", {}, submit("Download"));
    return form(start, field("Download as", choice), hint, handles, working, end);
  };
  modal("Download", content, { class: "small" }).addEventListener("close", () => stopping.abort());
}

async function fetchAs(format, body, close, signal) {
  if (!(format in HINTS)) {
    const answer = await api.post("downloads/timeline", { ...body, format }, signal);
    download(await answer.blob(), `lookalike.${format}`);
    return close();
  }
  const clips = format === "clips";
  const prepared = await api.ask("downloads", { ...body, clips }, signal);
  const what = count(prepared.files, clips ? "clip" : "file");
  const start = () => {
    download(prepared.address);
    toast(`Downloading ${what}${clips ? "" : `, ${bytes(prepared.bytes)}`}.`);
  };
  close();
  if (prepared.left_out) tellLeftOut(prepared, `Download ${what}`, start);
  else start();
}

function tellLeftOut({ files, left_out: total, reasons }, label, start) {
  const content = (close) => {
    const confirmed = () => {
      close();
      start();
    };
    return [
      h("ul.reasons", { tabindex: 0 }, reasons.map((reason) => h("li.path", {}, reason))),
      files > 0 && h("p.hint", {}, "“Left out.txt” in the ZIP will list them."),
      files > 0 && h("div.end", {}, button(label, confirmed, { class: "primary" })),
    ];
  };
  modal(`${count(total, "file")} can’t be downloaded`, content);
}
