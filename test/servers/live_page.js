// Uses the page of `pf2 serve` as a person would: node live_page.js PAGE_URL APP_URL
import assert from "node:assert/strict";
import { withPage } from "../support/browser.js";

const [pageUrl, appUrl] = process.argv.slice(2);

await withPage(async (page) => {
  const profile = page.frameLocator("#stage iframe:only-child");
  await page.goto(pageUrl);
  await page.getByText("Recording 3 processes").waitFor();
  await profile.locator("canvas").first().click();
  assert.equal(await page.getByLabel("Follow").isChecked(), false, "working in the profile stops it from reloading");

  const viewed = page.waitForResponse(/view\?request=\d+-\d+$/);
  await page.getByRole("link", { name: "ReportsController#show" }).click();
  assert.match(await (await viewed).text(), /Report\.checksum/);
  await page.getByRole("heading", { name: /ReportsController#show, [\d,]+ ms/ }).waitFor();

  const link = await page.getByRole("link", { name: "Open in the Firefox Profiler" }).getAttribute("href");
  const profileUrl = decodeURIComponent(link.replace("https://profiler.firefox.com/from-url/", ""));
  assert.ok(profileUrl.startsWith(`${pageUrl}profile?request=`), profileUrl);
  assert.equal((await fetch(profileUrl)).headers.get("access-control-allow-origin"), "*");

  await page.getByLabel("the next").fill("2");
  const started = page.waitForResponse(/record\?seconds=2$/);
  await page.getByRole("button", { name: "Record" }).click();
  await started;
  await fetch(`${appUrl}/posts/2`);
  await page.getByRole("heading", { name: "Recording 1, 2 s" }).waitFor();

  const download = page.waitForEvent("download");
  await page.getByText("Download").click();
  await page.getByRole("link", { name: "pf2 and Firefox Profiler" }).click();
  await (await download).saveAs("recording.json.gz");
});
