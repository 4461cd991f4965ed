import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE } from '../../../src/core/clock.js';
import { nativePolicy } from '../../../src/model/replay/native-policy.js';
import { replay, type ScalingEvent } from '../../../src/model/replay/replay.js';
import { BARE_SUBJECT, withScale } from '../../../src/model/replay/subject.js';
import type { TraceTask } from '../../../src/model/replay/trace-task.js';
import { DEFAULT_WORLD, type World } from '../../../src/model/replay/world.js';
import { lineUp, type Question } from '../../../src/tools/simulate/comparison.js';
import { chooseNode } from '../../../src/tools/simulate/nodes.js';
import { totalsOf } from '../../../src/model/replay/totals.js';
import { readTrace } from '../../../src/tools/traces/index.js';
import { rigWith } from '../../support/rig.js';
import { describeWithShared, readShared } from '../../support/shared.js';

const WORKDAY = readTrace(readFileSync('examples/traces/workday.csv', 'utf8')).tasks;
const ON_SPOT =
  '$TargetLowPriorityNodes = max(0, $PendingTasks.GetSample(1)); $NodeDeallocationOption = taskcompletion;';

const task = (submitSeconds: number, durationSeconds: number, count = 1) => ({
  submitSeconds,
  durationSeconds,
  count,
});
const publicTrace = (name: string) => readTrace(readShared(`traces/${name}.csv`)).tasks;

interface Settings extends Pick<Question, 'native' | 'intervalMs'> {
  scale?: Record<string, unknown>;
  world?: Partial<World>;
  formula?: string;
}

async function simulate(tasks: TraceTask[], { scale = {}, formula, ...settings }: Settings = {}) {
  const world = { ...DEFAULT_WORLD, ...settings.world };
  const subject = withScale(BARE_SUBJECT, Object.entries(scale));
  const { asked } = lineUp({
    ...settings,
    tasks,
    node: chooseNode({}),
    subject,
    world,
    formula: formula ? { text: formula, file: 'f' } : undefined,
  });
  const events: ScalingEvent[] = [];
  const outcome = await replay(tasks, asked.policy, world, {
    timeline: true,
    onEvent: (event) => events.push(event),
  });
  const { cost } = totalsOf([{ outcome, price: { dedicated: 1, spot: 0.25 } }]);
  return { ...outcome, cost, events };
}

describe('a replay', () => {
  it('bills from the end of allocation until an hour after the last task', async () => {
    // Ready at 75 + 120 s; the tasks run at 195, 295 and 395 s, and the last ends at 495 s.
    const { summary } = await simulate([task(0, 100, 3)], { scale: { fixed: 1 } });
    expect(summary).toMatchObject({ tasks: 3, meanWaitSeconds: 295, p95WaitSeconds: 395, resizes: 1 });
    expect(summary.paidNodeHours).toBeCloseTo((495 + 3600 - 75) / 3600, 5);
    expect(summary.busyNodeHours).toBeCloseTo(300 / 3600, 5);
  });

  it('shows poolkeeper a task of a new job at the next pass, before the counts have caught up', async () => {
    const { events, summary } = await simulate([task(5, 600)]);
    expect(events[0]).toMatchObject({ t: 10, type: 'resize', to: { dedicated: 1 } });
    expect(events.at(-1)?.to).toEqual({ dedicated: 0, spot: 0 });
    expect(summary.meanWaitSeconds).toBe(10 + 195 - 5);
  });

  it('pays and waits just as the whole app does', async () => {
    const tasks = [task(0, 5, 40), task(100, 20, 90), task(210, 400, 6), task(900, 60, 25)];
    const { summary } = await simulate(tasks, { scale: { max: 50 } });

    const rig = await rigWith({ pools: { render: { scale: { max: 50 } } } });
    rig.model.addJob({ id: 'trace', poolInfo: { poolId: 'render' } });
    for (let second = 0; second < 3600; second += 10) {
      rig.model.advanceTo(rig.clock.now());
      for (const { count, durationSeconds } of tasks.filter((each) => each.submitSeconds === second))
        rig.model.addBulkTasks('trace', count, durationSeconds * 1000);
      await rig.app.tick();
      rig.advance('10s');
    }
    const { paidNodeSeconds, resizes } = rig.model.figures();
    expect(summary.resizes).toBe(resizes);
    expect(summary.paidNodeHours).toBeCloseTo(paidNodeSeconds.dedicated / 3600, 5);
    expect(summary.meanWaitSeconds).toBeCloseTo(rig.model.waitsSeconds().reduce((a, b) => a + b) / 161, 2);
  });

  it('can start with nodes and stop at a set time, and bills only the time between', async () => {
    const world = { nodesAtStart: { dedicated: 2, spot: 0 }, end: DEFAULT_WORLD.start + HOUR };
    const { summary } = await simulate([task(0, 7200, 3)], { scale: { fixed: 2 }, world });
    expect(summary).toMatchObject({ tasks: 2, meanWaitSeconds: 0, paidNodeHours: 2, resizes: 0 });
  });

  it.each([false, true])('packs tasks into slots (native: %s)', async (native) => {
    const { events, summary } = await simulate([task(0, 3600, 16)], { native, world: { slotsPerNode: 4 } });
    expect(Math.max(...events.map((event) => event.to.dedicated))).toBe(4);
    expect(summary.busyNodeHours).toBe(4);
  });

  it.each([false, true])('holds a formula to the maximum (native: %s)', async (native) => {
    const { timeline } = await simulate([task(0, 600, 50)], {
      native,
      scale: { max: 7 },
      formula: '$TargetDedicatedNodes = 500;',
    });
    expect(Math.max(...(timeline?.steps ?? []).map((step) => step.nodes))).toBe(7);
  });

  it('keeps the area under the nodes when it coarsens a long timeline', async () => {
    const { timeline: { steps = [], stepMs = 0 } = {}, summary } = await simulate(WORKDAY);
    expect(steps.length).toBeLessThanOrEqual(720);
    const area = steps.reduce((sum, step) => sum + (step.nodes * stepMs) / HOUR, 0);
    expect(area / summary.paidNodeHours).toBeCloseTo(1, 1);
  });

  it('gives the same output for the same input, and preempts by the seed', async () => {
    const withSeed = (seed: number) =>
      simulate(WORKDAY, { formula: ON_SPOT, world: { preemptionPerHour: 0.3, seed } });
    const run = await withSeed(1);
    expect(run.nodesPreempted).toBeGreaterThan(0);
    expect(run.summary.tasksInterrupted).toBe(0);
    expect(run.cost).toBeCloseTo(run.summary.paidNodeHours * 0.25, 3);
    expect(await withSeed(1)).toEqual(run);
    expect((await withSeed(2)).summary).not.toEqual(run.summary);
  });

  it('counts the work that an outage cuts short as waste', async () => {
    const spotOutage = { afterMs: 30 * MINUTE, lengthMs: 2 * HOUR };
    const run = await simulate([task(0, 3600)], { native: true, formula: ON_SPOT, world: { spotOutage } });
    expect(run.summary.busyNodeHours).toBeCloseTo(1, 5);
    expect(run.meanRewaitSeconds).toBeGreaterThanOrEqual(7200);
  });

  it('decides the same before a cut, whatever comes after it', async () => {
    const whole = (await simulate(WORKDAY)).events;
    const unchangedBefore = async (cut: number) => {
      const before = (events: ScalingEvent[]) => events.filter((event) => event.t <= cut);
      const short = WORKDAY.filter((each) => each.submitSeconds <= cut);
      // A task that cannot have ended by the cut may be of any length.
      const stretched = short.map((each) =>
        each.submitSeconds + each.durationSeconds > cut
          ? { ...each, durationSeconds: each.durationSeconds + 999 }
          : each,
      );
      expect(before(whole).length).toBeGreaterThan(2);
      expect(before((await simulate(short)).events)).toEqual(before(whole));
      expect(before((await simulate(stretched)).events)).toEqual(before(whole));
    };
    await fc.assert(fc.asyncProperty(fc.integer({ min: 2000, max: 28_000 }), unchangedBefore), {
      seed: 7,
      numRuns: 6,
    });
  });
});

