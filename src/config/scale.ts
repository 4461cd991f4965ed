import { z } from 'zod';
import { DAY, MINUTE, PASS_INTERVAL } from '../core/clock.js';
import { scheduleSettings, spotSettings } from './capacity.js';
import { POLICIES } from './defaults.js';
import { demandSettings } from './demand.js';
import { duration, nodeCount } from './fields.js';
import { type SourceSettings, watchedSections, watchesAny } from './watched.js';
import { type WorkerSettings, workerSettings, workersOf } from './workers.js';

const fields = z.strictObject({
  min: nodeCount.default(0).describe('Fewest nodes.'),
  max: nodeCount.describe('Most nodes, dedicated and Spot together. Nothing overrides it.'),
  demand: demandSettings.optional().describe('The default policy: buy what tasks, queues and signals need.'),
  formula: z.string().optional().describe('A Batch autoscale formula, in place of `demand`.'),
  fixed: nodeCount.optional().describe('A constant size, in place of `demand`.'),
  interval: duration({ min: PASS_INTERVAL, max: 7 * DAY })
    .prefault('5m')
    .describe('The pace of a formula that steps from its own last size.'),
  keepAfterTask: duration().prefault('0s').describe('Keep a node this long after its last task.'),
  keepForJobRelease: duration()
    .prefault('15m')
    .describe(
      "Keep a node this long after its last task, while an open job's release task has yet to run on it.",
    ),
  ...watchedSections([]),
  spot: spotSettings.optional().describe('Use Spot nodes, and dedicated ones where Spot fails.'),
  schedules: z.array(scheduleSettings).max(100).prefault([]).describe('Other bounds at set times.'),
  maxReservation: duration({ min: MINUTE, max: 30 * DAY })
    .prefault('12h')
    .describe(
      'The longest that one reservation lasts, and that repeated ones hold nodes which no work uses.',
    ),
  forecast: z
    .boolean()
    .default(false)
    .describe("Have nodes ready for the daily and weekly bursts that the pool's history shows."),
  workers: workerSettings
    .optional()
    .describe(
      'Who does the work outside Batch. With `queues` or `signals`, the default is `runAs: daemons`.',
    ),
});

const poolFields = fields.extend({
  max: nodeCount
    .optional()
    .describe(
      'Most nodes, dedicated and Spot together. Nothing overrides it. Default: the cap of the formula, or the fixed size, that the pool was adopted with.',
    ),
});

function checkScale(scale: z.output<typeof poolFields>, context: z.RefinementCtx): void {
  if (scale.max !== undefined && scale.min > scale.max) {
    context.addIssue({
      code: 'custom',
      path: ['min'],
      message: `${scale.min} is above max (${scale.max}); lower it or raise max`,
    });
  }
  if (scale.workers && !watchesAny(scale)) {
    context.addIssue({
      code: 'custom',
      path: ['workers'],
      message: 'name the queues that the workers read, under `queues`, or their backlog, under `signals`',
    });
  }
  const [first, second] = POLICIES.filter((policy) => scale[policy] !== undefined);
  if (second) {
    context.addIssue({
      code: 'custom',
      path: [second],
      message: `a pool has one policy; keep either ${first} or ${second}`,
    });
  }
}

type WithWorkers<Scale> = Omit<Scale, 'workers'> & { workers?: WorkerSettings };

function withWorkers<Scale extends z.output<typeof poolFields>>(scale: Scale): WithWorkers<Scale> {
  return { ...scale, workers: workersOf(scale, scale.workers) };
}

export const scaleSettings = (sources: readonly SourceSettings[]): z.ZodType<ScaleSettings> =>
  fields.extend(watchedSections(sources)).superRefine(checkScale).transform(withWorkers);

/** A pool, unlike a target, can bring a `max` of its own. */
export const poolScaleSettings = (sources: readonly SourceSettings[]): z.ZodType<PoolScaleSettings> =>
  poolFields.extend(watchedSections(sources)).superRefine(checkScale).transform(withWorkers);

export type ScaleSettings = WithWorkers<z.output<typeof fields>>;
export type PoolScaleSettings = WithWorkers<z.output<typeof poolFields>>;
