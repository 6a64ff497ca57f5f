// What an assistant would be given for a question, and why.

import { call } from "./api.js";
import { card } from "./card.js";
import { button, checkbox, el, heading, nothing, redraw } from "./dom.js";
import { sideBySide } from "./pair.js";
import { reasonsAmong } from "./reasons.js";

/** @import { Hit, View } from "./types.js" */

const STEP = 10;
const MOST = 200;

/**
 * @param {Hit} hit
 * @param {Node} reasons
 */
function result(hit, reasons) {
  const { memory, unsettled } = hit;
  const invitation = unsettled?.disputed
    ? "Settle the disagreement"
    : "Compare with the later memory";
  const choice =
    unsettled &&
    el("details", { class: "compare" }, el("summary", {}, invitation), sideBySide(unsettled));
  return card(memory, { below: [reasons, choice] });
}

/**
 * @param {string} query
 * @returns {View}
 */
export function searchView(query) {
  let k = STEP;
  let history = false;
  return async () => {
    const hits = await call("search", { query, k, history });
    const toggle = checkbox("Also what is no longer true", history, (checked) => {
      history = checked;
      redraw();
    });
    const showMore = () => {
      k += STEP;
      redraw();
    };
    // Rules and a team's memories are added beyond those that were asked for.
    const found = hits.filter(({ reasons }) => reasons.length > 0).length;
    const reasonsOf = reasonsAmong(hits);
    return [
      heading("Results", "What an assistant would be given for this, the best first.", toggle),
      found === 0 &&
        !hits.some(({ memory }) => memory.team) &&
        nothing("Nothing is remembered about that", el("p", {}, "Try other words, or fewer.")),
      el("ol", { class: "cards results" }, ...hits.map((hit) => result(hit, reasonsOf(hit)))),
      found >= k && k < MOST && el("div", { class: "pager" }, button("Show more", showMore)),
    ];
  };
}
