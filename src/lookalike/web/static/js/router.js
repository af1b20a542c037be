// Shows the page that the address names: `#/name?parameters`.
//
// A page is {name, label, symbol, show({root, params, signal, memory})}. It fills `root` once it
// has something to show, and stops when `signal` is aborted. `memory` is its own for that entry of
// the history, so that Back finds things as they were left.

import * as entries from "./history.js";
import { fill } from "./ui/dom.js";
import { failure } from "./ui/failure.js";

const REMEMBERED = 20;
const root = document.querySelector("main");
const memories = new Map();
let pages, onshow, controller;

export function startRouter(allPages, listener) {
  [pages, onshow] = [allPages, listener];
  entries.followHistory(() => show());
}

export function go(address, memory) {
  controller?.abort(); // first, as it closes the dialogs that belong to the page
  entries.addEntry(address);
  show(memory);
}

export const refresh = (memory) => show(memory ?? {});

/** Makes Back close a dialog that belongs to the page. So does leaving the page. */
export function closeOnBack(dialog) {
  const open = new AbortController();
  controller.signal.addEventListener("abort", () => dialog.close(), { signal: open.signal });
  dialog.addEventListener("close", () => open.abort());
  entries.addDialog(dialog);
}

async function show(given) {
  controller?.abort();
  const { signal } = (controller = new AbortController());
  const memory = recall(given);
  const [, name, search] = entries.currentAddress().match(/^#\/(\w+)\??(.*)/) ?? [];
  const page = pages.find((each) => each.name === name) ?? pages[0];
  const params = new URLSearchParams(search);
  onshow(page, params);
  root.ariaBusy = true;
  try {
    await page.show({ root, params, signal, memory });
  } catch (error) {
    if (!signal.aborted)
      fill(
        root,
        failure(error, () => refresh(), signal),
      );
  }
  if (signal.aborted) return;
  root.ariaBusy = false;
  fill(document.querySelector("#announcer"), root.querySelector("h1, h2")?.textContent);
  scrollTo(0, memory.scroll ?? 0);
  addEventListener("scroll", () => (memory.scroll = scrollY), { passive: true, signal });
}

function recall(given) {
  const entry = entries.currentEntry();
  const memory = given ?? memories.get(entry) ?? {};
  memories.delete(entry);
  memories.set(entry, memory);
  if (memories.size > REMEMBERED) memories.delete(memories.keys().next().value);
  return memory;
}
