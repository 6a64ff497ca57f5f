// Calls to the server, with the token and the scope.

/** @import { Calls } from "./types.js" */

const NO_TOKEN =
  "This page needs the whole address that Slotwise printed when it started. " +
  "Paste that into the address bar.";
const NO_SERVER = "Slotwise has stopped. Start it again, and open the new address that it prints.";

let token = "";
/** @type {string | null} */
let scope = null;

/** Takes the token and the scope from the address, and clears the token from the address bar. */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  scope = fields.get("scope");
  token = fields.get("token") ?? token;
  if (fields.has("token")) {
    fields.delete("token");
    history.replaceState(null, "", `#${fields}`);
  }
  try {
    // Only this tab, at this port, can read it back.
    token ||= sessionStorage.getItem("token") ?? "";
    sessionStorage.setItem("token", token);
  } catch {
    // With storage turned off, the token lasts until the page is reloaded.
  }
  return fields;
}

/**
 * The address of a view.
 * @param {string} view
 * @param {string | null} whose
 */
export function addressOf(view, whose = scope) {
  return `#${new URLSearchParams(whose === null ? { view } : { view, scope: whose })}`;
}

/**
 * A refusal is thrown, with a message that can be shown.
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name][0]} given
 * @returns {Promise<Calls[Name][1]>}
 */
export async function call(name, given) {
  if (!/^\w+$/.test(token)) throw new Error(NO_TOKEN);
  const response = await fetch("/call", {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ scope, call: { [name]: given } }),
  }).catch(() => {
    throw new Error(NO_SERVER);
  });
  if (response.status === 401) throw new Error(NO_TOKEN);
  const reply = await response.json();
  if (!response.ok) throw new Error(`That did not work: ${reply.message}.`);
  return reply;
}
