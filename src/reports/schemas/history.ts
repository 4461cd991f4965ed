import { z } from 'zod';
import { FILL_TYPES } from '../../core/batch.js';
import { priceTermsSchema, time } from './common.js';

const series = (what: string): z.ZodArray<z.ZodNullable<z.ZodNumber>> =>
  z.array(z.number().nullable()).describe(`${what}: the mean over each step, or null where unknown.`);

const grid = { from: time.describe('Where the first step begins.'), until: time, stepSeconds: z.number() };
const demand = series('Nodes that would hold all tasks and queued messages');
const nodes = series('Nodes paid for');

/** What a trace's reply says of the pool's nodes, for which the CSV has no place. */
export const TRACE_HEADERS = { slotsPerNode: 'poolkeeper-slots-per-node', fill: 'poolkeeper-fill' };

export const historySchema = z.object({
  ...grid,
  demand,
  nodes,
  busy: series('Slots in use, in nodes'),
  target: series('Nodes that poolkeeper wanted'),
  slotsPerNode: z.number(),
  fill: z.enum(FILL_TYPES).describe('How Batch places tasks on the nodes.'),
});

export const fleetHistorySchema = z.object({
  ...grid,
  prices: priceTermsSchema,
  pools: z.array(
    z.object({
      id: z.string(),
      account: z.string(),
      price: z.object({ dedicated: z.number(), spot: z.number() }).nullable().describe('Per node-hour.'),
      demand,
      nodes,
    }),
  ),
});

const poolSavingsSchema = z.object({
  id: z.string(),
  account: z.string(),
  from: time.describe('Later than asked where history is shorter, or the mode has changed since.'),
  paidNodeHours: z.number().nullable().describe('Null where it could not be worked out.'),
  paidCost: z.number().nullable(),
  meanWaitSeconds: z.number(),
  estimate: z
    .object({
      of: z
        .enum(['formerFormula', 'defaultFormula', 'poolkeeper'])
        .describe('`poolkeeper` for a pool that it only watches.'),
      nodeHours: z.number(),
      meanWaitSeconds: z.number(),
      savedNodeHours: z.number().describe('What poolkeeper saved, or would have. Negative where it costs more.'),
      savedCost: z.number().nullable(),
    })
    .nullable()
    .describe('An estimate of the same work under the other policy.'),
  whyNoEstimate: z.string().optional(),
});

export const savingsSchema = z.object({ until: time, prices: priceTermsSchema, pools: z.array(poolSavingsSchema), pending: z.number().describe('Pools left out because `within` ran out. Ask again for them.') });

const outcome = z.object({ nodeHours: z.number(), meanWaitSeconds: z.number(), nodes });

export const replaySchema = z.object({
  ...grid,
  tasks: z.number(),
  demand,
  actual: outcome,
  estimate: outcome.describe('Under the formula.'),
  warnings: z.array(z.string()),
});

export type PoolHistory = z.output<typeof historySchema>;
export type FleetHistory = z.output<typeof fleetHistorySchema>;
export type PoolSavings = z.output<typeof poolSavingsSchema>;
export type Savings = z.output<typeof savingsSchema>;
export type Replay = z.output<typeof replaySchema>;
