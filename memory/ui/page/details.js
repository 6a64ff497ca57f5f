// A memory's case file, in a drawer, with all that can be done to it.

import { bringBack, confirm, correct, retire, share, togglePin } from "./actions.js";
import { call } from "./api.js";
import { byline, cards, sentenceOf, textOf, visible } from "./card.js";
import { button, byId, el, focusIn, focusedKey, loader } from "./dom.js";
import { forget } from "./forget.js";
import { attempt, clearNotices, notify } from "./notice.js";
import { sideBySide } from "./pair.js";
import { count, day, hasEnded, whatHappened, whoChanged } from "./words.js";

/** @import { CaseFile, Child, Details } from "./types.js" */

/** A longer history shows only its last changes. */
const CHANGES_SHOWN = 100;

const drawer = /** @type {HTMLDialogElement} */ (byId("drawer"));
const load = loader(byId("details"));
let shown = "";
/** @type {string | null} */
let opener = null;

/**
 * @param {Details} details
 * @param {string[]} teams
 */
function actions(details, teams) {
  const { file, shared_with: sharedWith } = details;
  const holds = !hasEnded(file);
  const ends = file.changes.filter(
    ({ what, memories }) =>
      memories[0] === file.id && ["superseded", "resolved", "retired", "withdrawn"].includes(what),
  );
  // What expired, was taken back or ended with its turn has no ending of its own to undo.
  const canReturn =
    !holds && file.status !== "expired" && (ends.at(-1)?.what ?? "withdrawn") !== "withdrawn";
  const lacking = teams.filter((team) => !sharedWith.includes(team));
  return el(
    "div",
    { class: "actions" },
    holds && !file.confirmed && button("Confirm", () => confirm(details), { class: "primary" }),
    holds && button("Correct", () => correct(file)),
    holds && button("No longer true", () => retire(file)),
    holds && button(file.pinned ? "Unpin" : "Pin", () => togglePin(details), { "data-key": "pin" }),
    holds && lacking.length > 0 && button("Share", () => share(file, lacking)),
    canReturn && button("Bring back", () => bringBack(file)),
    button("Forget", () => forget(details, closeDetails), { class: "risky" }),
  );
}

/**
 * @param {string} from
 * @param {string | null} until
 */
function span(from, until) {
  return until === null ? `Since ${day(from)}` : `From ${day(from)} to ${day(until)}`;
}

/** @param {Details} details */
function facts({ file, unsettled, shared_with: teams }) {
  const unless = unsettled.some(({ older }) => older.id === file.id)
    ? ", unless a search puts it in doubt"
    : "";
  const rows = [
    [
      "Assistants",
      file.actionable
        ? `May act on it without asking${unless}`
        : "Should ask you before acting on it",
    ],
    ["True", span(file.valid_from, file.valid_until)],
    ["Believed", span(file.known_from, file.known_until)],
    ["Said", file.evidence.length > 1 && count(file.evidence.length, "time", "times")],
    ["Conversation", file.thread],
    ["Tags", file.tags?.join(", ")],
    ["Other fields", file.metadata && JSON.stringify(file.metadata)],
    ["Readable by", file.resource && `Assistants that were given “${file.resource}”`],
    ["Shared with", teams.join(", ")],
    ["Reference", file.id],
  ];
  const pairs = rows.flatMap(([name, value]) =>
    value ? [el("dt", {}, name), el("dd", {}, visible(value))] : [],
  );
  return el("dl", {}, ...pairs);
}

/** @param {Details} details */
function relatives({ file, named }) {
  const ofKind = (/** @type {string} */ kind) =>
    file.relations.filter((relation) => relation.kind === kind).map(({ id }) => id);
  const groups = {
    "Replaced by": ofKind("superseded_by"),
    "It replaced": ofKind("supersedes"),
    "Drawn from": ofKind("fact_of"),
    "Facts drawn from it": file.facts,
  };
  return Object.entries(groups).flatMap(([title, ids]) => {
    const memories = ids.map((id) => named[id]).filter(Boolean);
    return memories.length > 0 ? [el("h3", {}, title), cards(memories)] : [];
  });
}

/** @param {CaseFile} file */
function changes({ id, changes }) {
  const lines = changes
    .slice(-CHANGES_SHOWN)
    .map((change) =>
      el(
        "li",
        {},
        el("span", {}, whatHappened(change, id)),
        change.reason && el("q", { dir: "auto" }, visible(change.reason)),
        el("span", { class: "quiet" }, `${day(change.at)}, by ${whoChanged(change)}`),
      ),
    );
  const earlier = changes.length - lines.length;
  const check = async () => {
    const { chain_holds: isWhole } = await call("explain", { id });
    notify(
      isWhole
        ? "The record is whole: every entry matches its checksum."
        : "The record is damaged, or was edited by another program. Restore a backup.",
    );
  };
  return [
    el("h3", {}, "What happened to it"),
    earlier > 0 &&
      el(
        "p",
        { class: "quiet" },
        `${count(earlier, "earlier change", "earlier changes")} not shown.`,
      ),
    el("ol", { class: "changes" }, ...lines),
    button("Check the record for damage", () => attempt(check), { class: "plain" }),
  ];
}

/** @returns {Promise<Child[]>} */
async function caseFile() {
  const [details, { teams }] = await Promise.all([
    call("details", { id: shown }),
    call("overview", {}),
  ]);
  const { file, unsettled } = details;
  if (file.status === "forgotten")
    return [el("p", {}, "This memory has been forgotten."), ...changes(file)];
  return [
    el("div", { class: "subject" }, textOf(file), sentenceOf(file), byline(file)),
    actions(details, teams),
    unsettled.length > 0 && el("h3", {}, "To settle"),
    ...unsettled.map(sideBySide),
    facts(details),
    ...relatives(details),
    ...changes(file),
  ];
}

/** @param {string} id */
function openDetails(id) {
  // The buttons of the memory before must not be there to press while this one loads.
  if (id !== shown) byId("details").replaceChildren();
  shown = id;
  clearNotices();
  if (!drawer.open) {
    opener = focusedKey();
    drawer.showModal();
  }
  byId("details").focus();
  load(caseFile);
}

export function closeDetails() {
  if (!drawer.open) return;
  drawer.close();
  // A forgotten text must not stay behind in the page.
  load(async () => []);
  shown = "";
  byId("drawer-notice").replaceChildren();
  focusIn(byId("view"), opener);
}

document.addEventListener("details", (event) =>
  openDetails(/** @type {CustomEvent} */ (event).detail),
);
document.addEventListener("redraw", () => drawer.open && load(caseFile));
byId("drawer-close").addEventListener("click", closeDetails);
drawer.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDetails();
});
// A press on the backdrop comes to the dialog itself, to the left of its box.
drawer.addEventListener("mousedown", (event) => {
  if (event.target === drawer && event.offsetX < 0) closeDetails();
});
