// What an assistant is told about the person, by topic.

import { addressOf, call } from "./api.js";
import { cards } from "./card.js";
import { el, heading, nothing } from "./dom.js";
import { count } from "./words.js";

/** @import { Memory, View } from "./types.js" */

/** In tokens. It is far more than an assistant takes, since a person wants the whole picture. */
const BUDGET = 20_000;

/**
 * @param {string} name
 * @param {Memory[]} memories
 */
function topic(name, memories) {
  if (memories.length === 0) return null;
  return el("section", { class: "topic" }, el("h2", {}, name), cards(memories));
}

/** @returns {View} */
export function profileView() {
  return async () => {
    const profile = await call("profile", { budget: BUDGET });
    // A topic of one memory would only repeat a word of it as a heading.
    const named = profile.topics.filter(({ name, results }) => name && results.length > 1);
    const rest = profile.topics.filter((own) => !named.includes(own)).flatMap((own) => own.results);
    const topics = [
      topic("Pinned", profile.pinned),
      topic("Your rules", profile.constraints),
      ...named.map(({ name, results }) => topic(name, results)),
      topic(named.length > 0 ? "Other things" : "Facts", rest),
    ].filter(Boolean);
    const left = profile.omitted_for_size;
    const timeline = el("a", { href: addressOf("timeline") }, "The timeline");
    return [
      heading("About you", "What an assistant can draw on at the start of a conversation."),
      el("div", { class: "topics" }, ...topics),
      topics.length === 0 &&
        nothing(
          "Nothing lasting is known about you yet",
          el("p", {}, timeline, " has all that was said."),
        ),
      left > 0 &&
        el("p", { class: "quiet" }, `${count(left)} did not fit here. Search finds them.`),
    ];
  };
}
