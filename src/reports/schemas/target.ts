import { z } from 'zod';
import { TARGET_KINDS } from '../../core/ports/targets.js';
import { conditionSchema, pauseSchema, time } from './common.js';
import { signalSchema } from './signal.js';

export const targetSchema = z
  .object({
    name: z.string().describe('Its key in the config.'),
    id: z.string(),
    kind: z.enum(TARGET_KINDS),
    mode: z.enum(['enforce', 'observe']),
    can: z.array(z.string()).describe('What its kind can do, besides keeping tags.'),
    nodes: z.number().nullable().describe("Its size when last seen at rest. For a Discovery node pool, its `minNodeCount`."),
    target: z.number().nullable().describe('The size that it should have.'),
    reason: z.string(),
    conditions: z.array(conditionSchema),
    signals: z.array(signalSchema).optional(),
    readAt: time.nullable().describe('When Azure last showed it.'),
    provisioningState: z.string().optional(),
    detailedStatus: z.string().optional(),
    operation: z.object({ summary: z.string(), startedAt: time }).optional().describe('The write that Azure is working on.'),
    rollout: z.object({ state: z.enum(['running', 'succeeded', 'rollingBack', 'rolledBack']) }).optional(),
    pause: pauseSchema.optional(),
    fixedSettings: z.record(z.string(), z.string()),
    nodePools: z
      .array(z.object({ id: z.string(), name: z.string(), vmSize: z.string().optional(), min: z.number(), max: z.number() }))
      .optional()
      .describe("A supercomputer's."),
    clusters: z
      .array(z.object({ name: z.string(), version: z.string(), supportEnds: time.nullable() }))
      .optional()
      .describe("A cluster manager's."),
  })
  .meta({ id: 'Target' });

export const targetVerbReplySchema = z.object({
  applied: z.boolean().describe('False where it is stored for the next pass.'),
  target: targetSchema,
});

export type TargetView = z.output<typeof targetSchema>;
export type TargetVerbReply = z.output<typeof targetVerbReplySchema>;
