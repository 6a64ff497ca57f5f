// A real server on a new store, for the generator and the tests.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { env } from "node:process";
import { createInterface } from "node:readline";

/**
 * Starts the binary that $SLOTWISE names, on a free port.
 * @returns {Promise<{url: string, adminKey: string, stop: () => Promise<void>}>}
 */
export async function startServer() {
  if (!env.SLOTWISE) throw new Error("set SLOTWISE to the path of the slotwise binary");
  const binary = resolve(env.SLOTWISE);
  const folder = mkdtempSync(join(tmpdir(), "slotwise-"));
  const flags = ["--store", join(folder, "store.db"), "--model", "none", "--json"];
  const made = execFileSync(binary, ["memory", "keys", "new", "--admin", ...flags]);
  const server = spawn(binary, ["memory", "serve", "--listen", "127.0.0.1:0", ...flags]);
  const closed = once(server, "close");
  let log = "";
  server.stderr.on("data", (text) => (log += String(text)));
  const stop = async () => {
    server.kill();
    await closed;
    rmSync(folder, { recursive: true });
  };
  for await (const line of createInterface(server.stdout)) {
    server.stdout.resume();
    return { url: field(line, "url"), adminKey: field(String(made), "key"), stop };
  }
  await stop();
  throw new Error(`the server did not start: ${log}`);
}

/**
 * @param {string} json
 * @param {string} name
 * @returns {string}
 */
function field(json, name) {
  /** @type {unknown} */
  const fields = JSON.parse(json);
  return String(Reflect.get(Object(fields), name));
}
