// What putting a config in force would change, beyond the definitions that a plan compares with Azure.
import { z } from 'zod';
import { CURRENCIES } from '../../core/money.js';
import { planSchema } from '../../pools/definitions/plan-schema.js';
import { time } from './common.js';

const settingSchema = z.object({
  path: z.string().describe('With `defaults` applied to each pool.'),
  from: z.unknown().optional().describe('Absent where it is added.'),
  to: z.unknown().optional().describe('Absent where it is removed.'),
});

const sizeSchema = z.object({
  dedicated: z.number(),
  spot: z.number(),
  costPerHour: z.number().nullable().describe('Null where the price is unknown.'),
});

const playedSchema = z.object({
  nodeHours: z.number(),
  cost: z.number().nullable(),
  meanWaitSeconds: z.number(),
  unstarted: z.number().describe('Tasks that would still be waiting.'),
});

const replaySchema = z.object({ from: time, until: time, tasks: z.number(), now: playedSchema, next: playedSchema });

const poolSchema = z.object({
  account: z.string(),
  id: z.string(),
  changed: z.boolean().describe('The file makes a difference to it.'),
  ownership: z.enum(['taken', 'handedBack']).optional(),
  rollout: z.boolean().describe('The file starts one.'),
  now: sizeSchema,
  next: sizeSchema.nullable().describe("The size that it would move to. Null where Batch's own autoscaler decides."),
  reason: z.string().describe('For the next size.'),
  warnings: z.array(z.string()).describe('Conditions that the file would raise.'),
  replay: replaySchema.optional().describe('Its past tasks, under the config in force and under the file.'),
  whyNoReplay: z.string().optional(),
});

const reviewSchema = z.object({
  revision: z.number().optional().describe('The one that the file is compared with.'),
  settings: z.array(settingSchema),
  currency: z.enum(CURRENCIES),
  pools: z.array(poolSchema),
});

export const reviewedPlanSchema = planSchema.extend({
  review: reviewSchema.optional().describe('Present where a config was given.'),
});

export type Setting = z.output<typeof settingSchema>;
export type Size = z.output<typeof sizeSchema>;
export type Played = z.output<typeof playedSchema>;
export type PoolReview = z.output<typeof poolSchema>;
export type Review = z.output<typeof reviewSchema>;
export type ReviewedPlan = z.output<typeof reviewedPlanSchema>;
