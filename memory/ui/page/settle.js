// The disputes and the doubts that wait for the person's word.

import { call } from "./api.js";
import { el, heading, nothing, pager } from "./dom.js";
import { sideBySide } from "./pair.js";

/** @import { Paged, Pair, View } from "./types.js" */

/**
 * @param {object} part
 * @param {string} part.title
 * @param {string} part.note
 * @param {string} [part.onwards]
 * @param {(cursor?: string) => Promise<Paged<Pair>>} part.load
 */
function section({ title, note, onwards, load }) {
  /** @type {string[]} */
  const cursors = [];
  return async () => {
    const { results, next } = await load(cursors.at(-1));
    if (results.length === 0 && next === null && cursors.length === 0) return null;
    return el(
      "section",
      { class: "unsettled" },
      el("h2", {}, title),
      el(
        "p",
        { class: "quiet" },
        results.length > 0 ? note : "None among the memories just looked at.",
      ),
      ...results.map(sideBySide),
      pager(cursors, next, onwards),
    );
  };
}

/** @returns {View} */
export function settleView() {
  const sections = [
    section({
      title: "These disagree",
      note: "Something tried to replace a memory, and that needs your word.",
      load: (cursor) => call("conflicts", { disputed: true, cursor }),
    }),
    section({
      title: "These seem to be about the same thing",
      note: "This is a guess. Both are used until you choose.",
      load: (cursor) => call("conflicts", { disputed: false, cursor }),
    }),
    section({
      title: "These may be out of date",
      note: "The later memory seems to replace the earlier one. This is a guess.",
      onwards: "Look further back",
      load: (cursor) => call("doubts", { cursor }),
    }),
  ];
  return async () => {
    const shown = (await Promise.all(sections.map((draw) => draw()))).filter(Boolean);
    return [
      heading(
        "To settle",
        "Memories that may not both be true. Nothing is erased when you choose.",
      ),
      ...shown,
      shown.length === 0 && nothing("Nothing to settle"),
    ];
  };
}
