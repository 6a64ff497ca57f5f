// Confirming, correcting, pinning and sharing a memory.

import { call } from "./api.js";
import { cards, showDetails } from "./card.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { attempt, notify } from "./notice.js";

/** @import { CaseFile, Details } from "./types.js" */

/**
 * @param {Details} details
 * @param {boolean} andPin
 */
export function confirm({ file, rivals }, andPin = false) {
  ask({
    title: "Is this your own word?",
    body: [
      cards([file], { opens: false }),
      el(
        "p",
        {},
        "Once you confirm it, assistants may act on it without asking, even in a payment or a message.",
      ),
      andPin && el("p", {}, "Only what you have confirmed can be pinned."),
      rivals.length > 0 && el("h3", {}, "It will replace"),
      cards(rivals, { opens: false }),
    ],
    yes: andPin ? "Confirm and pin" : "Confirm",
    isCareful: true,
    async act() {
      await call("confirm", { ids: [file.id] });
      if (andPin) await call("pin", { id: file.id, pinned: true });
      return () => notify(andPin ? "Confirmed and pinned." : "Confirmed.");
    },
  });
}

/** @param {Details} details */
export function togglePin(details) {
  const { id, pinned, confirmed } = details.file;
  if (!pinned && !confirmed) return confirm(details, true);
  attempt(async () => {
    await call("pin", { id, pinned: !pinned });
    notify(pinned ? "Unpinned." : "Pinned. It now belongs in every conversation.");
  });
}

/**
 * Takes back the change that ended a memory, and shows that memory.
 * @param {string} id
 */
async function undo(id) {
  await call("correct", { id, undo: true });
  showDetails(id);
}

/** @param {CaseFile} file */
export function bringBack({ id }) {
  attempt(async () => {
    await undo(id);
    notify("Brought back.");
  });
}

function reasonField() {
  const input = el("input", { type: "text", autocomplete: "off", spellcheck: "false" });
  return {
    label: el("label", { class: "field" }, "Why? (optional)", input),
    value: () => input.value.trim() || undefined,
  };
}

/** @param {CaseFile} file */
export function correct({ id, text }) {
  // Some browsers send what they spell-check to a server.
  const input = el(
    "textarea",
    { rows: "4", required: true, dir: "auto", spellcheck: "false" },
    text,
  );
  const unchanged = input.value;
  const reason = reasonField();
  ask({
    title: "Correct this memory",
    body: [
      el("label", { class: "field" }, "What is true instead?", input),
      reason.label,
      el("p", { class: "quiet" }, "The old wording stays in the timeline, marked as replaced."),
    ],
    yes: "Save",
    async act() {
      if (input.value === unchanged) throw new Error("The text is the same as before.");
      if (!input.value.trim()) throw new Error("Write what is true instead.");
      const made = await call("correct", { id, text: input.value, reason: reason.value() });
      return () => {
        showDetails(made.id);
        notify("Corrected.", () => undo(id));
      };
    },
  });
}

/** @param {CaseFile} file */
export function retire(file) {
  const reason = reasonField();
  ask({
    title: "Is this no longer true?",
    body: [
      cards([file], { opens: false }),
      reason.label,
      el("p", { class: "quiet" }, "Assistants will stop using it. It stays in the timeline."),
    ],
    yes: "Mark as no longer true",
    async act() {
      await call("correct", { id: file.id, reason: reason.value() });
      return () => notify("Marked as no longer true.", () => undo(file.id));
    },
  });
}

/**
 * @param {CaseFile} file
 * @param {string[]} teams Those that have no copy yet.
 */
export function share(file, teams) {
  const menu = el("select", {}, ...teams.map((team) => el("option", { value: team }, team)));
  ask({
    title: "Share with a team",
    body: [
      cards([file], { opens: false }),
      el("label", { class: "field" }, "Team", menu),
      el(
        "p",
        { class: "quiet" },
        "The team gets a copy of this text, without your name. " +
          "The copy is erased if you correct or forget the memory.",
      ),
    ],
    yes: "Share",
    async act() {
      const { shared, why } = await call("share", { id: file.id, team: menu.value });
      if (!shared) throw new Error(`It was not shared: ${why}.`);
      return () => notify(`Shared with ${menu.value}.`);
    },
  });
}
