// Forgetting, after a look at all that would go.

import { call } from "./api.js";
import { cards } from "./card.js";
import { ask } from "./dialog.js";
import { byId, checkbox, el, messageOf } from "./dom.js";
import { notify } from "./notice.js";
import { count } from "./words.js";

/** @import { Details, Forgotten, Sample } from "./types.js" */

/** @param {Sample} sample */
function listOf(sample) {
  const more = sample.count - sample.first.length;
  return el(
    "div",
    {},
    cards(sample.first, { opens: false }),
    more > 0 && el("p", { class: "quiet" }, `And ${count(more, "more", "more")}, not shown here.`),
  );
}

/** @param {Forgotten} forgotten */
function outcome({ erased, echoes, finish_with: command }) {
  const sentences = [`Erased ${count(erased.length)}.`];
  if (echoes.length > 0) sentences.push(`${count(echoes.length)} may still say the same.`);
  if (command) {
    sentences.push(
      "Another program was reading the store, so a copy may be left on the disk.",
      `Once it has finished, run “${command}”.`,
    );
  }
  return sentences.join(" ");
}

/**
 * @param {Details} details
 * @param {() => void} onErased
 */
export async function forget({ file: { id }, shared_with: teams }, onErased) {
  byId("details").setAttribute("aria-busy", "true");
  const preview = await call("preview_forget", { id }).catch((error) => notify(messageOf(error)));
  byId("details").setAttribute("aria-busy", "false");
  if (!preview) return;
  const { erased, echoes, seen } = preview;
  let withEchoes = false;
  ask({
    title: "Forget this for good?",
    body: [
      el("h3", {}, `${count(erased.count)} will be erased`),
      listOf(erased),
      teams.length > 0 && el("p", {}, `So will the copy that you shared with ${teams.join(", ")}.`),
      echoes.count > 0 &&
        el(
          "div",
          { class: "echoes" },
          el("h3", {}, `${count(echoes.count, "other seems", "others seem")} to say the same`),
          checkbox("Erase these too", withEchoes, (checked) => (withEchoes = checked)),
          listOf(echoes),
        ),
      el(
        "p",
        { class: "quiet" },
        "This cannot be undone. It does not reach backups, or a memory that says the same in other words.",
      ),
    ],
    yes: "Erase for good",
    tone: "danger",
    isCareful: true,
    async act() {
      const forgotten = await call("forget", { id, with_echoes: withEchoes, seen });
      return () => {
        onErased();
        notify(outcome(forgotten));
      };
    },
  });
}
