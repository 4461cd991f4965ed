// What an admin who is on call must be able to trust.
import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { fleet } from '../../pools/rollout/support.js';
import { describeWithBrowser } from '../../support/browser.js';
import { NAMESPACE, rigWith } from '../../support/rig.js';
import { busyPool, button, card, expectUsable, opener, PHONE, readAgain, render, sees } from './support.js';

const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).last();
const sizedBy = (nodes: number) =>
  render({ scale: { max: 20, formula: `$TargetDedicatedNodes = ${nodes};` } });

describeWithBrowser('the dashboard, on call', (browser) => {
  const open = opener(browser);

  async function editFormula(rig) {
    const page = await open(rig);
    await link(page, 'render').click();
    await link(page, 'Formula').click();
    return { page, editor: page.getByRole('textbox', { name: 'Formula' }), dialog: page.getByRole('dialog') };
  }

  it("keeps a draft from overwriting another's formula after a look elsewhere, and asks before a reload", async () => {
    const rig = await busyPool(sizedBy(1));
    const { page, editor, dialog } = await editFormula(rig);
    await editor.fill('$TargetDedicatedNodes = 2;');
    await rig.configure(sizedBy(3));
    await link(page, 'Overview').click();
    await link(page, 'Formula').click();
    await button(page, 'Save formula').click();
    await button(dialog, 'Save').click();
    await sees(dialog, 'Someone has changed this formula');
    await button(dialog, 'Cancel').click();
    const asksFirst = () =>
      page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
    expect(await asksFirst()).toBe(true);

    await button(page, 'Discard changes').click();
    await expect.poll(() => editor.inputValue()).toBe('$TargetDedicatedNodes = 3;');
    expect(await asksFirst()).toBe(false);
  });

  it('names the ignored queue, the failed runs and the wait before a formula is saved', async () => {
    const queues = { frames: { namespace: NAMESPACE, queue: 'frames' } };
    const { page, editor, dialog } = await editFormula(
      await busyPool(render({ scale: { max: 20, queues } })),
    );
    await button(page, 'Save formula').click();
    await sees(dialog, 'It does not read $Queue_frames');
    await sees(dialog, 'Tasks would have waited');
    await button(dialog, 'Cancel').click();

    await editor.fill('$TargetDedicatedNodes = 1/0;');
    await sees(page, /runs failed/);
    await button(page, 'Save formula').click();
    await sees(dialog, /runs failed/);
    await sees(dialog, 'It fails now');
    expect(await dialog.getByText('on an empty, idle pool').count()).toBe(0);
    await sees(dialog, '8 tasks would still be waiting');
    await expectUsable(page);
  });

  it('shows within 15 seconds that the app is frozen, and that a pause may have happened', async () => {
    const rig = await busyPool();
    let thawed = Promise.resolve();
    const page = await open({ app: { fetch: (request) => thawed.then(() => rig.app.fetch(request)) } });
    await page.clock.install();
    await link(page, 'render').click();
    await sees(page, 'Live');
    await button(page, 'Pause').click();
    let thaw;
    thawed = new Promise((resolve) => (thaw = resolve));
    await readAgain(page);
    await button(page.getByRole('dialog'), 'Pause').click();
    await page.clock.runFor(10_000);
    await sees(page.getByRole('dialog'), 'It may have happened');
    await button(page, 'Stop waiting').click();
    await sees(page, 'Stale');
    await sees(page, 'The app has not answered since');
    await sees(page, 'It may have happened');
    await expectUsable(page);

    thaw();
    await sees(page, 'render is paused.');
    await sees(page, 'Live');
  });

  it("tells of the fleet's pause once, and offers to lift it from a pool's page", async () => {
    const rig = await rigWith({
      pools: { a: { scale: { max: 1 } }, b: { scale: { max: 1 } }, render: { scale: { max: 1 } } },
    });
    await rig.api('POST', '/pause');
    const page = await open(rig);
    await sees(card(page, 'Needs attention'), 'All pools');
    expect(await card(page, 'Needs attention').getByRole('listitem').count()).toBe(1);
    await link(page, 'render').click();
    await sees(page, 'All pools of its account were paused');
    await button(page, 'Pin size').click();
    await page.goBack();
    await page.getByRole('dialog').waitFor({ state: 'detached' });

    await link(page, 'render').click();
    await button(page, 'Resume all').click();
    await button(page, 'Resume everything').click();
    await sees(page, 'The fleet is resumed.');
    expect((await rig.status('render')).pause).toBeUndefined();
    await rig.run('10s');
    await readAgain(page);
    await sees(card(page, 'Decisions'), 'No longer reported: Paused');
  });

  it('shows one row for a quota that Azure has refused below, and whole reasons in local time on a phone', async () => {
    const rig = await busyPool();
    rig.intercept(async ({ method }, proceed) => {
      const reply = await proceed();
      return method === 'getAccount' ? { ...reply, quota: { ...reply.quota, dedicatedCores: 100 } } : reply;
    });
    rig.model.setQuota({ dedicatedCores: 6 });
    await rig.run('3m');
    await rig.api('POST', '/pools/render/pin', { nodes: 9, for: '2h' });
    await rig.run('5m');
    const page = await open(rig, { ...PHONE, timezoneId: 'Asia/Tokyo' });
    const quotas = card(page, 'Quotas and budgets')
      .getByRole('listitem')
      .filter({ hasText: 'Dedicated cores' });
    await expect.poll(() => quotas.allInnerTexts()).toEqual([expect.stringMatching(/last refused.*6 of 6/s)]);
    const reason = page.locator('.pool-reason');
    expect(await reason.innerText()).toContain('1 Jan 2024, 11:19');
    expect(await reason.evaluate((line) => line.scrollWidth - line.clientWidth)).toBe(0);
    expect((await reason.boundingBox()).width).toBeGreaterThan(PHONE.viewport.width * 0.7);
    await expectUsable(page);
    await link(page, 'Savings').click();
    await sees(page, /s wait$/);
    await expectUsable(page);
    for (const width of [320, 360, 375, 430]) {
      await page.setViewportSize({ width, height: 740 });
      const sections = page.getByRole('navigation', { name: 'Main' });
      expect(await sections.evaluate((bar) => bar.scrollWidth - bar.clientWidth)).toBe(0);
    }
  });

  it('offers no retry of a revision that the config has dropped', async () => {
    const pool = await fleet(2);
    await pool.change({ startTask: { commandLine: 'exit 1' } });
    await pool.reaches('rolledBack');
    expect((await pool.rig.status('p')).rollout.mayRetry).toBe(true);
    await pool.change({ startTask: pool.rig.model.getPool('p').startTask });
    await pool.run('1m');
    const page = await open(pool.rig);
    await link(page, 'p').click();
    await sees(card(page, 'Rollout'), 'Rolled back');
    await button(page, 'Evaluate').waitFor();
    expect(await button(page, 'Retry rollout').count()).toBe(0);
  });
});
