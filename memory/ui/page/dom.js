// Making elements. Nothing here parses HTML, so a memory's text can only ever be text.

/** @import { Child } from "./types.js" */

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === true) element.setAttribute(name, "");
    else if (typeof value === "string") element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Its `data-key` lets the focus find it again after it is drawn anew.
 * @param {string} label
 * @param {() => void} onClick
 * @param {Record<string, string | boolean | undefined>} attributes
 */
export function button(label, onClick, attributes = {}) {
  const element = el("button", { type: "button", "data-key": label, ...attributes }, label);
  // The second half of a double click may fall on whatever has taken the button's place.
  element.addEventListener("click", (event) => event.detail > 1 || onClick());
  return element;
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onChange
 */
export function checkbox(label, checked, onChange) {
  const input = el("input", { type: "checkbox", checked, "data-key": label });
  input.addEventListener("change", () => onChange(input.checked));
  return el("label", { class: "check" }, input, label);
}

/**
 * @param {string} title
 * @param {string} note
 * @param {Child[]} controls
 */
export function heading(title, note, ...controls) {
  const words = el("div", {}, el("h1", {}, title), el("p", { class: "quiet" }, note));
  return el("div", { class: "heading" }, words, el("div", { class: "controls" }, ...controls));
}

/**
 * What a view shows when it has nothing.
 * @param {string} title
 * @param {Child[]} rest
 */
export function nothing(title, ...rest) {
  return el("div", { class: "nothing" }, el("h2", {}, title), ...rest);
}

export function focusedKey() {
  return document.activeElement?.getAttribute("data-key") ?? null;
}

/**
 * Focuses the control with this key, or else the container.
 * @param {HTMLElement} container
 * @param {string | null} key
 */
export function focusIn(container, key) {
  const same = key === null ? null : container.querySelector(`[data-key="${CSS.escape(key)}"]`);
  (same instanceof HTMLElement ? same : container).focus({ preventScroll: true });
}

/**
 * Replaces what a container holds, and keeps the focus if it was inside.
 * @param {HTMLElement} container
 * @param {Child[]} children
 */
export function fill(container, children) {
  const hadFocus = container.contains(document.activeElement);
  const key = focusedKey();
  container.replaceChildren(...present(children));
  if (hadFocus) focusIn(container, key);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Gives a function that fills a container once its contents have come. The last call wins.
 * @param {HTMLElement} container
 */
export function loader(container) {
  let latest = 0;
  return async (/** @type {() => Promise<Child[]>} */ contents) => {
    const own = ++latest;
    container.setAttribute("aria-busy", "true");
    const children = await contents().catch((error) => [
      el("p", { class: "problem", role: "alert" }, messageOf(error)),
    ]);
    if (own !== latest) return;
    fill(container, children);
    container.setAttribute("aria-busy", "false");
  };
}

/** Has all that is on the screen fetched and drawn again. */
export function redraw() {
  document.dispatchEvent(new Event("redraw"));
}

/**
 * Buttons for the page before and the page after.
 * @param {string[]} cursors The cursors that led to this page. The buttons change it.
 * @param {string | null} next
 * @param {string} onwards The second button's label.
 */
export function pager(cursors, next, onwards = "Older") {
  const turn = (/** @type {() => void} */ step) => () => {
    step();
    // The button may be gone from the next page, and reading starts again at the top.
    row.closest("section")?.scrollIntoView();
    byId("view").focus({ preventScroll: true });
    redraw();
  };
  /** @type {HTMLElement} */
  const row = el(
    "div",
    { class: "pager" },
    cursors.length > 0 &&
      button(
        "Newer",
        turn(() => cursors.pop()),
      ),
    next !== null &&
      button(
        onwards,
        turn(() => cursors.at(-1) === next || cursors.push(next)),
      ),
  );
  return row;
}
