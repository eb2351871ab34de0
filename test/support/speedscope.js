// Opens each file in the real speedscope, and prints the total time by function that its sandwich view shows.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const app = pathToFileURL(createRequire(import.meta.url).resolve("speedscope/dist/release/index.html")).href;
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
});
try {
  const totals = [];
  for (const path of process.argv.slice(2)) {
    const page = await browser.newPage({ offline: true });
    page.setDefaultTimeout(30_000);
    await page.goto(app);
    await page.setInputFiles("input[type=file]", path);
    await page.getByText("Sandwich").click();
    const table = page.locator("tr:has(td:nth-child(3))", { hasText: "%" });
    await table.first().waitFor();
    const rows = await table.evaluateAll((all) => all.map((row) => [...row.cells].map((c) => c.textContent)));
    totals.push(Object.fromEntries(rows.map(([total, , name]) => [name, total.split(" (")[0]])));
  }
  console.log(JSON.stringify(totals));
} finally {
  await browser.close();
}
