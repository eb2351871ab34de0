// Real Chromium for tests and benchmarks.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** Runs `work` with a page, and fails if the page reported an error meanwhile. */
export async function withPage(work, options = {}) {
  const candidates = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = candidates.find((path) => existsSync(path));
  assert.ok(executablePath, "chromium is not on PATH");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    const result = await work(page).finally(() => assert.deepEqual(errors, []));
    return result;
  } finally {
    await browser.close();
  }
}
