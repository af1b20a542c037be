// Starts the app. A new page is one module and one entry in PAGES.

import { learnAccess } from "./access.js";
import { watchActivity } from "./activity.js";
import { clusters } from "./pages/clusters.js";
import { duplicates } from "./pages/duplicates.js";
import { library } from "./pages/library.js";
import { map } from "./pages/map.js";
import { places } from "./pages/places.js";
import { search } from "./pages/search.js";
import { searchBar } from "./query/bar.js";
import { blank, read } from "./query/model.js";
import { startRouter } from "./router.js";
import { onTokenFromOtherTab, takeToken } from "./token.js";
import { fill, h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";

const PAGES = [search, map, places, duplicates, clusters, library];

function link({ name, label, symbol }, current) {
  const attributes = { href: `#/${name}`, "aria-current": name === current.name ? "page" : null };
  return h("a", attributes, icon(symbol), label);
}

takeToken();
addEventListener("popstate", () => takeToken() && location.reload());
onTokenFromOtherTab(() => location.reload());
await learnAccess();

const nav = document.querySelector("nav");
const showQuery = searchBar(document.querySelector("#bar"));
watchActivity(document.querySelector("#activity"));

startRouter(PAGES, (page, params) => {
  const query = [search, map, places].includes(page) ? read(params, page.name) : blank();
  const phrase = query.parts.find(({ type }) => type === "text")?.value;
  const inNav = nav.contains(document.activeElement);
  document.title = `${phrase ?? page.label} · Lookalike`;
  fill(
    nav,
    PAGES.map((each) => link(each, page)),
  );
  if (inNav) nav.querySelector("[aria-current]").focus();
  showQuery(query);
});
