// Text stays text, and the token stays out of sight.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  BINARY,
  addressFrom,
  goTo,
  openDetails,
  pageTests,
  press,
  question,
  search,
  texts,
} from "./support.js";

const test = pageTests();

const HTML = `<img class=made src=x onerror="window.ran=1"><script class=made>window.ran=1</script></textarea><b class=made>&amp;`;

test("HTML is shown as it was written, wherever it stands", async ({ store, page, open }) => {
  const text = `I like ${HTML}`;
  const scope = ["--scope", HTML];
  const labels = [
    "--speaker",
    HTML,
    "--thread",
    HTML,
    "--tags",
    HTML,
    "--metadata",
    JSON.stringify({ note: HTML }),
  ];
  const id = store.remember(text, "--pin", ...labels, ...scope);
  store.remember(`Not ${HTML}`, "--role", "tool", "--agent", HTML, "--supersedes", id, ...scope);
  store.run("team", "add", HTML, "--member", HTML);
  const staysText = async (within) => {
    assert.ok((await within.textContent()).includes(text));
    assert.equal(await page.locator(".made").count(), 0);
    assert.equal(await page.evaluate(() => window.ran), undefined);
  };
  await open();
  await page.getByRole("link", { name: HTML }).click();
  await page.getByRole("heading", { name: "Timeline" }).waitFor();
  await staysText(page.getByRole("main"));
  for (const tab of ["About you", "To settle"]) {
    await goTo(page, tab);
    await staysText(page.getByRole("main"));
  }
  await search(page, HTML);
  await staysText(page.getByRole("main"));
  const drawer = await openDetails(page, "I like");
  await staysText(drawer);
  for (const action of ["Correct", "No longer true", "Share", "Forget"]) {
    await press(drawer, action);
    await staysText(question(page));
    await press(question(page), "Cancel");
  }
});

test("characters that would not be seen are spelt out", async ({ store, page, open }) => {
  store.remember("Pay \u202E4021\u202C now\u{E0041}.");
  await open();
  assert.deepEqual(await texts(page), ["Pay [U+202E]4021[U+202C] now[U+E0041]."]);
});

test("the token leaves the address bar, and goes only in a header", async ({
  store,
  page,
  open,
}) => {
  store.remember("The ferry leaves at noon.");
  const requests = [];
  page.on("request", (request) => requests.push(request));
  const [origin, token] = (await open()).split("/#token=");
  assert.ok(!page.url().includes(token));
  for (const request of requests) {
    const { referer, cookie } = await request.allHeaders();
    assert.ok(request.url().startsWith(`${origin}/`) && !request.url().includes(token));
    assert.ok(!referer && !cookie);
  }
  await page.reload();
  await page.getByText("The ferry leaves at noon.").waitFor();

  const stranger = await page.context().browser().newPage();
  for (const address of [origin, `${origin}/#token=${"0".repeat(32)}`]) {
    await stranger.goto(address);
    assert.match(await stranger.getByRole("alert").innerText(), /needs the whole address/);
  }
  await stranger.close();
});

test("a page whose server has stopped says so, and keeps what was typed", async ({
  store,
  page,
  open,
}) => {
  store.remember("The ferry leaves at noon.");
  await open();
  await press(await openDetails(page, "The ferry"), "Correct");
  await page.getByLabel("What is true instead?").fill("It leaves at one.");
  await store.stop();
  await press(page, "Save");
  await question(page).getByText("Slotwise has stopped").waitFor();
  assert.equal(await page.getByLabel("What is true instead?").inputValue(), "It leaves at one.");
});

/** Runs the command under `script`, which gives it a terminal, with a stand-in for the desktop's opener. */
async function inTerminal({ folder, file }, rest, body) {
  const opener = `#!/bin/sh\necho "$@" > "$TMPDIR/draft" && mv "$TMPDIR/draft" "$TMPDIR/opened"\n`;
  writeFileSync(join(folder, "xdg-open"), opener, { mode: 0o755 });
  const env = {
    ...process.env,
    TMPDIR: folder,
    PATH: folder + delimiter + process.env.PATH,
    BINARY,
    FILE: file,
  };
  const command = `exec "$BINARY" memory ui --store "$FILE" ${rest}`;
  const terminal = spawn("script", ["--quiet", "--command", command, "/dev/null"], { env });
  try {
    const address = await addressFrom(terminal);
    // It answers only once it has dealt with the browser.
    await fetch(address);
    await body(
      address,
      readdirSync(folder).filter((name) => name.endsWith(".html")),
    );
  } finally {
    terminal.stdout.resume();
    terminal.stdin.write("\x03");
    await once(terminal, "exit");
  }
}

test("in a terminal, the browser is given a private file and no token", async ({ store, page }) => {
  store.remember("The ferry leaves at noon.");
  const opened = join(store.folder, "opened");
  let launcher;
  await inTerminal(store, "", async (_, files) => {
    launcher = join(store.folder, files[0]);
    for (let polls = 0; polls < 6000 && !existsSync(opened); polls++) await sleep(20);
    assert.equal(readFileSync(opened, "utf8").trim(), launcher);
    assert.equal(statSync(launcher).mode & 0o777, 0o600);
    await page.goto(pathToFileURL(launcher).href, { waitUntil: "commit" });
    await page.getByText("The ferry leaves at noon.").waitFor();
  });
  assert.ok(!existsSync(launcher));
});

test("no browser opens in a pipe, or when it is not wanted", async ({ store }) => {
  for (const rest of ["| cat", "--no-open"]) {
    await inTerminal(store, rest, (_, files) => assert.deepEqual(files, []));
  }
});
