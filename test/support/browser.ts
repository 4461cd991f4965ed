import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, it } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe', 'msedge.exe'];
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [process.env.POOLKEEPER_CHROMIUM ?? '', ...onPath].find((path) => existsSync(path));
}

/**
 * A suite that shares one headless Chromium, found on PATH or at POOLKEEPER_CHROMIUM. Without one it is
 * skipped, or fails where POOLKEEPER_REQUIRE_BROWSER is set.
 */
export function describeWithBrowser(name: string, body: (browser: () => Browser) => void) {
  const executablePath = findChromium();
  if (!executablePath && !process.env.POOLKEEPER_REQUIRE_BROWSER) {
    console.warn(`Skipping "${name}": there is no Chromium on PATH or at POOLKEEPER_CHROMIUM.`);
    return describe(name, () => it.skip('needs Chromium'));
  }
  return describe(name, () => {
    let browser: Browser;
    beforeAll(async () => {
      if (!executablePath) throw new Error('POOLKEEPER_REQUIRE_BROWSER is set, but there is no Chromium.');
      browser = await chromium.launch({ executablePath, args: QUIET });
    });
    afterAll(() => browser?.close());
    body(() => browser);
  });
}

let screenshots = 0;

/** For a person to look at, where POOLKEEPER_SCREENSHOTS names a folder. */
export async function keepScreenshot(page: Page) {
  const folder = process.env.POOLKEEPER_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${++screenshots}.png`), fullPage: true });
}
