// The server's token. Storage is kept for one port alone, unlike a cookie.
//
// A token from the address is this tab's own until `keepToken` gives it to the others.

const KEY = "lookalike.token";

export const keptToken = () => localStorage.getItem(KEY);
export const token = () => sessionStorage.getItem(KEY) ?? keptToken();

/** Moves a token out of the address, and says whether there was one. */
export function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  sessionStorage.setItem(KEY, given);
  history.replaceState(null, "", `${location.pathname}#/search`);
  return true;
}

export function keepToken(given = token()) {
  localStorage.setItem(KEY, given);
  sessionStorage.removeItem(KEY);
}

export function onTokenFromOtherTab(listener) {
  addEventListener("storage", ({ key }) => key === KEY && listener());
}
