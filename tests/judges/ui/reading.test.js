// Search, the profile, the timeline and the case file.

import assert from "node:assert/strict";
import { fillWithExamples } from "./example.js";
import { goTo, notice, openDetails, pageTests, press, search, settled, texts } from "./support.js";

const test = pageTests();

test("a search gives what an agent would get, and says why", async ({ store, page, open }) => {
  fillWithExamples(store);
  await open();
  await search(page, "Who is my dentist?");
  const { results } = store.run("recall", "Who is my dentist?", "-k", "10");
  assert.deepEqual(
    await texts(page),
    results.map(({ text }) => text),
  );
  assert.ok(!page.url().includes("dentist"));

  const why = page.locator(".why").first();
  assert.match(await why.innerText(), /shares your words.*tell of a change/);
  await why.locator("summary").click();
  assert.match(await why.innerText(), /Its words\s+\+\d/);
  const shown = await why.locator(".points").allTextContents();
  const sum = shown.reduce((total, points) => total + Number(points.replace("−", "-")), 0);
  // Each part is rounded, and the 16 points that every result has are left out.
  assert.ok(Math.abs(sum - (results[0].score / 65536 - 16)) < 0.3, String(shown));

  await search(page, "Oban bakery");
  await page.getByText("Nothing is remembered about that").waitFor();
  await page.getByLabel("Also what is no longer true").check();
  await settled(page);
  assert.match(await page.locator(".card").first().innerText(), /I live in Oban[^]*Replaced/);
});

test("the profile is by topic", async ({ store, page, open }) => {
  fillWithExamples(store);
  await open();
  await goTo(page, "About you");
  const topic = (name) =>
    texts(page.locator(".topic", { has: page.getByRole("heading", { name }) }));
  assert.deepEqual(await topic("Pinned"), ["Call me Maya."]);
  assert.deepEqual(await topic("Your rules"), ["I am allergic to peanuts."]);
  assert.ok((await topic("bees")).includes("I keep bees on the allotment."));
  assert.ok(!(await texts(page)).some((text) => text.includes("Oban")));
});

test("the timeline goes by when things were said", async ({ store, page, open }) => {
  store.remember("The kiln arrived.", "--time", "2021-03-01");
  store.run("correct", store.remember("The roof leaks.", "--time", "2021-05-01"));
  store.remember("We signed the lease.", "--time", "2021-01-01");
  await open();
  assert.deepEqual(await texts(page), [
    "The roof leaks.",
    "The kiln arrived.",
    "We signed the lease.",
  ]);
  assert.equal(await page.locator(".day h2").first().innerText(), "1 May 2021");

  await page.getByLabel("Only what is still true").check();
  await settled(page);
  assert.deepEqual(await texts(page), ["The kiln arrived.", "We signed the lease."]);
  await page.getByLabel("Up to").fill("2021-02-28");
  await press(page, "Go");
  await settled(page);
  assert.deepEqual(await texts(page), ["We signed the lease."]);
});

test("a case file has the history, and leads to the memories around it", async ({
  store,
  page,
  open,
}) => {
  fillWithExamples(store);
  await open();
  const drawer = await openDetails(page, "I moved to Wick.");
  assert.match(await drawer.innerText(), /It replaced\s+I live in Oban[^]*Replaced another memory/);
  await drawer.getByRole("button", { name: "Details of: I live in Oban" }).click();
  await settled(page);
  assert.match(
    await drawer.innerText(),
    /True\s+From 3 Feb 2026 to 21 Jun 2026[^]*Replaced by\s+I moved/,
  );
  await press(drawer, "Check the record for damage");
  await notice(page, "The record is whole");
});

test("a long memory is cut in a list, and whole in its case file", async ({
  store,
  page,
  open,
}) => {
  const long = `${"Ünïcode minutes of the meeting. ".repeat(200)}The end.`;
  store.remember(long);
  await open();
  assert.deepEqual(await texts(page), [`${long.slice(0, 1500)} …`]);
  const drawer = await openDetails(page, "Ünïcode");
  assert.equal(await drawer.locator(".subject .text").textContent(), long);
});

test("an empty store says so in each view", async ({ page, open }) => {
  await open();
  for (const name of ["About you", "To settle", "Timeline"]) {
    await page.getByRole("link", { name }).click();
    await page.locator("[aria-current]", { hasText: name }).waitFor();
    assert.match(await page.getByRole("main").innerText(), /Nothing is remembered yet/);
  }
  assert.match(await page.getByRole("banner").innerText(), /0 memories in\s+default/);
  await search(page, "anything");
  assert.match(await page.getByRole("main").innerText(), /Nothing is remembered about that/);
});

test("an empty scope points to the others", async ({ store, page, open }) => {
  const id = store.remember("Ann keeps bees.", "--scope", "ann");
  store.remember("Bob rows.", "--scope", "bob & co");
  await open();
  await page.getByRole("heading", { name: "Nothing is remembered in “default”" }).waitFor();
  await page.getByRole("link", { name: "bob & co" }).click();
  await page.getByText("Bob rows.").waitFor();
  assert.equal(await page.getByLabel("Whose memories").inputValue(), "bob & co");

  await page.getByLabel("Whose memories").selectOption("ann");
  await page.getByText("Ann keeps bees.").waitFor();
  await page.reload();
  await press(await openDetails(page, "Ann keeps bees."), "Pin");
  await notice(page, "Pinned");
  assert.ok(store.run("explain", id, "--scope", "ann").pinned);
});

test("100,000 memories come a page at a time", async ({ store, page, open }) => {
  const crops = ["barley", "oats", "kale", "leeks", "rye", "beans", "flax"];
  const text = (at) => `Plot ${at} grows ${crops[at % crops.length]}.`;
  // An import writes in the order of the ids.
  store.import(
    Array.from({ length: 100_000 }, (_, at) => ({
      id: `p${String(at).padStart(5, "0")}`,
      text: text(at),
    })),
  );
  const sizes = [];
  page.on("response", (response) => sizes.push(Number(response.headers()["content-length"])));
  const from = (first) => Array.from({ length: 40 }, (_, step) => text(first - step));
  const turn = async (name) => {
    await press(page, name);
    await settled(page);
    return texts(page);
  };
  await open();
  assert.match(await page.getByRole("banner").innerText(), /100,000 memories/);
  assert.deepEqual(await texts(page), from(99_999));
  assert.deepEqual(await turn("Older"), from(99_959));
  assert.deepEqual(await turn("Older"), from(99_919));
  assert.deepEqual(await turn("Newer"), from(99_959));

  await search(page, "kale");
  assert.equal((await texts(page)).length, 10);
  assert.equal((await turn("Show more")).length, 20);
  await search(page, "plot 31415");
  assert.match(await (await openDetails(page, text(31_415))).innerText(), /Reference\s+p31415/);
  await page.keyboard.press("Escape");
  await goTo(page, "About you");
  await goTo(page, "To settle");
  await turn("Look further back");
  assert.ok(await page.getByRole("button", { name: "Newer" }).isVisible());
  assert.ok(Math.max(...sizes) < 100_000, String(sizes));
});
