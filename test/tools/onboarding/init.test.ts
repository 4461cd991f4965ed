import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { configOfPool, entriesOf } from '../../../src/config/config.js';
import { requireConfig } from '../../../src/signals/config.js';
import { examine } from '../../../src/tools/doctor/index.js';
import { renderConfig } from '../../../src/tools/import/index.js';
import { firstConfig } from '../../../src/tools/onboarding/first-config.js';
import { batchPorts } from '../../../src/tools/onboarding/ports.js';
import { survey } from '../../../src/tools/onboarding/survey.js';
import { NATIVE, NATIVE_POOL, nextflowLike } from '../../pools/ownership/support.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { azureWith } from './support.js';

const idOf = (subscription: string, name: string) =>
  `/subscriptions/${subscription}/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/${name}`;
const accounts = {
  a: { id: idOf('one', 'same') },
  b: { id: idOf('two', 'same') },
  c: { id: idOf('two', 'shut') },
};
const EVERYWHERE = { subscriptions: [], accounts: [] };

it('writes a config that loads, whatever the names, and leaves out an account that it may not read', async () => {
  const azure = await azureWith({ accounts });
  for (const id of ['render', '__proto__', '0012', 'null']) azure.addPool(id, NATIVE_POOL);
  azure.addPool(
    'Render',
    { targetDedicatedNodes: 1, targetLowPriorityNodes: 3 },
    azure.world.accounts[1].model,
  );
  azure.addPool('empty', {});
  azure.gate.revoke({ action: '*/pools/read', scope: accounts.c.id });
  const remarks = [];
  const found = await survey(batchPorts(azure.context), EVERYWHERE, (why) => remarks.push(why));
  const config = requireConfig(renderConfig(firstConfig(found, (text) => remarks.push(text))), 'config');

  const [first, second] = config.accounts.values();
  expect([first.id, second.id]).toEqual([accounts.a.id, accounts.b.id]);
  for (const id of ['render', '__proto__', '0012', 'null']) {
    expect(configOfPool(first, id)).toMatchObject({
      mode: 'observe',
      scale: { formula: NATIVE.formula, interval: 450_000 },
    });
  }
  expect(configOfPool(second, 'render').scale).toMatchObject({ fixed: 4, spot: { share: 0.75 } });
  expect(configOfPool(first, 'empty').policy.kind).toBe('demand');
  expect(remarks).toEqual([expect.stringMatching(/^shut is left out/)]);
});

it.each(['CPUPercent', 'MemoryBytes'])(
  'gives the default policy to a pool that scales on $%s',
  async (metric) => {
    const azure = await azureWith();
    const autoScaleFormula = `$TargetDedicatedNodes = max(0, $${metric}.GetSample(1));`;
    azure.addPool('render', { ...NATIVE_POOL, autoScaleFormula });
    const remarks = [];
    const found = await survey(batchPorts(azure.context), EVERYWHERE, () => {});
    const config = requireConfig(renderConfig(firstConfig(found, (text) => remarks.push(text))), 'config');
    const [account] = config.accounts.values();
    expect(configOfPool(account, 'render')).toMatchObject({ mode: 'observe', policy: { kind: 'demand' } });
    expect(remarks).toEqual([expect.stringMatching(new RegExp(`^Pool render .*${metric}`))]);
  },
);

const under = (autoScaleFormula) => ({ ...NATIVE_POOL, autoScaleFormula });
const TASKS = 'max(0, $PendingTasks.GetSample(1))';

it.each([
  [{ targetDedicatedNodes: 6 }, 6, false],
  [{ targetDedicatedNodes: 1, targetLowPriorityNodes: 2 }, 3, false],
  [under(`$TargetLowPriority = min(${TASKS}, 12);`), 12, false],
  [under(nextflowLike('$TargetDedicatedNodes', 7)), 7, false],
  [under(`$TargetDedicatedNodes = ${TASKS};`), 10, true],
  [{}, 10, true],
])('gives %j a max of %i, and never the quota', async (body, max, guessed) => {
  const azure = await azureWith();
  azure.addPool('render', body);
  const found = await survey(batchPorts(azure.context), EVERYWHERE, () => {});
  const text = renderConfig(firstConfig(found, () => {}));
  const config = requireConfig(text, 'config');
  const [account] = config.accounts.values();
  expect(configOfPool(account, 'render').scale.max).toBe(max);
  expect(/max: \d+ # .*no cap of its own/.test(text)).toBe(guessed);
  const checks = await examine(azure.context, config, Date.now());
  expect(checks.filter(({ status }) => status !== 'ok')).toEqual([]);
});

it("gives each account's Nextflow pools one glob, and names one that has no cap to keep", async () => {
  const azure = await azureWith({ accounts });
  const [first, second] = azure.world.accounts;
  azure.addPool('nf-pool-1', under(nextflowLike('$TargetDedicatedNodes', 7)), first.model);
  azure.addPool('nf-pool-2', under(`$TargetDedicatedNodes = ${TASKS};`), first.model);
  azure.addPool('nf-pool-3', { targetDedicatedNodes: 2 }, second.model);
  const remarks = [];
  const found = await survey(batchPorts(azure.context), EVERYWHERE, () => {});
  const config = requireConfig(renderConfig(firstConfig(found, (text) => remarks.push(text))), 'config');
  const entries = [...config.accounts.values()].map((account) => entriesOf(account).map(({ id }) => id));
  expect(entries).toEqual([['nf-pool-*'], ['nf-pool-*'], []]);
  expect(remarks).toEqual([expect.stringMatching(/^Pool nf-pool-2 has no cap/)]);
});

it('looks only where it is told, and names what can be seen when that is not there', async () => {
  const ports = batchPorts((await azureWith({ accounts })).context);
  const look = (filter) => survey(ports, { ...EVERYWHERE, ...filter }, () => {});
  expect(await look({ subscriptions: ['TWO'], accounts: ['same'] })).toMatchObject([{ id: accounts.b.id }]);
  await expect(look({ accounts: ['other'] })).rejects.toThrow('You can see same, same, shut.');
});

it('does not overwrite a file', async () => {
  const file = scratchFile('mine.yaml', 'mine');
  const { code, stderr } = await runCli(['init', '--output', file, ...(await azureWith()).flags]);
  expect([code, stderr, readFileSync(file, 'utf8')]).toEqual([1, expect.stringContaining('--force'), 'mine']);
}, 60_000);
