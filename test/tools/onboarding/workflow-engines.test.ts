import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { runCli, scratchFile, scratchFolder } from '../../support/cli.js';
import { SANDBOX_ACCOUNT_ID, testSandbox } from '../../support/sandbox.js';
import { nextflowRun, tesService } from '../../support/workflow-engines.js';
import { NEXTFLOW_POOL, TES_POOL } from '../../support/workflow-pools.js';

const withoutPools = { version: 1, accounts: { main: { id: SANDBOX_ACCOUNT_ID } } };
const timings = { allocateMs: 10_000, bootMs: 15_000, removeMs: 15_000 };

async function shell(config: object) {
  const sandbox = await testSandbox({ config, empty: true, model: { timings } });
  const cwd = scratchFolder();
  const env = {
    POOLKEEPER_URL: sandbox.ready.url,
    POOLKEEPER_KEY: sandbox.ready.adminKey,
    POOLKEEPER_ENDPOINTS: scratchFile('sandbox.json', JSON.stringify(sandbox.ready)),
  };
  const file = () => parse(readFileSync(join(cwd, 'poolkeeper.yaml'), 'utf8'));
  return { sandbox, file, run: (...args: string[]) => runCli(args, { cwd, env }) };
}

it("takes Nextflow's pools from init through a Spot outage, and adopts those of later runs", async () => {
  const { sandbox, file, run } = await shell(withoutPools);
  const first = nextflowRun(sandbox, { spot: true });
  await first.submit('align', 20);
  await nextflowRun(sandbox, { id: 'nf-pool-77-Standard_D4s_v3' }).submit('sort', 20);
  await sandbox.until(first.poll);

  await run('init');
  expect(file().pools).toEqual({ 'nf-pool-*': { mode: 'observe', autoAdopt: true } });
  await run('config', 'set', 'poolkeeper.yaml', '--force');
  await sandbox.advance('10s');
  expect(await run('adopt', 'nf-pool-*', '--enforce', 'poolkeeper.yaml')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Adopted ${NEXTFLOW_POOL}.`),
  });

  // Otherwise the resize would outlast so short an outage, and leave no error.
  sandbox.model.setQuirks({ spotShortfallHoldsResize: false });
  expect((await sandbox.control('POST', '/spot-outage', { duration: 90 })).status).toBe(400);
  expect((await sandbox.control('POST', '/spot-outage', { duration: '90s' })).status).toBe(200);
  await first.submit('align', 20);
  await first.submit('align', 20);
  await sandbox.until(() => sandbox.journal.some(({ reason }) => /to clear AllocationFailed/.test(reason)));
  const second = nextflowRun(sandbox);
  await second.submit('count', 20);
  await sandbox.until(async () => (await first.poll()) && (await second.poll()), '20m');
  expect((await run('status')).stdout).toMatch(/Active jobs: 3 of 1000/);

  await second.close({ deletePool: true });
  await sandbox.until(() => sandbox.model.listPools().length === 1);
  await nextflowRun(sandbox).submit('align', 20);
  await sandbox.until(() => !sandbox.model.getPool(NEXTFLOW_POOL).autoScale, '5m');
  expect(await sandbox.status(NEXTFLOW_POOL)).toMatchObject({ max: 4, custody: { stage: 'held' } });
}, 180_000);

it("only observes TES's pool, whatever the config says, and says why", async () => {
  const pools = { '*': { autoAdopt: true, scale: { max: 5 }, startTask: { commandLine: 'setup' } } };
  const { sandbox, file, run } = await shell({ ...withoutPools, pools });
  const tes = await tesService(sandbox);
  await tes.addTask('t1', 600);
  await sandbox.until(() => sandbox.model.listNodes(TES_POOL)[0]?.state === 'running');
  const broken = sandbox.model.breakNodes(TES_POOL, 1, {});
  await sandbox.until(async () => {
    await tes.service();
    return tes.removed.length > 0 && sandbox.model.getPool(TES_POOL).autoScale;
  });
  expect(tes.removed).toEqual(broken);

  await run('init');
  const refusal = /not adopted: TES manages it.*autoscaler back on/;
  expect(await run('adopt', '--all')).toMatchObject({ code: 1, stdout: expect.stringMatching(refusal) });
  expect(await run('adopt', TES_POOL, '--enforce', 'poolkeeper.yaml', '--force')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(refusal),
  });
  expect(file().pools).toEqual({ 'TES-*': { mode: 'observe', scale: { max: 10 } } });
  expect((await sandbox.status(TES_POOL)).conditions.map(({ code }) => code)).toContain('ManagedByTes');
  expect(sandbox.gate.writes.app).toMatchObject({ batch: 0, arm: 0 });
}, 180_000);
