import { z } from 'zod';
import { priceSchema } from './common.js';
import { verbReplySchema } from './pool.js';

const sizingSchema = z.object({
  policy: z.enum(['demand', 'formula', 'fixed']),
  max: z.number().nullable().describe('Null where there is no cap.'),
  spotShare: z.number().describe('The part of its nodes that is Spot.'),
  fallback: z.number().describe("Most dedicated nodes bought in Spot's place."),
  maxCostPerHour: z.number().nullable().describe('Null where there is no cap, or no price.'),
});

const changeSchema = z.object({
  vmSize: z.string(),
  price: priceSchema.optional(),
  before: sizingSchema.describe('The formula or the fixed size that its owner gave it.'),
  after: sizingSchema,
  nodes: z
    .object({ now: z.number(), wanted: z.number() })
    .optional()
    .describe('Its size, and the size that the config in force gives it for its present work.'),
});

export const adoptReplySchema = verbReplySchema.extend({
  change: changeSchema.optional().describe('Absent where Batch did not answer just now.'),
  refusal: z.string().optional().describe('In a dry run: why the pool would not be adopted.'),
});

export type PoolSizing = z.output<typeof sizingSchema>;
export type AdoptionChange = z.output<typeof changeSchema>;
export type AdoptReply = z.output<typeof adoptReplySchema>;
