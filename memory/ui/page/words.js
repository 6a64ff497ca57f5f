// The store's terms, in everyday words.

/** @import { Change, Memory } from "./types.js" */

/**
 * @param {number} number
 * @param {string} one
 * @param {string} many
 */
export function count(number, one = "memory", many = "memories") {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/**
 * The day of a date or a time, where it was said.
 * @param {string} moment
 * @param {"medium" | "long"} dateStyle
 */
export function day(moment, dateStyle = "medium") {
  const date = new Date(moment.slice(0, 10));
  if (Number.isNaN(date.getTime())) return moment;
  return date.toLocaleDateString(undefined, { dateStyle, timeZone: "UTC" });
}

/** @param {Memory} memory */
export function source(memory) {
  if (memory.team) return `Shared in the team ${memory.team}`;
  if (memory.made) return `A ${memory.made} written by an assistant`;
  if (memory.authority === "assistant") return "An assistant said this";
  if (memory.authority === "tool") return "From a page, file or tool";
  const who = memory.speaker ?? "you";
  if (!memory.confirmed) return `An assistant says ${who} said this`;
  return `${memory.speaker ?? "You"} said this`;
}

/** @param {Memory} memory */
export function hasEnded(memory) {
  return ["superseded", "retired", "expired", "forgotten"].includes(memory.status);
}

/** @type {Record<string, string>} */
const STATUSES = {
  superseded: "Replaced",
  retired: "No longer true",
  expired: "Expired",
  upcoming: "Not true yet",
  outdated: "Partly out of date",
  forgotten: "Forgotten",
};

/**
 * Each has a label and a tone.
 * @param {Memory} memory
 * @returns {string[][]}
 */
export function badges(memory) {
  const { status, treat_as: use } = memory;
  const isOpen = !hasEnded(memory);
  return [
    status in STATUSES && [STATUSES[status], "past"],
    status === "current" && use === "historical" && ["About days that are over", "past"],
    use === "disputed" && ["Disputed", "bad"],
    use === "doubtful" && ["May be out of date", "warn"],
    use === "constraint" && ["Your rule", "good"],
    isOpen && memory.pinned && ["Pinned", "good"],
    isOpen && memory.authority === "user" && !memory.confirmed && ["Not confirmed", "warn"],
  ].filter((badge) => badge !== false);
}

/** @type {Record<string, string>} */
const CHANGES = {
  remembered: "Remembered",
  fact_drawn: "A fact was drawn from what was said",
  repeated: "Said again",
  retired: "Marked as no longer true",
  withdrawn: "Taken back",
  restored: "Brought back",
  confirmed: "Confirmed",
  pinned: "Pinned",
  unpinned: "Unpinned",
  disputed: "A disagreement with another memory began",
  seemed_restated: "Seemed to overlap with another memory",
  kept_both: "Kept beside another memory",
  forgotten: "Forgotten",
  first_thread_forgotten: "The conversation that first had it was forgotten",
  feedback: "Rated as an answer",
  shared: "Shared with a team",
  read_by_a_model: "Read by a language model",
  model_said_add: "A language model took it for new",
  model_said_replace: "A language model proposed a replacement",
  model_said_retire: "A language model proposed to end a memory",
  model_said_same: "A language model took it for a repeat",
};

/**
 * @param {Change} change
 * @param {string} id The memory in whose history it stands.
 */
export function whatHappened(change, id) {
  if (change.what === "superseded" || change.what === "resolved") {
    return change.memories[0] === id ? "Replaced by another memory" : "Replaced another memory";
  }
  return CHANGES[change.what] ?? "Routine upkeep";
}

/** @param {Change} change */
export function whoChanged({ what, by, relayed, agent }) {
  if (what === "seemed_restated") return "Slotwise’s guess";
  const who = { user: "you", tool: "a page, file or tool", assistant: "an assistant" }[by];
  return `${relayed ? "an assistant, in your name" : who}${agent ? `, through ${agent}` : ""}`;
}
