import axe from 'axe-core';
import type { BrowserContextOptions, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { keepScreenshot } from '../../support/browser.js';
import { ADMIN_KEY, type Rig, rigWith } from '../../support/rig.js';

export const PHONE = { viewport: { width: 375, height: 740 }, colorScheme: 'dark' } as const;

export const render = (entry = {}) => ({ pools: { render: { scale: { max: 20 }, ...entry } } });
export const button = (page: Pick<Page, 'getByRole'>, name: string) =>
  page.getByRole('button', { name, exact: true });
export const card = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const sees = (within: Pick<Page, 'getByText'>, text: string | RegExp) =>
  within.getByText(text).first().waitFor();

export async function confirm(page: Page, name: string) {
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Presses a verb's button, and answers its question with the same word. */
export async function pressAndConfirm(page: Page, name: string) {
  await button(page, name).click();
  await confirm(page, name);
}

/** Saves the wait for the next poll: a tab that comes into view reads everything again. */
export const readAgain = (page: Page) =>
  page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

/** Has no serious axe finding, and needs no scrolling sideways. */
export async function expectUsable(page: Page) {
  await page.waitForFunction(() => !document.querySelector('.skeleton'));
  await keepScreenshot(page);
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}

export async function busyPool(config = render()) {
  const rig = await rigWith(config);
  await rig.run('1m');
  rig.submit('render', 6, '4m');
  rig.submit('render', 2, '1h');
  await rig.run('15m');
  return rig;
}

/** Opens the printed link. The test fails on any console error but those that `allowed` matches. */
export const opener =
  (browser) =>
  async (rig: Pick<Rig, 'app'>, options: BrowserContextOptions = {}, allowed = /^$/) => {
    const app = await serve({ fetch: (request) => rig.app.fetch(request) });
    const page = await browser().newPage({ reducedMotion: 'reduce', ...options });
    const errors: string[] = [];
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on(
      'request',
      (request) => request.url().includes(app.url) || errors.push(`Asked for ${request.url()}`),
    );
    onTestFinished(async () => {
      await page.close();
      await app.close();
      expect(errors.filter((error) => !allowed.test(error))).toEqual([]);
    });
    await page.goto(`${app.url}/api/dashboard/#key=${ADMIN_KEY}`);
    return page;
  };
