// Uses the pages that page_test.rb wrote to the current folder, as a reader would.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { withPage } from "../support/browser.js";

const MARKUP = "</script><b>x</b><!--<script>";

await withPage(async (page) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  const check = (name, file, work) =>
    test(name, async () => {
      await page.goto(pathToFileURL(`${file}.html`).href);
      await work();
    });
  const text = (selector) => page.locator(selector).innerText();
  const click = (name, role = "button") => page.getByRole(role, { name }).first().click();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const rows = (name) =>
    page
      .locator(`table[aria-label="${name}"] tbody tr`)
      .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent).filter(Boolean)));
  const row = async (table, name) => (await rows(table)).find((cells) => cells.includes(name));
  const selected = async () => (await text("#status")).replace("Selected: ", "");
  const clickFlame = async (share, depth) => {
    const { x, y, width } = await page.locator("#flame-canvas").boundingBox();
    await page.mouse.click(x + share * width, y + 22 * depth + 10);
    return text("#details h2");
  };
  const visitEveryTab = async (look = async () => {}) => {
    for (let tab = await page.getByRole("tab").count(); tab > 0; tab--) {
      await press(String(tab));
      await look();
    }
  };

  await check("the table has self and total time, recursion once, and the JIT share", "shop", async () => {
    await click("Methods", "tab");
    assert.deepEqual((await row("Methods", "Shop#render")).slice(0, 4), ["40.0 ms", "10.0%", "200.0 ms", "50.0%"]);
    assert.equal((await row("Methods", "Job#run"))[2], "200.0 ms");
    assert.equal((await row("Methods", "Shop#price")).at(-1), "75.0%");
    await press("l");
    const folded = (await rows("Methods")).filter((cells) => /Db|recv/.test(cells[4]));
    assert.deepEqual(folded.map((cells) => `${cells[4]} ${cells[0]}`), ["Db.read 60.0 ms", "Db.query 0.0 ms"]);
    await press("l", "n");
    assert.equal((await row("Methods", "Db.read"))[0], "60.0 ms");
  });

  await check("the flame graph zooms, inverts and searches", "shop", async () => {
    await page.locator("#tracks").getByLabel("worker", { exact: true }).uncheck();
    assert.equal(await clickFlame(0.7, 3), "Db.query");
    assert.equal(await clickFlame(0.01, 5), "Db.read");
    assert.match(await text("#details"), /Called by\s+Db.exec\s+60.0 ms\s+Calls\s+recv\s+60.0 ms/);
    await press("i");
    assert.equal(await clickFlame(0.1, 1), "Shop#price");
    assert.equal(await clickFlame(0.99, 2), "Shop#render");
    assert.equal(await text("#announcer"), "Shop#render, 100.0 ms · 50.0%");
    await press("/", "D", "b", ".");
    assert.match(await text("#status"), /Matching: 60.0 ms · 30.0%/);
  });

  await check("the keyboard moves through the flame graph and the timeline", "shop", async () => {
    await page.locator("#tracks").focus();
    await press("ArrowRight", "Shift+ArrowRight", "ArrowRight");
    assert.equal(await selected(), "40.0 ms");
    await press("Escape");
    await page.getByRole("button", { name: "Only main" }).press("Enter");
    await page.locator("#flame-canvas").focus();
    await press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight");
    assert.equal(await text("#announcer"), "Db.query, 60.0 ms · 30.0%");
  });

  await check("a dragged range counts the parts of samples that lie in it", "shop", async () => {
    const { x, y, width } = await page.locator("#ruler").boundingBox();
    await page.mouse.move(x + width / 4, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + 5);
    await page.mouse.up();
    assert.ok(Math.abs(parseFloat(await selected()) - 100) < 1, await selected());
  });

  await check("states, labels and idle time filter", "shop", async () => {
    assert.equal(await selected(), "400.0 ms");
    assert.doesNotMatch(await text("#tracks"), /reaper/);
    await click("Show 1 idle thread");
    assert.match(await text("#tracks"), /reaper/);
    await click("Idle 200.0 ms");
    await click("Blocked 160.0 ms");
    assert.equal(await selected(), "440.0 ms");
    await page.selectOption("#label", "endpoint: cart");
    assert.equal(await selected(), "100.0 ms");
  });

  await check("blame, spans, counters, allocations, events and source are shown", "shop", async () => {
    assert.match(await text("#findings"), /GVL/);
    await press("4");
    assert.match((await rows("Held by"))[0].join(), /^100.0 ms,100.0%,Shop#price, shop.rb:9/);
    await press("2");
    await click("Shop#render");
    await press("3");
    assert.deepEqual(await row("Source", "3"), ["40.0 ms", "200.0 ms", "3", `  price # ${MARKUP}`]);
    await page.locator(".track", { hasText: "queue depth" }).locator("canvas").hover({ position: { x: 900, y: 5 } });
    assert.match(await text("#tooltip"), /queue depth\s+7/);
    await page.selectOption("#measure", "page_faults");
    assert.equal(await selected(), "64");
    await page.selectOption("#measure", "Allocations");
    await click("Labels", "tab");
    assert.deepEqual((await rows("By class"))[0], ["500", "71.4%", "String"]);
    await press("6");
    assert.deepEqual((await rows("Markers")).map((cells) => cells.at(-2)), ["main", "GC", "cache miss"]);
    await click("checkout");
    assert.equal(await selected(), "500");
  });

  await check("names stay text", "markup", async () => {
    await clickFlame(0.5, 1);
    await visitEveryTab(async () => assert.equal(await page.locator("b").count(), 0));
    assert.equal(await text("#details h2"), MARKUP);
    assert.match(await text("#details"), /red\\u\{1b\}\[31m/);
  });

  await check("a comparison shows added and removed code, and marks real changes", "diff", async () => {
    assert.equal(await selected(), "1,000.0 ms → 1,500.0 ms (+500.0 ms)");
    await press("2");
    const changes = (await rows("Methods")).slice(0, 3).map((cells) => `${cells[5]} ${cells[0]}`);
    assert.deepEqual(changes, ["slower +700.0 ms", "removed −300.0 ms", "added +100.0 ms"]);
    assert.equal(await page.locator("tr", { hasText: "steady" }).locator(".worse, .better").count(), 0);
    assert.equal(await page.locator("tr", { hasText: "slower" }).locator(".worse").count(), 2);
  });

  await check("8,000 frames deep", "deep", async () => {
    await press("i");
    assert.equal(await clickFlame(0.5, 1), "bottom");
  });

  await check("an empty profile says so", "empty", async () => {
    await visitEveryTab();
    assert.match(await text("#flame-notice"), /no samples/);
  });

  await check("a real profile, in both themes", "real", async () => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await press("t", "2");
    assert.notEqual(await background(), light);
    assert.ok(await row("Methods", "Measuring#fib"));
    await visitEveryTab();
  });

  await test("nothing is fetched", () => assert.deepEqual(requests.filter((url) => !/^file:.*html$/.test(url)), []));
});
