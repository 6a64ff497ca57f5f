// A store made with the binary, its page's server, and Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

assert.ok(process.env.SLOTWISE, "set SLOTWISE to the path of the binary");
export const BINARY = resolve(process.env.SLOTWISE);

/** It only prevents a hang. */
const PATIENCE = 120_000;

export function launch() {
  const paths = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = paths.find(existsSync);
  assert.ok(executablePath, "there is no chromium on PATH");
  const offline = ["quic", "background-networking", "component-update", "sync", "gpu"];
  return chromium.launch({ executablePath, args: offline.map((name) => `--disable-${name}`) });
}

/** The first line that a process prints that has a page's address. */
export async function addressFrom(child) {
  for await (const line of createInterface(child.stdout)) {
    const [address] = line.match(/http:\S+#token=\w+/) ?? [];
    if (address) return address;
  }
  assert.fail("it printed no address");
}

export class Store {
  folder = mkdtempSync(join(tmpdir(), "slotwise-judge-"));
  file = join(this.folder, "memory.db");
  #server;

  constructor() {
    this.run("list", "--model", "none");
  }

  /** The reply of a `slotwise memory` command. */
  run(...words) {
    const all = ["memory", ...words, "--store", this.file, "--json"];
    return JSON.parse(execFileSync(BINARY, all, { maxBuffer: Infinity, stdio: "pipe" }));
  }

  remember(text, ...flags) {
    return this.run("remember", text, ...flags).id;
  }

  /** As an assistant reports the user's words. */
  relay(text, more = {}) {
    const hello = {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "judge", version: "1" },
    };
    const messages = [
      { id: 1, method: "initialize", params: hello },
      { method: "notifications/initialized" },
      {
        id: 2,
        method: "tools/call",
        params: { name: "remember", arguments: { text, role: "user", ...more } },
      },
    ];
    const input = messages
      .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
      .join("");
    const output = execFileSync(BINARY, ["mcp", "--store", this.file], { input, stdio: "pipe" });
    return JSON.parse(String(output).trim().split("\n").at(-1)).result.structuredContent.id;
  }

  /** Records with an `id` and a `text`. An import opens no conflicts. */
  import(records) {
    const path = join(this.folder, "records.jsonl");
    writeFileSync(path, records.map((record) => JSON.stringify(record)).join("\n"));
    this.run("import", path);
  }

  explain(id) {
    return this.run("explain", id);
  }

  /** Starts the page's server, and gives its address. */
  serve(...flags) {
    const words = ["memory", "ui", "--store", this.file, ...flags];
    this.#server = spawn(BINARY, words, { stdio: ["ignore", "pipe", "inherit"] });
    return addressFrom(this.#server);
  }

  async stop() {
    if (this.#server?.kill()) await once(this.#server, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }
}

/** Gives a `test` whose body has an empty store, a page, and `open` to start the one on the other. */
export function pageTests() {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());
  return (name, body) =>
    test(name, async (context) => {
      const store = new Store();
      const page = await browser.newPage({ locale: "en-GB" });
      context.after(() => page.close().then(() => store.remove()));
      page.setDefaultTimeout(PATIENCE);
      const faults = [];
      page.on("pageerror", (error) => faults.push(error.message));
      // A breach of the page's policy is logged as an error. So is a refused call, which is no fault.
      page.on("console", (message) => {
        if (message.type() === "error" && !message.location().url.endsWith("/call"))
          faults.push(message.text());
      });
      const open = async (...flags) => {
        const address = await store.serve(...flags);
        await page.goto(address);
        await settled(page);
        return address;
      };
      await body({ store, page, open });
      assert.deepEqual(faults, []);
    });
}

/** Waits until nothing on the page is loading. */
export function settled(page) {
  return page.waitForFunction(() => !document.querySelector('[aria-busy="true"]'));
}

export async function press(within, name) {
  await within.getByRole("button", { name, exact: true }).click();
}

/** Waits for a notice with these words, and for the page to show the change. */
export async function notice(page, words) {
  await page.getByRole("status").filter({ hasText: words }).waitFor();
  await settled(page);
}

export async function search(page, query) {
  await page.getByRole("searchbox").fill(query);
  await press(page, "Search");
  await settled(page);
}

export async function goTo(page, tab) {
  await page.getByRole("navigation").getByRole("link", { name: tab }).click();
  await page.getByRole("heading", { name: tab, exact: true }).waitFor();
  await settled(page);
}

/** Opens the case file of the memory that has these words, and gives the drawer. */
export async function openDetails(page, words) {
  await page
    .getByRole("main")
    .getByRole("button", { name: `Details of: ${words}` })
    .first()
    .click();
  await settled(page);
  return page.getByRole("dialog", { name: "About this memory" });
}

/** The dialog that asks before a change. */
export function question(page) {
  return page.locator("dialog.question");
}

/** The texts of the memories that are listed. */
export function texts(within) {
  return within.locator(".card-top .text").allTextContents();
}
