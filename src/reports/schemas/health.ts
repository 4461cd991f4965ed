import { z } from 'zod';
import { time } from './common.js';

export const healthSchema = z.object({
  status: z
    .enum(['ok', 'starting', 'degraded'])
    .describe('`starting` until each account and target has had a pass, and `degraded` while passes are overdue.'),
  configured: z.boolean().describe('The config names an account or a target.'),
  passesOverdue: z.boolean(),
});

export const healthDetailSchema = z.object({
  now: time.describe("By the app's clock."),
  passes: z.array(
    z.object({
      kind: z.enum(['account', 'target']),
      name: z.string(),
      at: time.nullable().describe('The last pass that was stored.'),
      problem: z.string().optional().describe('Why that pass could not do its work.'),
    }),
  ),
  watchdog: z
    .object({
      ranAt: time.nullable(),
      heartbeats: z.array(z.object({ account: z.string(), at: time })),
      problem: z.string().optional().describe('Why its storage cannot be read.'),
    })
    .optional()
    .describe("What the watchdog's own storage holds. Absent where there is no watchdog."),
});

export type Health = z.output<typeof healthSchema>;
export type HealthDetail = z.output<typeof healthDetailSchema>;
