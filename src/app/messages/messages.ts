// What submitters send and what they are answered. schemas/messages is written from this file.
import { z } from 'zod';
import { duration } from '../../config/fields.js';
import { queueName } from '../../config/intake.js';
import { DAY, SECOND } from '../../core/clock.js';
import { parseMoment } from '../../core/moment.js';

export const MESSAGE_VERSION = 1;
export const MAX_MESSAGE_BYTES = 2 ** 20;
export const MAX_TASKS = 10_000;

const batchId = z.string().regex(/^[\w-]{1,64}$/, 'write 1 to 64 letters, digits, "-" and "_"');
// eslint-disable-next-line no-control-regex -- `\p{Cc}` is not understood by every JSON Schema validator
const label = z.string().regex(/^[^\x00-\x1f\x7f-\x9f]{1,128}$/, 'write 1 to 128 printable characters');

const TIME_ADVICE = 'write a time with its zone, such as 2027-01-05T02:00:00Z';

const moment = z.string({ error: TIME_ADVICE }).transform((text, context) => {
  const time = parseMoment(text);
  if (time !== undefined) return time;
  const lacksZone = parseMoment(`${text}Z`) !== undefined;
  context.addIssue(lacksZone ? TIME_ADVICE : 'is not a time; write one such as 2027-01-05T02:00:00Z');
  return z.NEVER;
});

const common = {
  $schema: z.string().optional().describe('For editors; poolkeeper ignores it.'),
  version: z.literal(MESSAGE_VERSION),
  id: label.optional().describe('Makes the message safe to repeat, and comes back in the reply.'),
  pool: label.describe("The pool's id, or its key in the config."),
  account: label.optional().describe("The account's name in the config, where the pool's id is ambiguous."),
  replyTo: queueName.optional().describe("The queue to answer on, in place of the broker's property."),
};

const task = z
  .looseObject({ id: batchId, commandLine: z.string(), requiredSlots: z.int().min(1).nullish() })
  .describe("A task as Batch's REST API takes it.");

export const REQUESTS = {
  evaluate: z
    .strictObject({
      type: z.literal('evaluate'),
      ...common,
      job: batchId.optional().describe('The job that has new tasks.'),
    })
    .describe('Looks at the pool now.'),
  reserve: z
    .strictObject({
      type: z.literal('reserve'),
      ...common,
      slots: z.int().min(1).describe('Task slots to have ready.'),
      at: moment.optional().describe('When they are to be ready: a time with its zone. Default: now.'),
      for: duration({ min: SECOND, max: 30 * DAY })
        .prefault('30m')
        .describe("How long they are kept, from `at`. It is cut to the pool's `scale.maxReservation`."),
    })
    .describe('Has slots ready for work that is coming.'),
  cancel: z
    .strictObject({ type: z.literal('cancel'), ...common, id: label.describe("The reservation's id.") })
    .describe('Ends a reservation.'),
  submit: z
    .strictObject({
      type: z.literal('submit'),
      ...common,
      job: batchId.describe('Created if it does not exist.'),
      usesTaskDependencies: z
        .boolean()
        .optional()
        .describe('Creates the job ready for tasks with `dependsOn` that a later message brings.'),
      tasks: z.array(task).min(1, 'add at least one task').max(MAX_TASKS),
    })
    .describe('Adds tasks to a job, and grows the pool for them.'),
};

/** From the timer to whichever instance is free. */
export const passRequest = z.object({
  version: z.literal(MESSAGE_VERSION),
  type: z.literal('pass'),
  account: z.string(),
  askedAt: z.number(),
});

export const replySchema = z
  .object({
    version: z.literal(MESSAGE_VERSION),
    type: z.literal('reply'),
    ok: z.boolean().describe('False where the message went to the rejected queue.'),
    reason: z.string().describe('What was done, or why not.'),
    request: z.string().optional().describe("The message's `type`."),
    id: z.string().optional(),
    pool: z.string().optional(),
    tasks: z
      .object({
        added: z.int(),
        existing: z.int().describe('Already in the job, perhaps from an earlier try of this message.'),
        refused: z.int(),
      })
      .optional(),
    refusals: z
      .array(z.object({ taskId: z.string(), code: z.string() }))
      .optional()
      .describe("The first 100 refused tasks, with Batch's code for each."),
  })
  .describe('The answer to a message that has a `replyTo`.');

export type Request<Type extends keyof typeof REQUESTS = keyof typeof REQUESTS> = z.output<
  (typeof REQUESTS)[Type]
>;
export type PassRequest = z.output<typeof passRequest>;
export type Task = z.output<typeof task>;
export type Reply = z.output<typeof replySchema>;

/** How a message ended. `reason` is safe to store; `detail` is Batch's own text, which may quote a task. */
export type Outcome = Pick<Reply, 'ok' | 'reason' | 'tasks' | 'refusals'> & { detail?: string };
