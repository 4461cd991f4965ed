// Ownership through the built program, the real SDKs and the sandbox's control URL.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { MINUTE } from '../../../src/core/clock.js';
import { runCli, scratchFile, scratchFolder, startCli } from '../../support/cli.js';
import { configText } from '../../support/rig.js';
import { SANDBOX_ACCOUNT_ID, testSandbox } from '../../support/sandbox.js';
import { azureWith } from '../../tools/onboarding/support.js';
import { nextflowLike, underFormula } from './support.js';

const OWN = '$TargetDedicatedNodes = min(3, max(0, $ActiveTasks.GetSample(1)));';
const SAFE = `$NodeDeallocationOption = taskcompletion; // added by poolkeeper\n${OWN}`;

const envOf = ({ ready }) => ({ POOLKEEPER_URL: ready.url, POOLKEEPER_KEY: ready.adminKey });

it('adopt says what changes, before and after, and --dry-run only says it', async () => {
  const entry = { price: { dedicated: 4, spot: 1 }, scale: { max: 12 } };
  const sandbox = await testSandbox({ pools: { render: { ...entry, mode: 'observe' } } });
  const env = envOf(sandbox);
  sandbox.model.enableAutoScale('render', nextflowLike('$TargetLowPriorityNodes', 4), 'PT5M');
  await sandbox.advance('1m');
  const text = configText({
    accounts: { main: { id: SANDBOX_ACCOUNT_ID } },
    pools: { render: { ...entry, mode: 'observe', scale: { max: 7 } } },
  });
  const file = scratchFile('poolkeeper.yaml', text);

  const observed = await runCli(['adopt', 'render', '--dry-run'], { env });
  expect(observed.stdout).toMatch(/Cap +4 nodes +12 nodes\n[^]*would not be adopted: it is in observe mode/);
  const table =
    /Policy +Batch's own autoscaler +demand.*\nKinds +Spot +Spot\nCap +4 nodes +7 nodes\nMost cost an hour +\$4.00 +\$7.00\n/;
  const dry = await runCli(['adopt', 'render', '--enforce', file, '--dry-run'], { env });
  expect([dry.code, dry.stdout]).toEqual([0, expect.stringMatching(table)]);
  expect([readFileSync(file, 'utf8'), sandbox.gate.writes.app.batch]).toEqual([text, 0]);

  const { code, stdout } = await runCli(['adopt', 'render', '--enforce', file], { env });
  expect([code, stdout]).toEqual([0, expect.stringMatching(table)]);
  expect(stdout).toMatch(/Adopted render\. .*Kinds: Spot\. Cap: 7 nodes\. Most cost an hour: \$7.00\./);
}, 90_000);

it("the sandbox's watchdog gives a dead app's pool to Batch, and the app takes it again", async () => {
  const sandbox = await testSandbox({ pools: { render: { autoAdopt: true, scale: { max: 6 } } } });
  const { model } = sandbox;
  model.enableAutoScale('render', OWN, 'PT5M');
  await sandbox.advance('1m');
  sandbox.submit('render', 6, '2h');
  await sandbox.until(() => sandbox.nodes('render') === 6);
  await sandbox.advance('3m');

  expect((await sandbox.control('PUT', '/app', { running: false })).status).toBe(200);
  expect((await sandbox.api('GET', '/health')).status).toBe(503);
  expect(await sandbox.until(() => model.getPool('render').autoScale, '30m')).toBeGreaterThan(10 * MINUTE);
  expect(model.getPool('render').autoScale.formula).toBe(SAFE);

  await sandbox.control('PUT', '/app', { running: true });
  await sandbox.until(() => !model.getPool('render').autoScale, '1m');
  expect((await sandbox.control('GET', '/stats')).body.tasksInterrupted).toBe(0);

  await sandbox.control('PUT', '/watchdog', { running: false });
  await sandbox.until(
    async () => (await sandbox.status('render')).conditions[0]?.code === 'WatchdogSilent',
    '25m',
  );
}, 120_000);

it('poolkeeper watchdog does the same from a terminal', async () => {
  // The command keeps real time, by which this sandbox's last heartbeat is long past.
  const sandbox = await testSandbox({ pools: { render: { scale: { max: 6 } } } });
  await sandbox.advance('1m');
  const endpoints = scratchFile('sandbox.json', JSON.stringify(sandbox.ready));
  const { code, stdout } = await runCli(['watchdog', '--once', '--endpoints', endpoints]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/render: handed to Batch: .*generated formula/)]);
  expect(sandbox.model.getPool('render').autoScale.formula).toContain('min(6,');

  const looping = await startCli(['watchdog', '--endpoints', endpoints]);
  await looping.shows(/render: with Batch/);
  looping.child.kill('SIGINT');
  expect((await looping.ended).code).toBe(0);
  expect((await runCli(['watchdog', '--once'])).code).toBe(2);
}, 90_000);

it('serve hands its pools to Batch when it is stopped, and takes them again when it starts', async () => {
  const azure = await azureWith();
  azure.addPool('render', underFormula(OWN));
  const config = configText({
    accounts: { main: { id: azure.account.id } },
    pools: { render: { autoAdopt: true } },
  });
  const [cwd, file] = [scratchFolder(), scratchFile('poolkeeper.yaml', config)];
  for (let starts = 0; starts < 2; starts++) {
    const serving = await startCli(['serve', '--port', '0', '--json', '--config', file, ...azure.flags], {
      cwd,
    });
    await serving.shows(/^\{.*\}$/m);
    expect(azure.model.getPool('render').autoScale).toBeUndefined();
    // Batch takes a formula only once in 30 seconds.
    azure.advance(60_000);
    serving.child.kill('SIGINT');
    expect(await serving.ended).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('render: handed to Batch'),
    });
    expect(azure.model.getPool('render').autoScale.formula).toBe(SAFE);
  }
}, 120_000);
