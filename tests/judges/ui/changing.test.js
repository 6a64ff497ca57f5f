// Confirming, correcting, pinning, sharing and forgetting. The command line checks each result.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { notice, openDetails, pageTests, press, question, search, texts } from "./support.js";

const test = pageTests();

test("confirming first shows what it will replace", async ({ store, page, open }) => {
  const older = store.remember("I prefer a window seat.");
  const newer = store.relay("I prefer an aisle seat.", { supersedes: [older] });
  await open();
  await press(await openDetails(page, "I prefer an aisle seat."), "Confirm");
  assert.match(await question(page).innerText(), /It will replace\s+I prefer a window seat/);
  assert.equal(store.explain(newer).confirmed, false);
  await press(question(page), "Confirm");
  await notice(page, "Confirmed");
  assert.ok(store.explain(newer).actionable);
  assert.equal(store.explain(older).status, "superseded");
});

test("so does confirming a claim about the future", async ({ store, page, open }) => {
  const older = store.remember("I live in Oban.");
  store.relay("I live in Wick.", { supersedes: [older], valid_from: "2999-01-01" });
  await open();
  await press(await openDetails(page, "I live in Wick."), "Confirm");
  assert.deepEqual(await texts(question(page)), ["I live in Wick.", "I live in Oban."]);
});

test("a correction keeps its reason, and can be undone", async ({ store, page, open }) => {
  const id = store.remember("The gate code is 1204.");
  await open();
  const drawer = await openDetails(page, "The gate code");
  await press(drawer, "Correct");
  await press(question(page), "Save");
  await question(page).getByText("The text is the same as before.").waitFor();
  await page.getByLabel("What is true instead?").fill("The gate code is 7731.");
  await page.getByLabel("Why?").fill("New lock");
  await press(question(page), "Save");
  await notice(page, "Corrected");
  assert.match(await drawer.innerText(), /7731[^]*It replaced[^]*1204[^]*New lock/);
  const current = () => store.run("list").results.map(({ text }) => text);
  assert.deepEqual(current(), ["The gate code is 7731."]);

  await press(drawer, "Undo");
  await notice(page, "Undone");
  assert.deepEqual(current(), ["The gate code is 1204."]);
  assert.match(await drawer.innerText(), new RegExp(`Reference\\s+${id}`));
});

test("a memory can be ended, and brought back", async ({ store, page, open }) => {
  const id = store.remember("The roof leaks.");
  await open();
  const drawer = await openDetails(page, "The roof leaks.");
  await press(drawer, "No longer true");
  await press(question(page), "Mark as no longer true");
  await notice(page, "Marked as no longer true");
  assert.equal(store.explain(id).status, "retired");
  await press(drawer, "Bring back");
  await notice(page, "Brought back");
  assert.equal(store.explain(id).status, "current");
});

test("what a tool brought is confirmed before it is pinned", async ({ store, page, open }) => {
  const id = store.remember("Bins go out on Tuesday.", "--role", "tool");
  await open();
  const drawer = await openDetails(page, "Bins go out");
  await press(drawer, "Pin");
  await press(question(page), "Confirm and pin");
  await notice(page, "Confirmed and pinned");
  assert.deepEqual(
    store.run("profile").pinned.map((pin) => pin.id),
    [id],
  );
  await press(drawer, "Unpin");
  await notice(page, "Unpinned");
  assert.deepEqual(store.run("profile").pinned, []);
});

test("sharing reaches the team, unless the gate refuses", async ({ store, page, open }) => {
  store.run("team", "add", "ops", "--member", "default", "--member", "bob");
  store.remember("The printer jams in damp weather.");
  store.remember("Write to maya@example.org about invoices.");
  await open();
  const drawer = await openDetails(page, "Write to maya");
  await press(drawer, "Share");
  await press(question(page), "Share");
  await question(page)
    .getByText(/It was not shared: .*address/)
    .waitFor();
  await press(question(page), "Cancel");
  await press(drawer, "Close");

  await press(await openDetails(page, "The printer jams"), "Share");
  await press(question(page), "Share");
  await notice(page, "Shared with ops");
  assert.match(await drawer.locator("dl").innerText(), /Shared with\s+ops/);
  await press(drawer, "Close");
  await page.getByLabel("Whose memories").selectOption("bob");
  await page.getByText("Nothing is remembered in “bob”").waitFor();
  await search(page, "printer invoices");
  assert.deepEqual(await texts(page), ["The printer jams in damp weather."]);
  assert.match(await page.locator(".card").innerText(), /Shared in the team ops/);
});

const SECRET = "The safe combination is 48213.";
const REPEAT = "Noted: the safe combination is 48213.";
const ECHO = "A scan of the letter mentions 48213 twice.";
const OTHER = "The ferry leaves at noon.";

/** Goes as far as the preview. */
async function startForgetting({ store, page, open }) {
  store.remember(SECRET, "--thread", "t");
  store.remember(REPEAT, "--thread", "t", "--role", "assistant");
  store.remember(ECHO, "--role", "tool");
  store.remember(OTHER);
  await open();
  await press(await openDetails(page, SECRET), "Forget");
  await question(page).waitFor();
  return () => store.run("list", "--history").results.map(({ text }) => text);
}

test("the preview shows the echoes, and erases nothing", async (given) => {
  const { page } = given;
  const left = await startForgetting(given);
  assert.deepEqual(await texts(question(page)), [SECRET, REPEAT, ECHO]);
  assert.deepEqual(await texts(page.locator(".echoes")), [ECHO]);
  // Cancel has the focus, so a stray Enter is safe.
  await page.keyboard.press("Enter");
  await question(page).waitFor({ state: "detached" });
  assert.equal(left().length, 4);
});

test("the echoes stay unless they are chosen", async (given) => {
  const left = await startForgetting(given);
  await press(given.page, "Erase for good");
  await notice(given.page, "Erased 2 memories. 1 memory may still say the same.");
  assert.deepEqual(left(), [OTHER, ECHO]);
});

test("with its echoes, nothing of it is left in the page or the file", async (given) => {
  const { page, store } = given;
  const left = await startForgetting(given);
  await page.getByLabel("Erase these too").check();
  await press(page, "Erase for good");
  await notice(page, /Erased 3 memories\.Dismiss/);
  assert.deepEqual(left(), [OTHER]);
  assert.ok(!(await page.content()).includes("combination"));
  assert.ok(!readFileSync(store.file).includes("combination"));
});

test("what came after the preview is not erased unseen", async (given) => {
  const { page, store } = given;
  const left = await startForgetting(given);
  store.remember("The invoice number is 48213.");
  await page.getByLabel("Erase these too").check();
  await press(page, "Erase for good");
  await question(page).getByText("nothing was erased").waitFor();
  assert.equal(left().length, 5);
});
