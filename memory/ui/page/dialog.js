// Asking before a change.

import { button, el, messageOf, redraw } from "./dom.js";

/** @import { Child } from "./types.js" */

/**
 * If `act` fails, the dialog stays open with the cause, and keeps whatever was typed.
 * @param {object} question
 * @param {string} question.title
 * @param {Child[]} question.body
 * @param {string} question.yes The label of the button that acts.
 * @param {boolean} [question.isCareful] Whether it cannot be undone. Cancel then has the focus.
 * @param {"primary" | "danger"} [question.tone] That button's colour.
 * @param {() => Promise<() => void>} question.act Gives what to do once the dialog has closed.
 */
export function ask({ title, body, yes, isCareful = false, tone = "primary", act }) {
  if (document.querySelector("dialog.question")) return;
  const problem = el("p", { class: "problem", role: "alert" });
  const close = () => {
    dialog.close();
    dialog.remove();
  };
  const form = el(
    "form",
    {},
    el("h2", { id: "question-title" }, title),
    el("div", { class: "question-body" }, ...body),
    problem,
    el(
      "div",
      { class: "buttons" },
      button("Cancel", () => isActing || close(), { autofocus: isCareful }),
      el("button", { class: tone }, yes),
    ),
  );
  const dialog = el("dialog", { class: "question", "aria-labelledby": "question-title" }, form);
  let isActing = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isActing) return;
    isActing = true;
    problem.textContent = "";
    form.setAttribute("aria-busy", "true");
    try {
      const afterwards = await act();
      close();
      afterwards();
      redraw();
    } catch (error) {
      problem.textContent = messageOf(error);
    } finally {
      isActing = false;
      form.removeAttribute("aria-busy");
    }
  });
  // A change that has been sent can no longer be cancelled.
  dialog.addEventListener("cancel", (event) => isActing && event.preventDefault());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
