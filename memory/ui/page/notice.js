// Telling the person what a change did, or why it failed.

import { button, byId, el, messageOf, redraw } from "./dom.js";

export function clearNotices() {
  for (const id of ["notice", "drawer-notice"]) byId(id).replaceChildren();
}

/**
 * It stays until it is dismissed or replaced, so there is always time to undo.
 * @param {string} message
 * @param {() => Promise<unknown>} [undo]
 */
export function notify(message, undo) {
  clearNotices();
  const isInDrawer = byId("drawer").hasAttribute("open");
  const leave = () => {
    clearNotices();
    byId(isInDrawer ? "details" : "view").focus({ preventScroll: true });
  };
  const takeBack = async () => {
    leave();
    await undo?.();
    notify("Undone.");
  };
  byId(isInDrawer ? "drawer-notice" : "notice").append(
    el("span", {}, message),
    undo ? button("Undo", () => attempt(takeBack)) : "",
    button("Dismiss", leave),
  );
}

let isChanging = false;

/**
 * Makes a change, and shows the result. A second click while it runs does nothing.
 * @param {() => Promise<void>} change
 */
export async function attempt(change) {
  if (isChanging) return;
  isChanging = true;
  byId(byId("drawer").hasAttribute("open") ? "details" : "view").setAttribute("aria-busy", "true");
  try {
    await change();
  } catch (error) {
    notify(messageOf(error));
  } finally {
    isChanging = false;
    redraw();
  }
}
