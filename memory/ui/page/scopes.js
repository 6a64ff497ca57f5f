// Whose memories are shown, and the way to the others.

import { addressOf } from "./api.js";
import { el, nothing } from "./dom.js";
import { count } from "./words.js";

/** @import { Overview } from "./types.js" */

/** An empty scope links to this many others. The menu has them all. */
const LINKED = 12;

/** @param {Overview} overview */
export function scopeMenu({ scope, others, agent, memories }) {
  const options = [scope, ...others]
    .sort()
    .map((name) => el("option", { value: name, selected: name === scope }, name));
  const menu = el("select", { "aria-label": "Whose memories", "data-key": "scope" });
  options.forEach((option) => menu.append(option));
  menu.addEventListener("change", () => location.assign(addressOf("timeline", menu.value)));
  return [
    el("span", { class: "quiet" }, `${count(memories)} in`),
    others.length > 0 ? menu : el("strong", {}, scope),
    agent !== null && el("span", { class: "badge warn" }, `as ${agent} sees them`),
  ];
}

/** @param {Overview} overview */
export function emptyScope({ scope, others }) {
  if (others.length === 0) {
    const hint = "When an assistant remembers something for you, it will appear here.";
    return nothing("Nothing is remembered yet", el("p", {}, hint));
  }
  const links = others
    .slice(0, LINKED)
    .map((name) => el("li", {}, el("a", { href: addressOf("timeline", name) }, name)));
  return nothing(
    `Nothing is remembered in “${scope}”`,
    el("p", {}, "This store keeps memories under other names too. Look in one of these:"),
    el("ul", { class: "scopes" }, ...links),
    others.length > LINKED && el("p", {}, "The menu at the top has the rest."),
  );
}
