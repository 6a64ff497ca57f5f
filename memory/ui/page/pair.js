// Two memories side by side, and the choice between them.

import { call } from "./api.js";
import { byline, detailsButton, sentenceOf, textOf, visible } from "./card.js";
import { button, el } from "./dom.js";
import { attempt, notify } from "./notice.js";

/** @import { Memory, Pair } from "./types.js" */

const WORD = /([\p{L}\p{M}\p{N}]+)/u;

/**
 * A text, with a mark on each word that the other lacks.
 * @param {string} text
 * @param {string} other
 */
function withDifferences(text, other) {
  const theirs = new Set(other.toLowerCase().split(WORD));
  // Splitting leaves the words at the odd places.
  const isOwn = (/** @type {string} */ part, /** @type {number} */ at) =>
    at % 2 === 1 && !theirs.has(part.toLowerCase());
  return visible(text)
    .split(WORD)
    .map((part, at) => (isOwn(part, at) ? el("mark", {}, part) : part));
}

/**
 * @param {Pair} pair
 * @param {string} keep A memory's id, or "both".
 */
async function settle({ conflict, older, newer }, keep) {
  const { superseded } = await (conflict === null
    ? call("settle", { older: older.id, newer: newer.id, keep })
    : call("resolve", { id: conflict, keep }));
  if (superseded === null) return notify("Settled. Both are kept.");
  notify("Settled. The other one stays in the timeline, marked as replaced.", () =>
    call("correct", { id: superseded, undo: true }),
  );
}

/** @param {Pair} pair */
export function sideBySide(pair) {
  // A conflict has them in the order of writing, which need not be the order of their dates.
  const [older, newer] = [pair.older, pair.newer].sort(
    (a, b) => Date.parse(a.time) - Date.parse(b.time),
  );
  const choice = (/** @type {string} */ label, /** @type {string} */ keep) =>
    button(label, () => attempt(() => settle(pair, keep)), {
      "data-key": `${older.id} ${newer.id} ${keep}`,
    });
  const side = (
    /** @type {string} */ name,
    /** @type {Memory} */ own,
    /** @type {Memory} */ other,
  ) =>
    el(
      "div",
      { class: "side" },
      el("div", { class: "side-head" }, el("span", { class: "label" }, name), detailsButton(own)),
      textOf(own, withDifferences(own.text, other.text)),
      sentenceOf(own),
      byline(own),
      choice(`The ${name.toLowerCase()} one is right`, own.id),
    );
  return el(
    "div",
    { class: "pair", role: "group", "aria-label": "Two memories to choose between" },
    side("Earlier", older, newer),
    side("Later", newer, older),
    el("div", { class: "both" }, choice("Both are true", "both")),
  );
}
