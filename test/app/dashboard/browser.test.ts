import { expect, it } from 'vitest';
import { HOUR } from '../../../src/core/clock.js';
import { fleet, NEW } from '../../pools/rollout/support.js';
import { bursts } from '../../reports/history/support.js';
import { describeWithBrowser, keepScreenshot } from '../../support/browser.js';
import { accountId, ADMIN_KEY, configText, CREATED_BY_US, Rig, rigWith } from '../../support/rig.js';
import { APP_SERVICE_SIGN_IN, signedInAs } from '../../support/sign-in.js';
import { IDS, targetRig } from '../../targets/support.js';
import {
  busyPool,
  button,
  card,
  confirm,
  expectUsable,
  opener,
  PHONE,
  pressAndConfirm,
  readAgain,
  render,
  sees,
} from './support.js';

const MARKUP = '<img src=x onerror=alert(1)>';

describeWithBrowser('the dashboard', (browser) => {
  const open = opener(browser);

  it('shows which nodes consolidation is draining', async () => {
    const pool = { ...CREATED_BY_US, taskSlotsPerNode: 8, targetDedicatedNodes: 4 };
    const rig = await rigWith(render(), { pools: { render: pool } });
    rig.advance('5m');
    rig.submit('render', 8, '1h');
    await rig.run('2m');
    const page = await open(rig);
    await page.getByRole('link', { name: 'render' }).click();
    await sees(card(page, 'Nodes'), 'Draining 3');
    await sees(page, /consolidating: 3 nodes/);
    await expectUsable(page);
  });

  it("charts each pool's best advice, and leads to the change", async () => {
    const pools = { render: { scale: { max: 5 } }, quiet: { scale: { max: 5 } } };
    const rig = await rigWith(
      { pools },
      { pools: { render: { vmSize: 'standard_d16s_v3', taskSlotsPerNode: 16 } } },
    );
    await bursts(rig, 3);
    const page = await open(rig);
    page.setDefaultTimeout(150_000);
    await page.getByRole('link', { name: 'Advice' }).click();
    await sees(card(page, 'render'), /^\$[\d,.]+ a month$/);
    await page.getByRole('img', { name: /^Cost against wait.*Standard_D4s_v3 \(pack\): \$/ }).waitFor();
    await sees(card(page, 'No change to advise'), 'too short');
    await expectUsable(page);

    await page.getByRole('link', { name: 'See the change' }).click();
    await button(page, 'Terraform').click();
    await sees(page, 'max_tasks_per_node = 4');
    await expectUsable(page);
    await page.setViewportSize(PHONE.viewport);
    await expectUsable(page);
  });

  it('shows where the money went, by the chosen grouping', async () => {
    const rig = await busyPool(render({ price: { dedicated: 2 } }));
    const page = await open(rig, PHONE);
    await page.getByRole('link', { name: 'Costs' }).click();
    const { total } = (await rig.api('GET', '/costs')).body;
    await sees(card(page, 'By pool'), `$${total.cost.toFixed(2)}`);
    await button(page, 'Job').click();
    await sees(card(page, 'Spend over time'), '(idle)');
    await expectUsable(page);
    await page.getByLabel('Spread idle time over jobs').check();
    await sees(card(page, 'By job').getByRole('row', { name: /render-job/ }), `$${total.cost.toFixed(2)}`);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download CSV').click(),
    ]);
    expect(download.suggestedFilename()).toBe('costs.csv');
  });

  it("shows each signal's value, or why it is unknown", async () => {
    const signal = (path) => ({ http: { url: 'http://farm.test', path }, perSlot: 10 });
    const scale = { max: 20, signals: { frames: signal('frames'), shots: signal('shots') } };
    const json = { get: async () => ({ body: { frames: 42 } }) };
    const rig = await rigWith(render({ scale }), { services: () => ({ json }) });
    await rig.run('1m');
    const page = await open(rig);
    await page.getByRole('link', { name: 'render' }).first().click();
    await sees(card(page, 'Signals'), '42, for 5 slots');
    await sees(card(page, 'Signals'), 'The reply has nothing at its');
    await expectUsable(page);
  });

  it('leads by keyboard from the fleet to a decision and its reason, and asks before spending', async () => {
    const rig = await busyPool(render({ price: { dedicated: 1.5 } }));
    const page = await open(rig);
    await sees(page.getByRole('row', { name: /render/ }), '3.00');
    await sees(card(page, 'Quotas and budgets'), '4 of 10,000');
    expect(page.url()).not.toContain(ADMIN_KEY);
    await expectUsable(page);

    await page.getByRole('link', { name: 'render' }).press('Enter');
    await page.getByRole('toolbar').getByRole('button').last().focus();
    for (let mark = 0; mark < 6; mark++) await page.keyboard.press('ArrowLeft');
    expect(await page.getByRole('tooltip').innerText()).toMatch(/Resize from 0 to 8 nodes: .*8 waiting/);
    await sees(card(page, 'Nodes'), 'Running 2');
    await expectUsable(page);

    await button(page, 'Pin size').press('Enter');
    await page.getByLabel('Nodes (at most 20)').fill('10');
    await sees(page.getByRole('dialog'), '10 node-hours, or about $15.00');
    await expectUsable(page);
    await page.keyboard.press('Escape');
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe('Pin size');
    expect(rig.target('render')).toBe(2);
    await page.keyboard.press('Enter');
    await page.getByLabel('Nodes (at most 20)').fill('10');
    await confirm(page, 'Pin');
    expect(rig.target('render')).toBe(10);

    await rig.run('5m');
    await readAgain(page);
    await sees(card(page, 'Nodes'), 'Idle 8');
    await page.getByRole('link', { name: 'Savings' }).click();
    await sees(card(page, 'Pools that poolkeeper sizes'), 'Estimate, in node-hours');
    await expectUsable(page);
  });

  it('sends each verb to a pool, whatever it and its account are called', async () => {
    const rig = await rigWith(
      `version: 1\naccounts: { __proto__: { id: ${accountId()} } }\npools: { constructor: { scale: { max: 2, fixed: 1 } } }`,
      { pools: { constructor: { enableAutoScale: true, autoScaleFormula: '$TargetDedicatedNodes = 1;' } } },
    );
    await rig.run('5m');
    const pool = () => rig.status('constructor');
    const page = await open(rig);
    await button(page, 'Pause all').click();
    await confirm(page, 'Pause everything');
    expect((await pool()).pause.scope).toBe('account');
    await button(page, 'Resume all').click();
    await confirm(page, 'Resume everything');

    await card(page, 'Pools').getByRole('link', { name: 'constructor' }).click();
    await pressAndConfirm(page, 'Adopt');
    expect(rig.model.getPool('constructor').autoScale).toBeUndefined();
    await pressAndConfirm(page, 'Pause');
    expect((await pool()).pause.scope).toBe('pool');
    await pressAndConfirm(page, 'Resume');
    await rig.api('POST', '/pools/constructor/pin', { nodes: 1 });
    await button(page, 'Evaluate').click();
    await sees(page, 'constructor was evaluated.');
    await pressAndConfirm(page, 'Unpin');

    const [{ id: nodeId }] = rig.model.listNodes('constructor');
    await page.getByText('Each node').click();
    await button(page, `Protect ${nodeId}`).click();
    await page.getByRole('dialog').getByRole('combobox').selectOption('4h');
    await confirm(page, 'Protect');
    expect(Date.parse((await pool()).protectedNodes[0].until)).toBe(rig.clock.now() + 4 * HOUR);
    await button(page, `Unprotect ${nodeId}`).click();
    await sees(page, 'is no longer protected.');
    await keepScreenshot(page);
    const view = await pool();
    expect([view.pause, view.pin, view.protectedNodes]).toEqual([undefined, undefined, []]);

    await pressAndConfirm(page, 'Release');
    expect(rig.model.getPool('constructor').autoScale.formula).toBe('$TargetDedicatedNodes = 1;');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download as a trace').click(),
    ]);
    expect(download.suggestedFilename()).toBe('constructor-1h.csv');
  });

  it('steers a rollout and repair, and keeps the question open on a refusal', async () => {
    const pool = await fleet(2);
    const page = await open(pool.rig, {}, /status of 503/);
    await pool.change({ startTask: NEW });
    await pool.run('10s');
    await card(page, 'Pools').getByRole('link', { name: 'p', exact: true }).click();
    await button(page, 'Pause rollout').click();
    await button(page, 'Resume rollout').waitFor();
    await keepScreenshot(page);
    await pressAndConfirm(page, 'Resume rollout');
    await pool.reaches('succeeded');
    await pressAndConfirm(page, 'Roll back');
    await pool.reaches('rolledBack');
    await readAgain(page);
    await pressAndConfirm(page, 'Retry rollout');
    await pool.reaches('succeeded');
    pool.expectAllOn(NEW);

    pool.rig.model.setNewNodeFault('p', {});
    await pool.change({ startTask: NEW, scale: { max: 5, fixed: 5 } });
    await pool.until(async () => (await pool.conditions()).includes('RepairHalted'));
    await readAgain(page);
    await button(page, 'Resume repair').click();
    const mend = pool.rig.fail(({ method }) => method === 'write');
    await button(page.getByRole('dialog'), 'Resume repair').click();
    await sees(page.getByRole('dialog'), 'injected unavailable fault');
    await keepScreenshot(page);
    mend();
    await confirm(page, 'Resume repair');
    expect(await pool.conditions()).not.toContain('RepairHalted');
  });

  it('shows targets with their sizes and troubles, and gives no all-clear without them', async () => {
    const { rig, settle } = await targetRig({
      ['__proto__']: { id: IDS.nodeType, scale: { min: 3, max: 9, fixed: 5 } },
      workers: { id: IDS.agentPool, mode: 'observe', scale: { max: 4, fixed: 2 } },
      lab: { id: IDS.supercomputer },
    });
    await settle();
    await rig.api('POST', '/targets/lab/pause');
    const page = await open(rig, {}, /status of 503/);
    const row = (name) => card(page, 'Targets').getByRole('row', { name });
    await sees(row('__proto__'), '5');
    expect(await row('__proto__').getByRole('cell').allInnerTexts()).toEqual([
      'Service Fabric node type',
      '5',
    ]);
    expect(await row('workers').innerText()).toMatch(/Observing[^]*1 → 2/);
    await sees(row('lab'), 'Paused');
    expect(await page.getByText('No pools yet').count()).toBe(0);
    await expectUsable(page);

    await rig.api('POST', '/targets/lab/resume');
    await button(page, 'Pause all').click();
    await confirm(page, 'Pause everything');
    await sees(row('__proto__'), 'Paused');
    await button(page, 'Resume all').click();
    await confirm(page, 'Resume everything');
    await sees(page, 'Nothing needs your attention.');
    await page.route('**/targets', (route) => route.fulfill({ status: 503 }));
    await readAgain(page);
    await sees(page, 'Accounts or targets could not be read.');
    expect(await page.getByText('Nothing needs your attention.').count()).toBe(0);
  });

  it('checks a formula as it is typed, replays it, and saves it with the comments of the config', async () => {
    const rig = await busyPool(`# The farm\n${configText(render())}`);
    const page = await open(rig);
    await page.getByRole('link', { name: 'render' }).click();
    await page.getByRole('link', { name: 'Formula' }).click();
    const editor = page.getByRole('textbox', { name: 'Formula' });
    await editor.fill('x = 1;\n$TargetDedicatedNodes = max($PendingTask.GetSample(1));');
    await sees(page.getByRole('list', { name: 'Diagnostics' }), /\$PendingTasks/);
    expect(await button(page, 'Save formula').isDisabled()).toBe(true);
    await expectUsable(page);

    await editor.fill('$TargetDedicatedNodes = 12;');
    await sees(page, 'Asks for 12 nodes now');
    await button(page, 'Save formula').click();
    await sees(page.getByRole('dialog'), /would have paid about 2\.9 node-hours/);
    await confirm(page, 'Save');
    await rig.tick();
    expect(rig.target('render')).toBe(12);
    expect((await rig.api('GET', '/config', undefined, { accept: 'application/yaml' })).body).toContain(
      '# The farm',
    );
  });

  it("shows markup in a job id, a reason and a start task's stderr as text, on a phone in the dark", async () => {
    const entry = (commandLine) => ({
      scale: { min: 3, max: 5 },
      startTask: { commandLine },
      certificates: [{ vault: 'https://test.vault.azure.net', name: 'licence' }],
    });
    const rig = new Rig();
    rig.vault.addCertificate('licence');
    await rig.configure(render(entry('true')));
    await rig.run('8m');
    rig.intercept(async ({ method }, proceed) => (method === 'readFileTail' ? MARKUP : proceed()));
    await rig.configure(render(entry('exit 1')));
    await rig.runUntil(async () => (await rig.status('render')).rollout?.state === 'rolledBack');
    // Batch refuses such an id, so it is slipped into what Batch says.
    rig.submit('render', 1, '1h');
    rig.intercept(async ({ method }, proceed) => {
      if (method === 'taskCounts') throw new Error(`no counts for ${MARKUP}`);
      const reply = await proceed();
      return method === 'listJobs' ? reply.map((job) => ({ ...job, id: `job${MARKUP}` })) : reply;
    });
    await rig.tick();

    const page = await open(rig, PHONE);
    await sees(card(page, 'Needs attention'), 'Rolled back');
    await expectUsable(page);
    await card(page, 'Pools').getByRole('link', { name: 'render' }).click();
    await sees(card(page, 'Rollout').locator('pre'), MARKUP);
    await sees(page, `job${MARKUP}`);
    await sees(card(page, 'Decisions'), MARKUP);
    await sees(card(page, 'Certificates'), /days left/);
    await page.getByText('Each node').click();
    expect(await page.locator('main img').count()).toBe(0);
    await expectUsable(page);
    await pressAndConfirm(page, 'Rotate');
    await sees(page, 'Key Vault is issuing a new version of licence.');
  });

  it('reveals hidden values when an operator asks, on the record, and offers a reader no such thing', async () => {
    const startTask = {
      commandLine: 'mysql -phunter2 farm',
      environmentSettings: [{ name: 'API_TOKEN_PROD', value: 'prod-9f8e7d6c' }],
      resourceFiles: [{ httpUrl: 'https://files.example/tools.zip?k=dl7Gh2Zx', filePath: 'tools.zip' }],
    };
    const secrets = /hunter2|9f8e7d6c|dl7Gh2Zx/g;
    const rig = await rigWith(render({ startTask }), { services: () => APP_SERVICE_SIGN_IN });
    await rig.tick();
    async function openEntry(options) {
      const page = await open(rig, options);
      await page.getByRole('link', { name: 'render' }).first().click();
      await page.getByRole('link', { name: 'Config' }).click();
      await sees(page, 'commandLine: REDACTED');
      expect(await page.content()).not.toMatch(secrets);
      return page;
    }
    const page = await openEntry({});
    const stored = (await rig.api('GET', '/config', undefined, { accept: 'application/yaml' })).body;
    await rig.api('PUT', '/config?message=Note <b>why</b>', `${stored}# A note\n`);
    await page.reload();
    await sees(page, /Revision 2 Note <b>why<\/b>/);
    await expectUsable(page);
    await button(page, 'Reveal hidden values').click();
    await sees(page, 'mysql -phunter2 farm');
    expect((await page.content()).match(secrets)).toHaveLength(3);
    await expectUsable(page);
    await button(page, 'Hide them again').click();
    await sees(page, 'commandLine: REDACTED');
    expect(rig.journal.filter(({ kind }) => kind === 'reveal')).toMatchObject([{ by: 'the admin key' }]);

    const reader = await openEntry({ ...PHONE, extraHTTPHeaders: signedInAs('Reader', 'rita') });
    expect(await button(reader, 'Reveal hidden values').count()).toBe(0);
    await expectUsable(reader);
  });

  it('draws a page of 500 pools at a time, with trouble first, and finds any of them', async () => {
    const ids = Array.from({ length: 500 }, (_, index) => `pool-${String(index).padStart(3, '0')}`);
    const rig = await rigWith({ pools: Object.fromEntries(ids.map((id) => [id, { scale: { max: 5 } }])) });
    await rig.api('POST', '/pools/pool-400/pause');
    const page = await open(rig);
    await sees(page, 'Show more (450 left)');
    await keepScreenshot(page);
    expect(await page.getByRole('rowheader').first().innerText()).toContain('pool-400');
    await page.getByLabel('Filter pools').fill('499');
    await expect
      .poll(() => page.getByRole('rowheader').allInnerTexts())
      .toEqual([expect.stringContaining('pool-499')]);
  });

  it('says so when it is empty, out of date, unable to load or given a wrong key', async () => {
    const rig = new Rig();
    const page = await open(rig, {}, /status of (401|503)/);
    await sees(page, 'No pools yet');
    await rig.configure(render());
    await readAgain(page);
    await sees(page, '1 pool in 1 account');

    const mend = rig.fail(({ service }) => service === 'blobs');
    await readAgain(page);
    await sees(page, 'Out of date.');
    await page.getByRole('link', { name: 'render' }).first().click();
    await sees(page, 'This could not be loaded');
    await expectUsable(page);
    mend();
    await button(page, 'Try again').click();
    await sees(page, 'No history yet');

    await button(page, 'Sign out').click();
    await page.getByLabel('Admin key or Entra token').fill('wrong');
    await page.keyboard.press('Enter');
    await sees(page, 'did not accept that key');
    await expectUsable(page);
  });
});
