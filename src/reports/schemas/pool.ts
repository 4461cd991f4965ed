// What the API says of pools. The dashboard and the command line import the types.
import { z } from 'zod';
import { certificateSchema } from './certificate.js';
import { conditionSchema, pauseSchema, priceSchema, time } from './common.js';
import { signalSchema } from './signal.js';

const nodeCounts = z.object({ dedicated: z.number(), spot: z.number() });

const evidenceSchema = z.object({
  nodeId: z.string(),
  state: z.string(),
  summary: z.string(),
  exitCode: z.number().optional(),
  errors: z.array(z.object({ code: z.string(), message: z.string() })),
  stderr: z.string().optional().describe("The end of the start task's stderr."),
  stderrUnread: z.string().optional().describe('Why there is no `stderr`.'),
});

const rolloutSchema = z.object({
  state: z.enum(['running', 'paused', 'succeeded', 'rolledBack']),
  revision: z.string(),
  previousRevision: z.string().optional(),
  rollingBack: z.boolean(),
  unproven: z.boolean().describe('No node has run the revision yet.'),
  progress: z.object({ updated: z.number(), total: z.number() }),
  startedAt: time,
  endedAt: time.optional(),
  reason: z.string().optional().describe('Why it is paused or was rolled back.'),
  failure: evidenceSchema.optional(),
});

const replacementSchema = z.object({
  state: z.enum(['running', 'succeeded', 'failed', 'cancelled']),
  stage: z.enum(['creating', 'proving', 'moving', 'deleting', 'awaitingIdle', 'emptying', 'ended']),
  change: z.string().describe('The token that was approved.'),
  keepId: z.boolean(),
  by: z.string(),
  startedAt: time,
  reason: z.string().describe('What it waits for, or how it ended.'),
  otherPool: z
    .object({ id: z.string(), nodes: z.number() })
    .optional()
    .describe('First the successor, then the old pool.'),
  failure: evidenceSchema.optional(),
});

export const poolSchema = z
  .object({
    id: z.string(),
    batchId: z.string().describe('Its id in Batch, which is another once the pool has been replaced.'),
    account: z.string(),
    entry: z.string().describe('The key in the config that governs it.'),
    mode: z.enum(['enforce', 'observe']),
    policy: z.enum(['demand', 'formula', 'fixed']),
    min: z.number(),
    max: z.number(),
    nodes: z.number().nullable().describe('The nodes that it has. Null where unknown.'),
    target: z.number().nullable().describe('The nodes that it should have.'),
    demand: z.number().nullable().describe('Task slots that tasks, queues and signals need.'),
    current: nodeCounts.nullable().describe('`nodes`, by kind.'),
    wanted: nodeCounts.nullable().describe('`target`, by kind.'),
    tasks: z.object({ running: z.number(), waiting: z.number() }).nullable(),
    vmSize: z.string().nullable(),
    slotsPerNode: z.number().nullable(),
    price: priceSchema.nullable(),
    costPerHour: z.number().nullable().describe('Of its present nodes. Null where the price is unknown.'),
    reason: z.string(),
    conditions: z.array(conditionSchema),
    replacement: replacementSchema.optional().describe('The one in progress, or else the last.'),
    rollout: rolloutSchema.optional().describe('The one in progress, or else the last.'),
    custody: z
      .object({
        stage: z.enum(['adopting', 'held', 'lent', 'releasing', 'released']),
        waiting: z.string().optional().describe('Why an adoption or a release is not done yet.'),
        growing: z.boolean().optional().describe('The adoption waits for Batch to finish growing the pool.'),
        outcome: z.string().optional().describe('Once released: what sizes the pool now.'),
        added: z.array(z.string()).optional().describe('Once released: the lines that its formula gained.'),
      })
      .optional()
      .describe('Absent for a pool that this installation has never managed.'),
    signals: z.array(signalSchema).optional(),
    certificates: z.array(certificateSchema).optional(),
    pin: z.object({ nodes: z.number(), until: time, by: z.string() }).optional(),
    pause: pauseSchema.extend({ scope: z.enum(['pool', 'account']) }).optional(),
    protectedNodes: z.array(z.object({ nodeId: z.string(), until: time, by: z.string() })),
    asOf: time.nullable().describe('When the last pass over its account ran.'),
    configRevision: z.number().optional().describe('The revision of the config that the last pass used.'),
    nodesUnread: z.boolean().optional().describe('That pass could not read its nodes, and so began no rollout.'),
    stale: z.boolean().describe('The figures are the last known, and may no longer be true.'),
  })
  .meta({ id: 'Pool' });

export const verbReplySchema = z.object({
  waiting: z.string().optional().describe('What keeps a stored verb from taking effect, and the step to take.'),
  applied: z.boolean().describe('False where the request is stored and the next pass will take it.'),
  unchanged: z.string().optional().describe('Says so where the verb found nothing to change.'),
  pool: poolSchema,
});

export const nodeSchema = z.object({
  id: z.string(),
  kind: z.enum(['dedicated', 'spot']),
  state: z.string(),
  since: time,
  runningTasks: z.number(),
  scheduling: z.boolean(),
  revision: z.string().nullable().describe('The revision that it booted with.'),
  outdated: z.boolean().describe('The pool has another revision now.'),
  held: z
    .string()
    .optional()
    .describe('Why poolkeeper took it out of scheduling, such as `shrink`, `rollout` or `repair`.'),
  protected: z.object({ until: time, by: z.string() }).optional(),
  errors: z.array(z.object({ code: z.string(), message: z.string() })),
});

export type PoolView = z.output<typeof poolSchema>;
export type VerbReply = z.output<typeof verbReplySchema>;
export type NodeView = z.output<typeof nodeSchema>;
