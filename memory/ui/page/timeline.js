// Everything that was said, the latest first, a page at a time.

import { call } from "./api.js";
import { cards } from "./card.js";
import { checkbox, el, heading, nothing, pager, redraw } from "./dom.js";
import { day } from "./words.js";

/** @import { Memory, View } from "./types.js" */

/** @param {Memory[]} memories */
function byDay(memories) {
  /** @type {Map<string, Memory[]>} */
  const days = new Map();
  for (const memory of memories) {
    const name = day(memory.time, "long");
    days.set(name, [...(days.get(name) ?? []), memory]);
  }
  return [...days].map(([name, own]) =>
    el("div", { class: "day" }, el("h2", {}, name), cards(own, { withDay: false })),
  );
}

/** @returns {View} */
export function timelineView() {
  /** @type {string[]} */
  let cursors = [];
  let history = true;
  let until = "";

  const startAgain = () => {
    cursors = [];
    redraw();
  };
  const dayForm = () => {
    const input = el("input", { type: "date", value: until, max: "9999-12-31", "data-key": "day" });
    const go = el("button", { "data-key": "go" }, "Go");
    const form = el("form", { class: "controls" }, el("label", {}, "Up to ", input), go);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      until = input.value;
      startAgain();
    });
    return form;
  };

  return async () => {
    const asked = { until: until || undefined, history, cursor: cursors.at(-1) };
    const { results, next } = await call("timeline", asked);
    const toggle = checkbox("Only what is still true", !history, (checked) => {
      history = !checked;
      startAgain();
    });
    return [
      el(
        "section",
        {},
        heading("Timeline", "What was said, the latest first.", toggle, dayForm()),
        ...byDay(results),
        results.length === 0 && nothing("No memory fits these choices"),
        pager(cursors, next),
      ),
    ];
  };
}
