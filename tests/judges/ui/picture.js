// Takes docs/memory/ui.png again. It uses the default encoder.

import { fileURLToPath } from "node:url";
import { fillWithExamples } from "./example.js";
import { Store, launch, search, settled } from "./support.js";

const store = new Store();
const browser = await launch();
try {
  store.run("reembed");
  fillWithExamples(store);
  const page = await browser.newPage({ viewport: { width: 1000, height: 787 }, locale: "en-GB" });
  await page.goto(await store.serve());
  await settled(page);
  await search(page, "Who is my dentist?");
  await page.locator(".why summary").first().click();
  await page.locator(".compare summary").first().click();
  await page.mouse.move(0, 0);
  const path = fileURLToPath(new URL("../../../docs/memory/ui.png", import.meta.url));
  await page.screenshot({ path, animations: "disabled" });
} finally {
  await browser.close();
  await store.remove();
}
