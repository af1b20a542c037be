// The server's token. Local storage is kept for one port alone, unlike a cookie.

const KEY = "lookalike.token";

export const token = () => localStorage.getItem(KEY);

/** Moves a token out of the address, and says whether there was one. */
export function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  localStorage.setItem(KEY, given);
  history.replaceState(null, "", `${location.pathname}#/search`);
  return true;
}

export function onTokenFromOtherTab(listener) {
  addEventListener("storage", ({ key }) => key === KEY && listener());
}
