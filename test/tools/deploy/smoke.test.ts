import { expect, it, onTestFinished } from 'vitest';
import { Bench } from '../../../smoke/bench.js';
import { runSmoke } from '../../../smoke/run.js';
import { ManualClock } from '../../../src/core/clock.js';
import { BatchModel, type ModelOptions } from '../../../src/model/batch/index.js';
import { STRICT_QUIRKS } from '../../../src/model/batch/options.js';
import { batchStandIn } from '../../../src/tools/sandbox/batch/index.js';
import { startWire } from '../../support/wire.js';

async function smoke(options: ModelOptions) {
  const wire = await startWire();
  onTestFinished(() => wire.close());
  const clock = new ManualClock();
  const model = new BatchModel({ ...options, start: clock.now() });
  const batchUrl = await wire.serve(batchStandIn({ model, clock, gate: wire.gate, accountId: '/account' }));
  const wait = async (ms: number) => clock.advance(3 * ms);
  const bench = new Bench({ context: wire.context, batchUrl, vmSize: 'standard_d2s_v3', wait });
  const { findings, problems } = await runSmoke(bench, true, () => {});
  model.advanceTo(clock.now() + 3_600_000);
  expect(model.listPools()).toEqual([]);
  const differing = findings.filter((one) => one.azure !== one.model).map(({ question }) => question);
  return { findings, problems, differing };
}

it.each([
  [[]],
  [['rebootRefusedOutOfScheduling', 'schedulingNeedsReadyNode', 'reuseNodeIds', 'timeoutEndsDrain']],
  [
    [
      'rebootRefusedOutOfScheduling',
      'rebootEnablesScheduling',
      'nodeStartTaskSwitchesAtPatch',
      'omittedTargetIsZero',
      'stopKeepsDrainingNodes',
    ],
  ],
  [
    [
      'rebootRefusedOnStartTaskFailed',
      'removalKeepsTargets',
      'stoppedJobsCountNoActive',
      'shrinkPicksBusyNodes',
    ],
  ],
])('finds exactly where Batch differs from the model, and cleans up: %j', async (quirks) => {
  const { findings, problems, differing } = await smoke({
    quirks: Object.fromEntries(quirks.map((quirk) => [quirk, !STRICT_QUIRKS[quirk]])),
  });
  expect(problems).toEqual([]);
  expect(differing.sort()).toEqual(quirks.toSorted());
  expect(findings.length).toBeGreaterThan(35);
});

it('cleans up, and keeps what it found, where the account has no quota', async () => {
  const { findings, problems } = await smoke({ quota: { dedicatedCores: 0 } });
  expect(problems).toEqual([expect.stringContaining('AccountCoreQuotaReached')]);
  expect(findings).toContainEqual({ question: "Sunday's number", azure: '0', model: '0' });
});
