import { z } from 'zod';
import { conditionSchema, pauseSchema, time } from './common.js';

export const accountSchema = z
  .object({
    name: z.string(),
    id: z.string(),
    pools: z.number().describe('How many of its pools the config names or matches.'),
    lastPass: time.nullable(),
    pause: pauseSchema.optional(),
    conditions: z.array(conditionSchema),
    quota: z.array(z.object({ key: z.string(), name: z.string(), limit: z.number(), used: z.number(), learned: z.boolean().optional().describe('The limit is where Azure last refused more.') })).describe('Each quota and budget, with how much of it is in use.'),
    throttledCalls: z.object({ batch: z.number(), queues: z.number() }).nullable(),
  })
  .meta({ id: 'Account' });

export const accountsVerbReplySchema = z.object({
  applied: z.boolean().describe('False where the request is stored and the next pass will take it.'),
  accounts: z.array(accountSchema),
});

export const callerSchema = z.object({ name: z.string(), role: z.enum(['reader', 'operator']).optional() });

export type AccountView = z.output<typeof accountSchema>;
export type AccountsVerbReply = z.output<typeof accountsVerbReplySchema>;
export type CallerView = z.output<typeof callerSchema>;
