// Takes the README's picture of the playground.

import { launchBrowser } from "../test/support/browser.js";
import { withServer } from "../test/support/server.js";

await withServer([], async (url) => {
  const browser = await launchBrowser();
  const viewport = { width: 1440, height: 900 };
  const page = await browser.newPage({ viewport, deviceScaleFactor: 1.5, reducedMotion: "reduce" });
  await page.goto(url);
  await page.getByRole("button", { name: "Replay" }).waitFor();
  await page.getByLabel("Seed").fill("rowan");
  await page.getByRole("button", { name: "Send" }).click();
  await page.waitForSelector("main:not(:has([aria-busy=true]))");
  await page.screenshot({ path: "../../docs/playground.png", fullPage: true });
  await browser.close();
});
