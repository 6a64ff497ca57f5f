// Why a result has its place. The ranker measures some sixty things, which come here in a few groups.

import { el } from "./dom.js";

/** @import { Hit, Reason } from "./types.js" */

const POINT = 65536;
/** In points. A smaller part is left out of the summary, though not out of the full list. */
const TELLING = { up: 0.5, down: -0.2 };

/**
 * `of` matches the name of a feature, or else the kind of a reason. `up` and `down` say what it
 * means if the group raises a score, and if it lowers one.
 * @type {{name: string, of: RegExp, up?: string, down?: string}[]}
 */
const GROUPS = [
  {
    name: "Its words",
    of: /^(match|match_of_best|cover|phrase|rarest|word_rank|lone_match|word_agreement)$/,
    up: "shares your words",
  },
  {
    name: "Its meaning",
    of: /^(cosine|cosine_spread|cosine_gap|vector_rank|lone_cosine|vector_agreement|lift)$/,
    up: "close in meaning",
    down: "far in meaning",
  },
  {
    name: "The conversation around it",
    of: /^(window|continues|early|in_thread|(thread|reply)_.*|.*_(before|after)(_2)?)$/,
    up: "its conversation fits",
  },
  {
    name: "Whether it brings news",
    of: /^(replaces|inherits|announces|heads)$/,
    up: "seems to tell of a change",
  },
  {
    name: "Whether a later memory replaces it",
    of: /^(restated|outdated|doubted|asks_replaced)$/,
    down: "a later memory may replace it",
  },
  {
    name: "Its dates",
    of: /^(period|about_period|other_day|dated|recency|later|asks_past|asks_latest)$/,
    up: "its date fits",
    down: "its date does not fit",
  },
  { name: "Who said it", of: /^(speaker|user|assistant)$/, up: "who said it", down: "who said it" },
  {
    name: "What kind of statement it is",
    of: /^(is_question|holds_question|only_asks|hedged|supplies|direction)$/,
    up: "reads like an answer",
    down: "does not read like an answer",
  },
  { name: "Past feedback", of: /^(slot|key|bridge)$/, up: "past feedback favours it" },
  { name: "Everything else, taken together", of: /./ },
];

/**
 * The groups that move a score, the greatest first.
 * @param {Reason[]} reasons
 */
function partsOf(reasons) {
  const parts = GROUPS.map((group) => ({ ...group, points: 0 }));
  // Every result has the base, so it explains nothing.
  for (const { kind, feature, effect } of reasons.filter((reason) => reason.kind !== "base")) {
    const part = parts.find(({ of }) => of.test(feature ?? kind));
    if (part) part.points += effect / POINT;
  }
  return parts.filter(({ points }) => Math.abs(points) >= 0.05).sort((a, b) => b.points - a.points);
}

/**
 * @param {{name: string, points: number}} part
 * @param {number} full The points of a whole bar.
 */
function row({ name, points }, full) {
  const bar = el("span", { class: points < 0 ? "bar against" : "bar" });
  bar.style.setProperty("--share", String(Math.abs(points) / full));
  const signed = `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}`;
  return el("li", {}, el("span", {}, name), bar, el("span", { class: "points" }, signed));
}

/** @param {Hit} hit */
function whyUnranked({ memory }) {
  if (memory.team) return "it is among the team’s best matches";
  if (memory.treat_as === "constraint") return "your rules come along in case they apply";
  return "it bears on another result, or is about you";
}

/**
 * Gives a function that shows a result's reasons, with the bars of all these results on one scale.
 * @param {Hit[]} hits
 */
export function reasonsAmong(hits) {
  const all = hits.flatMap(({ reasons }) => partsOf(reasons));
  const full = Math.max(1, ...all.map(({ points }) => Math.abs(points)));
  return (/** @type {Hit} */ hit) => {
    const lead = el("strong", {}, "Why: ");
    if (hit.reasons.length === 0) return el("p", { class: "why" }, lead, whyUnranked(hit));
    const parts = partsOf(hit.reasons);
    const ups = parts.flatMap(({ points, up }) => (points >= TELLING.up && up) || []);
    const downs = parts.flatMap(({ points, down }) => (points <= TELLING.down && down) || []);
    const summary = el(
      "summary",
      {},
      lead,
      ups.join(", ") || "only a loose match",
      downs.length > 0 && ".",
      downs.length > 0 && el("strong", {}, " Against: "),
      downs.join(", "),
    );
    const rows = parts.map((part) => row(part, full));
    return el("details", { class: "why" }, summary, el("ul", { class: "parts" }, ...rows));
  };
}
