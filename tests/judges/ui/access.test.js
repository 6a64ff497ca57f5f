// By keyboard, on a narrow screen, and in the dark.

import assert from "node:assert/strict";
import { fillWithExamples } from "./example.js";
import {
  goTo,
  notice,
  openDetails,
  pageTests,
  press,
  question,
  search,
  settled,
} from "./support.js";

const test = pageTests();

test("the keyboard alone can search, pin, correct and forget", async ({ store, page, open }) => {
  store.remember("The gate code is 1204.");
  await open();
  const { keyboard } = page;
  const focused = () =>
    page.evaluate(() => {
      const element = document.activeElement;
      return element.matches("button") ? (element.ariaLabel ?? element.textContent) : "";
    });
  const choose = async (name) => {
    for (let tabs = 0; !(await focused()).startsWith(name); tabs++) {
      assert.ok(tabs < 30, `Tab never reaches ${name}`);
      await keyboard.press("Tab");
    }
    await keyboard.press("Enter");
    await settled(page);
  };
  await keyboard.type("/gate code\n");
  await page.getByRole("heading", { name: "Results" }).waitFor();
  await choose("Details of: The gate code");
  await choose("Pin");
  await notice(page, "Pinned");
  assert.equal(await focused(), "Unpin");
  await keyboard.press("Escape");
  assert.match(await focused(), /^Details of: The gate code/);

  await choose("Details of: The gate code");
  await choose("Correct");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type("The gate is/was open.");
  await choose("Save");
  await notice(page, "Corrected");
  assert.equal(store.run("list").results[0].text, "The gate is/was open.");
  await choose("Forget");
  await choose("Erase for good");
  await notice(page, "Erased");
  assert.deepEqual(store.run("list").results, []);
});

test("nothing runs off a screen of 320 pixels", async ({ store, page, open }) => {
  fillWithExamples(store);
  store.remember(`My dentist is at ${"x".repeat(300)}`, "--speaker", "y".repeat(100), "--pin");
  await page.setViewportSize({ width: 320, height: 640 });
  const fits = async () => {
    const outside = await page.evaluate(() =>
      [...document.querySelectorAll("body *")]
        .filter((element) => element.getBoundingClientRect().right > innerWidth)
        .map((element) => element.outerHTML.slice(0, 80)),
    );
    assert.deepEqual(outside, []);
  };
  await open();
  for (const tab of ["Timeline", "About you", "To settle"]) {
    await goTo(page, tab);
    await fits();
  }
  await search(page, "dentist");
  await page.locator(".why summary").first().click();
  await fits();
  await press(await openDetails(page, "My dentist is at"), "Forget");
  await question(page).waitFor();
  await fits();
});

/** In the browser: the lowest contrast of any text, as WCAG defines it, and the page's brightness. */
function measureColours() {
  const luminance = (colour) => {
    const channels = colour.match(/[\d.]+/g).map((part) => part / 255);
    const [red, green, blue] = channels.map((c) =>
      c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element) => {
    const own = getComputedStyle(element).backgroundColor;
    return own.startsWith("rgba") ? behind(element.parentElement) : luminance(own);
  };
  const contrasts = [...document.querySelectorAll("body *")]
    .filter((element) => element.checkVisibility() && element.textContent.trim())
    .map((element) => [luminance(getComputedStyle(element).color) + 0.05, behind(element) + 0.05])
    .map((both) => Math.max(...both) / Math.min(...both));
  return { contrast: Math.min(...contrasts), brightness: behind(document.body) };
}

test("the text is legible in light and in dark", async ({ store, page, open }) => {
  fillWithExamples(store);
  await open();
  await openDetails(page, "I prefer an aisle seat");
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const { contrast, brightness } = await page.evaluate(measureColours);
    assert.ok(contrast >= 4.5, `${colorScheme}: ${contrast}`);
    assert.equal(brightness > 0.5, colorScheme === "light");
  }
});
