import { z } from 'zod';
import { FILL_TYPES } from '../../core/batch.js';
import { priceTermsSchema, time } from './common.js';

const nodes = {
  vmSize: z.string(),
  slots: z.number().describe('Task slots on each node.'),
  fill: z.enum(FILL_TYPES),
  max: z.number().describe('Most nodes.'),
};

const figuresSchema = z.object({
  title: z.string(),
  ...nodes,
  min: z.number(),
  speed: z.number(),
  spotShare: z.number(),
  wide: z
    .object({ ...nodes, overSlots: z.number(), tasks: z.number() })
    .optional()
    .describe('A second pool, for the tasks of more than `overSlots` slots. The figures cover both.'),
  coreHours: z.number(),
  cost: z.number().nullable().describe('Null where a price is not known.'),
  meanWaitSeconds: z.number(),
  p95WaitSeconds: z.number(),
  preempted: z
    .object({ perHour: z.number(), nodes: z.number(), lostCoreHours: z.number(), meanRewaitSeconds: z.number() })
    .optional()
    .describe('What losing Spot nodes at the rate `perHour` did. It is part of `coreHours` and `cost`.'),
});

const comparedSchema = figuresSchema.extend({
  saving: z.number().nullable().describe('A share of the current cost, or of the core-hours without prices.'),
  worthPerMonth: z.number().nullable().describe('Money saved in 30 days of such work.'),
});

const optionSchema = comparedSchema.extend({
  cautions: z.array(z.string()).describe('What a replay cannot check.'),
  change: z.object({ config: z.string(), terraform: z.string(), nextflow: z.string() }),
});

export const adviceSchema = z.object({
  verdict: z.enum(['change', 'keep', 'tooShort', 'unknown']),
  summary: z.string(),
  tasks: z.number(),
  prices: priceTermsSchema,
  current: figuresSchema.nullable().describe('Null where nothing could be replayed.'),
  options: z.array(optionSchema).describe('Best first.'),
  leftOut: z.array(comparedSchema.extend({ why: z.string() })),
  notes: z.array(z.string()),
});

const period = { from: time, until: time };

export const poolAdviceSchema = adviceSchema.extend(period);

const progress = z.number().describe('The share of the work that is done. Ask again to have it go on.');

export const adviceReplySchema = z.union([poolAdviceSchema, z.object({ progress })]);

export const fleetAdviceSchema = z.object({
  pools: z.array(
    z.object({
      id: z.string(),
      account: z.string(),
      advice: poolAdviceSchema.extend({ options: z.array(comparedSchema) }).optional(),
      failure: z.string().optional(),
      progress: progress.optional(),
    }),
  ),
});

export type Figures = z.output<typeof figuresSchema>;
export type Compared = z.output<typeof comparedSchema>;
export type AdviceOption = z.output<typeof optionSchema>;
export type Advice = z.output<typeof adviceSchema>;
export type PoolAdvice = z.output<typeof poolAdviceSchema>;
export type AdviceReply = z.output<typeof adviceReplySchema>;
export type FleetAdvice = z.output<typeof fleetAdviceSchema>;
