// The browser's part of viewer.rb. Each time runs until the result has been painted.

import { pathToFileURL } from "node:url";
import { withPage } from "../test/support/browser.js";

const best = {};
await withPage(async (page) => {
  const time = async (task, work) => {
    const start = performance.now();
    await work();
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    best[task] = Math.min(best[task] ?? Infinity, performance.now() - start);
  };
  for (let run = 0; run < 3; run++) {
    await page.goto("about:blank");
    await time("interactive (ms, target 2000)", async () => {
      await page.goto(pathToFileURL(process.argv[2]).href);
      await page.locator("#flame-canvas").focus();
    });
    await time("invert (ms)", () => page.keyboard.press("i"));
    await time("fold libraries (ms)", () => page.keyboard.press("l"));
    await time("select a range (ms)", () => page.locator("#tracks").press("ArrowRight"));
    await time("open the table (ms)", () => page.keyboard.press("2"));
  }
});
console.log(JSON.stringify(best));
