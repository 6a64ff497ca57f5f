// Which view is shown, and the bar above it.

import { addressOf, call, readAddress } from "./api.js";
import { closeDetails } from "./details.js";
import { byId, el, fill, loader } from "./dom.js";
import { clearNotices } from "./notice.js";
import { profileView } from "./profile.js";
import { emptyScope, scopeMenu } from "./scopes.js";
import { searchView } from "./search.js";
import { settleView } from "./settle.js";
import { timelineView } from "./timeline.js";

/** @import { Paged, Pair } from "./types.js" */

const TABS = [
  { name: "timeline", title: "Timeline", make: timelineView },
  { name: "about", title: "About you", make: profileView },
  { name: "settle", title: "To settle", make: settleView },
];

const query = /** @type {HTMLInputElement} */ (byId("query"));
const load = loader(byId("view"));
let shown = { name: "timeline", view: timelineView() };
/** It is kept out of the address, since the browser's history would outlast a forgetting. */
let asked = "";

/** @param {Paged<Pair>} disputes */
function tabs({ results, next }) {
  const waiting = el(
    "span",
    { class: "badge bad", title: "Disagreements" },
    `${results.length}${next ? "+" : ""}`,
  );
  return TABS.map(({ name, title }) =>
    el(
      "a",
      { href: addressOf(name), "data-key": name, "aria-current": name === shown.name && "page" },
      title,
      name === "settle" && results.length > 0 && waiting,
    ),
  );
}

function draw() {
  const own = shown;
  load(async () => {
    const [overview, disputes] = await Promise.all([
      call("overview", {}),
      call("conflicts", { disputed: true }),
    ]);
    if (own !== shown) return [];
    fill(byId("scope"), scopeMenu(overview));
    fill(byId("tabs"), tabs(disputes));
    // A scope with nothing of its own can still search its teams.
    return overview.memories === 0 && own.name !== "search" ? [emptyScope(overview)] : own.view();
  });
}

function follow() {
  const wanted = readAddress().get("view");
  const { name, title, make } =
    wanted === "search" && asked
      ? { name: wanted, title: "Results", make: () => searchView(asked) }
      : (TABS.find((tab) => tab.name === wanted) ?? TABS[0]);
  shown = { name, view: make() };
  query.value = name === "search" ? asked : "";
  document.title = `${title} · Slotwise`;
  closeDetails();
  clearNotices();
  document.querySelector("dialog.question")?.remove();
  scrollTo(0, 0);
  draw();
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  asked = query.value.trim();
  const address = addressOf(asked ? "search" : "timeline");
  if (location.hash !== address) history.pushState(null, "", address);
  follow();
});

document.addEventListener("keydown", (event) => {
  const isBusy = document.querySelector("dialog[open], :is(input, textarea, select):focus");
  if (event.key === "/" && !isBusy && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    query.focus();
    query.select();
  }
});

document.addEventListener("redraw", draw);
addEventListener("hashchange", follow);
follow();
