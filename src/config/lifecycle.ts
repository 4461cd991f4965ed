import { z } from 'zod';
import { MINUTE } from '../core/clock.js';
import { type CountOrShare, countOrShare, duration, nodeCount } from './fields.js';
import { timeWindow } from './time-window.js';

const someNodes = countOrShare.refine(
  (amount) => ('count' in amount ? amount.count : amount.share) > 0,
  'must be above zero, or no node would ever get its turn',
);

const limit = duration({ min: MINUTE });

const rolloutSettings = z.strictObject({
  canary: nodeCount.min(1).default(1).describe('Nodes that must pass before any other is touched.'),
  maxUnavailable: someNodes
    .prefault('10%')
    .describe('Most nodes out of service for a rollout. A share is rounded down, to at least one.'),
  maxFailures: countOrShare
    .prefault('10%')
    .describe('Nodes that may fail once the canary has passed. One more rolls the pool back.'),
  timeout: limit.prefault('30m').describe('A node whose boot or start task takes longer has failed.'),
  windows: z
    .array(timeWindow)
    .max(50)
    .default([])
    .describe('When working nodes may be disturbed. Default: always.'),
});

const repairSettings = z.strictObject({
  enabled: z.boolean().default(true).describe('With `false`, broken nodes are only reported.'),
  maxAtOnce: someNodes
    .prefault('25%')
    .describe('Most nodes being removed. A share is rounded down, to at least one.'),
  startTimeout: limit.prefault('30m').describe('A node that takes longer to boot is stuck.'),
  startTaskTimeout: limit.prefault('2h').describe('A node that waits longer for its start task is stuck.'),
  haltAfter: nodeCount
    .min(1)
    .default(3)
    .describe('Failed replacements in a row, after which no more are bought.'),
});

export const lifecycleFields = {
  rollout: rolloutSettings.prefault({}).describe('How a new start task reaches the nodes.'),
  repair: z
    .preprocess((value) => (typeof value === 'boolean' ? { enabled: value } : value), repairSettings)
    .prefault({})
    .describe('How broken nodes are mended.'),
};

export type RepairSettings = z.output<typeof repairSettings>;

/** A share is rounded down, to at least one. */
export function nodesAllowed(amount: CountOrShare, poolSize: number): number {
  // 29% of 100 comes out a hair under 29.
  return 'count' in amount ? amount.count : Math.max(1, Math.floor(amount.share * poolSize + 1e-9));
}
