// Conflicts and doubts, side by side.

import assert from "node:assert/strict";
import { goTo, notice, openDetails, pageTests, press, search, settled } from "./support.js";

const test = pageTests();

function dispute(store) {
  const older = store.remember("I prefer a window seat.");
  return [older, store.relay("I prefer an aisle seat.", { supersedes: [older] })];
}

function doubt(store) {
  store.import([
    { id: "old", role: "user", time: "2021-04-01", text: "My dentist is Dr Rao." },
    { id: "new", role: "user", time: "2021-05-01", text: "My dentist is now Dr Lind." },
  ]);
  return ["old", "new"];
}

function guess(store) {
  // The one that is written first is dated later.
  const later = store.remember("The boiler code is 7731.", "--time", "2021-05-01");
  return [store.remember("The boiler code is 1204.", "--time", "2021-04-01"), later];
}

const CHOICES = {
  "The earlier one is right": ["current", "superseded"],
  "The later one is right": ["superseded", "current"],
  "Both are true": ["current", "current"],
};

for (const [make, title] of [
  [dispute, "These disagree"],
  [guess, "These seem to be about the same thing"],
  [doubt, "These may be out of date"],
]) {
  for (const [choice, statuses] of Object.entries(CHOICES)) {
    test(`a ${make.name}: ${choice}`, async ({ store, page, open }) => {
      const ids = make(store);
      await open();
      await goTo(page, "To settle");
      assert.deepEqual(await page.locator("main h2").allTextContents(), [title]);
      const [left, right] = await Promise.all(
        (await page.locator(".side").all()).map((side) => side.boundingBox()),
      );
      assert.ok(left.y === right.y && left.x < right.x);
      await press(page, choice);
      await notice(page, "Settled");
      assert.deepEqual(
        ids.map((id) => store.explain(id).status),
        statuses,
      );
      assert.match(await page.getByRole("main").innerText(), /Nothing to settle/);
    });
  }
}

test("a choice can be undone", async ({ store, page, open }) => {
  const [older] = dispute(store);
  await open();
  assert.match(await page.getByRole("navigation").innerText(), /To settle\s+1/);
  const drawer = await openDetails(page, "I prefer a window seat.");
  assert.deepEqual(await drawer.locator("mark").allTextContents(), ["a", "window", "an", "aisle"]);
  await press(drawer, "The later one is right");
  await notice(page, "Settled");
  await press(drawer, "Undo");
  await notice(page, "Undone");
  assert.equal(store.explain(older).treat_as, "disputed");
});

test("a doubt that is settled among the results does not return", async ({ store, page, open }) => {
  doubt(store);
  await open();
  await search(page, "Who is my dentist?");
  assert.match(
    await page.locator(".card").nth(1).innerText(),
    /May be out of date[^]*may replace it/,
  );
  await page.getByText("Compare with the later memory").click();
  await press(page, "Both are true");
  await notice(page, "Both are kept");
  const { results } = store.run("recall", "Who is my dentist?");
  assert.deepEqual(
    results.map((result) => result.treat_as),
    ["current", "current"],
  );
});

test("a conflict that was settled elsewhere is not settled again", async ({
  store,
  page,
  open,
}) => {
  const [older, newer] = dispute(store);
  await open();
  await goTo(page, "To settle");
  store.run("confirm", newer);
  await press(page, "The earlier one is right");
  await notice(page, "there is no open conflict");
  assert.deepEqual(
    [older, newer].map((id) => store.explain(id).status),
    ["superseded", "current"],
  );
});

test("many disputes come ten at a time", async ({ store, page, open }) => {
  const own = store.remember("I bank with the credit union.");
  for (let at = 0; at < 12; at++)
    store.remember(`Claim ${at}`, "--role", "tool", "--supersedes", own);
  await open();
  await goTo(page, "To settle");
  const disputes = page.locator("section", { hasText: "These disagree" });
  assert.equal(await disputes.getByRole("group").count(), 10);
  await press(disputes, "Older");
  await settled(page);
  assert.deepEqual(await disputes.locator(".side + .side .text").allTextContents(), [
    "Claim 1",
    "Claim 0",
  ]);
});
