// One memory, as it stands in a list.

import { button, el } from "./dom.js";
import { badges, day, hasEnded, source } from "./words.js";

/** @import { Child, Memory } from "./types.js" */

// Characters that a model reads and a person would not see, or that turn the text around.
const UNSEEN = /(?![\t\n\r])[\p{Cc}\u200B\u202A-\u202E\u2066-\u2069\u{E0000}-\u{E007F}]/gu;

/**
 * The text, with a code in the place of each character that would not be seen.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(UNSEEN, (unseen) => {
    return `[U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}]`;
  });
}

/**
 * @param {Memory} memory
 * @param {Child[]} parts What shows its text.
 */
export function textOf(memory, parts = [visible(memory.text)]) {
  const { passage } = memory;
  const [before, after] = [passage && passage.start > 0, passage && passage.end < passage.of];
  return el("p", { class: "text", dir: "auto" }, before && "… ", ...parts, after && " …");
}

/**
 * The sentence that a fact was drawn from, if it says something else.
 * @param {Memory} memory
 */
export function sentenceOf({ sentence, text }) {
  if (!sentence || sentence === text) return null;
  return el(
    "p",
    { class: "sentence" },
    "The words were: ",
    el("q", { dir: "auto" }, visible(sentence)),
  );
}

/**
 * Who said it and when, and how it stands.
 * @param {Memory} memory
 */
export function byline(memory, withDay = true) {
  const who = el("bdi", {}, source(memory), memory.agent && `, through ${memory.agent}`);
  const when = el("time", { datetime: memory.time }, day(memory.time));
  return el(
    "p",
    { class: "byline" },
    ...badges(memory).map(([label, tone]) => el("span", { class: `badge ${tone}` }, label)),
    el("span", {}, who, withDay && " · ", withDay && when),
  );
}

/**
 * Asks for a memory's case file to be shown.
 * @param {string} id
 */
export function showDetails(id) {
  document.dispatchEvent(new CustomEvent("details", { detail: id }));
}

/** @param {Memory} memory */
export function detailsButton({ id, text }) {
  const label = `Details of: ${visible(text.slice(0, 80))}`;
  return button("Details", () => showDetails(id), {
    class: "plain open",
    "data-key": id,
    "aria-label": label,
  });
}

/**
 * @param {Memory} memory
 * @param {{withDay?: boolean, opens?: boolean, below?: Child[]}} options
 */
export function card(memory, { withDay = true, opens = true, below = [] } = {}) {
  const words = el("div", {}, textOf(memory), sentenceOf(memory), byline(memory, withDay));
  // A team's copy is not of this scope, and has no case file here.
  const top = el(
    "div",
    { class: "card-top" },
    words,
    opens && !memory.team && detailsButton(memory),
  );
  return el("li", { class: hasEnded(memory) ? "card ended" : "card" }, top, ...below);
}

/**
 * @param {Memory[]} memories
 * @param {Parameters<typeof card>[1]} [options]
 */
export function cards(memories, options) {
  return el("ul", { class: "cards" }, ...memories.map((memory) => card(memory, options)));
}