describe('a policy under which tasks never finish', () => {
  const REQUEUES =
    '$TargetDedicatedNodes = $TargetDedicatedNodes > 0 ? 0 : 1; $NodeDeallocationOption = requeue;';

  it.each<[Settings, RegExp]>([
    [{ scale: { max: 0 } }, /On at most 0 nodes this workload can never finish/],
    [{ scale: { fixed: 0 } }, /2 tasks got no node for 8d\. The last decision: fixed at 0 nodes/],
    [{ native: true, formula: '$TargetDedicatedNodes = 0;' }, /got no node.*\$TargetDedicatedNodes=0/],
    [{ native: true, formula: REQUEUES }, /2 tasks kept being interrupted or preempted/],
  ])('ends with a message: %j', async (settings, message) => {
    await expect(simulate([task(0, 3600, 2)], settings)).rejects.toThrow(message);
  });

  it('is refused at once where the work would take years', async () => {
    await expect(simulate([task(0, 86_400, 5000)], { scale: { max: 1 } })).rejects.toThrow(
      'past the limit of 2 years',
    );
  });

  it('is told from one that only waits for Friday', async () => {
    const formula = '$TargetDedicatedNodes = time().weekday == 5 ? 1 : 0;';
    expect((await simulate([task(0, 60)], { native: true, formula })).summary.meanWaitSeconds).toBe(
      4 * 86_400 + 195,
    );
  });
});

describeWithShared('the native baselines', () => {
  const native = async (trace: string, formula: string, intervalMs: number) => {
    const policy = nativePolicy({
      formula: readShared(`benchmark/${formula}.formula`),
      intervalMs,
      maxNodes: 600,
    });
    return (await replay(publicTrace(trace), policy, DEFAULT_WORLD)).summary;
  };

  it.each(['nfcore', 'openproblems', 'slurm-xdmod'])('agree with the reference on %s', async (trace) => {
    const reference = JSON.parse(readShared('benchmark/reference.json'))[trace];
    for (const [formula, minutes] of Object.entries({ nextflow: 5, averaging: 15, tight: 5 })) {
      const summary = await native(trace, formula, minutes * MINUTE);
      for (const key of ['wastedNodeHours', 'meanWaitSeconds'] as const) {
        expect(Math.abs(summary[key] / reference[formula][key] - 1), `${formula} ${key}`).toBeLessThan(0.05);
      }
    }
  });

  it.each(['nfcore', 'julia-ci', 'slurm-xdmod'])(
    "include a built-in one that acts as Nextflow's on %s",
    async (trace) => {
      expect((await simulate(publicTrace(trace), { native: true })).summary).toEqual(
        await native(trace, 'nextflow', 5 * MINUTE),
      );
    },
  );
});
