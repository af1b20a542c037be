// The browser's history: an entry for each page, and above it one for each open dialog.
//
// An entry's state is {entry, overlay}: the page's id, and how many dialogs are open on it. It lasts
// over a reload. Steps back take a while, so other changes wait for them.

let dialogs = [];
let entry; // the id of the page that is shown
let unwritten = null; // its address, until that is in the history
let leaving = null; // the id that a step back of ours began from

const depth = () => history.state?.overlay ?? 0;

export const currentEntry = () => entry;

export const currentAddress = () => unwritten ?? location.hash;

/** Calls `onarrive` now, and whenever the user goes to another entry. */
export function followHistory(onarrive) {
  function arrive() {
    for (const dialog of dialogs) dialog.close();
    [entry, unwritten] = [history.state?.entry ?? Math.random(), null];
    history.replaceState({ ...history.state, entry }, "");
    onarrive();
  }

  history.scrollRestoration = "manual";
  addEventListener("popstate", ({ state }) => {
    const isOurs = leaving !== null && state?.entry === leaving;
    leaving = null;
    if (isOurs) updateHistory();
    else if (state?.entry !== entry) arrive();
    else if (dialogs.length) for (const dialog of dialogs.slice(depth())) dialog.close();
    else if (!depth()) history.back(); // that step only left a dialog that a reload had closed
  });
  arrive();
}

/** Dialogs that are open stay above the new entry, so that Back closes them first. */
export function addEntry(address) {
  [entry, unwritten] = [Math.random(), address];
  updateHistory();
}

/** Makes Back close an open dialog, and do nothing else. */
export function addDialog(dialog) {
  dialogs.push(dialog);
  dialog.addEventListener("close", updateHistory);
  updateHistory();
}

/** Writes what has changed, and leaves the entries of dialogs that are no longer open. */
function updateHistory() {
  dialogs = dialogs.filter(({ open }) => open);
  if (leaving !== null) return;
  // A new page takes the place of the first dialog's entry.
  const surplus = depth() - (unwritten ? 1 : dialogs.length);
  if (surplus > 0) {
    leaving = history.state.entry;
    return history.go(-surplus);
  }
  if (unwritten) {
    const replace = depth() > 0 || unwritten === location.hash;
    history[replace ? "replaceState" : "pushState"]({ entry }, "", unwritten);
    unwritten = null;
  }
  while (depth() < dialogs.length) {
    history.pushState({ ...history.state, overlay: depth() + 1 }, "");
  }
}
