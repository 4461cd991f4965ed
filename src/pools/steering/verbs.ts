// The verbs that overrule a pool's policy for a while.
import { z } from 'zod';
import { duration, nodeCount } from '../../config/fields.js';
import { DAY, isoTime, SECOND } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { InputError } from '../../core/errors.js';
import { plural } from '../../core/text.js';
import { OBSTACLES } from '../../engine/verb.js';
import { describeWaits, stillWaiting, withLeave, type WorkerWait } from '../../scaling/worker-waits.js';
import type { PoolState } from '../state/state.js';
import { type PoolVerb, refusedWhere } from '../state/verb.js';
import { evaluateVerb, pauseVerb, resumeVerb } from './shared.js';

/** Long enough for Batch's counts to catch up with tasks that were just added. */
const RECOUNT_FOR = 30 * SECOND;
const MAX_RECOUNT_JOBS = 20;

const lasting = duration({ min: SECOND, max: 30 * DAY })
  .prefault('1h')
  .describe('How long it lasts, such as 30m. The default is 1h.');
const nodeId = z.string().min(1).max(128).describe("The node's id.");

export const evaluate: PoolVerb<{ job?: string }> = {
  ...evaluateVerb('pool'),
  apply({ recount }, { job }, now) {
    const jobs = [...new Set([...(job ? [job] : []), ...(recount?.jobs ?? [])])];
    return { recount: { since: now, until: now + RECOUNT_FOR, jobs: jobs.slice(0, MAX_RECOUNT_JOBS) } };
  },
};

export const pause: PoolVerb = pauseVerb('pool');

export const resume: PoolVerb = {
  ...resumeVerb('pool'),
  refusal: ({ owner: { account, state } }) =>
    state.pause &&
    `Every pool of account ${account.name} was paused by ${state.pause.by}. Resume them all first: poolkeeper resume --all`,
};

export const pin: PoolVerb<{ nodes: number; until: number }, { nodes: number; for: number }> = {
  type: 'pin',
  name: 'pin',
  summary: 'Hold the pool at a size for a while.',
  input: z.strictObject({ nodes: nodeCount.describe('Nodes, at most `max`.'), for: lasting }),
  blockedBy: OBSTACLES,
  fields({ config: { scale }, owner }, { nodes, for: length }) {
    if (nodes <= scale.max) return { nodes, until: owner.now + length };
    throw new InputError(
      `${nodes} is above the pool's max of ${scale.max}. Raise scale.max in the config first.`,
    );
  },
  apply: (_, { nodes, until, by }) => ({ pin: { nodes, until, by } }),
  journal: ({ nodes, until }) => `pinned the pool at ${plural(nodes, 'node')} until ${isoTime(until)}`,
  cli: {
    usage: { nodes: '<nodes>', for: '--for <length>' },
    done: (input) => `Pinned at ${plural(input.nodes, 'node')} for ${formatDuration(input.for)}.`,
  },
};

export const unpin: PoolVerb = {
  type: 'unpin',
  name: 'unpin',
  summary: 'End a pin early.',
  whyNoEffect: (state, now) => (state.pin && state.pin.until > now ? undefined : 'the pool had no pin'),
  apply: () => ({ pin: undefined }),
  journal: () => 'took the pin off the pool',
  cli: { done: () => 'Unpinned.' },
};

function protectedBesides(
  { protectedNodes = [] }: PoolState,
  id: string,
): NonNullable<PoolState['protectedNodes']> {
  return protectedNodes.filter((node) => node.nodeId !== id);
}

export const protect: PoolVerb<{ nodeId: string; until: number }, { nodeId: string; for: number }> = {
  type: 'protect',
  name: 'protect',
  summary: 'Keep a node from removal, rollout and repair for a while.',
  input: z.strictObject({ nodeId, for: lasting }),
  // Nothing removes a paused pool's nodes, and the protection is in place when it resumes.
  blockedBy: OBSTACLES.filter((kind) => kind !== 'paused'),
  async refusal({ liveNode }, input) {
    const { id, state } = await liveNode(input.nodeId);
    return state === 'leavingpool' ? `Node ${id} is already leaving the pool.` : undefined;
  },
  fields: ({ owner }, input) => ({ nodeId: input.nodeId, until: owner.now + input.for }),
  apply: (state, { nodeId, until, by }) => ({
    protectedNodes: [...protectedBesides(state, nodeId), { nodeId, until, by }],
  }),
  journal: ({ nodeId, until }) => `protected node ${nodeId} until ${isoTime(until)}`,
  cli: {
    usage: { nodeId: '<node>', for: '--for <length>' },
    done: (input) => `Node ${input.nodeId} is protected for ${formatDuration(input.for)}.`,
  },
};

export const unprotect: PoolVerb<{ nodeId: string }, { nodeId: string }> = {
  type: 'unprotect',
  name: 'unprotect',
  summary: "End a node's protection early.",
  input: z.strictObject({ nodeId }),
  refusal: ({ state }, { nodeId }) =>
    state.protectedNodes?.some((node) => node.nodeId === nodeId)
      ? undefined
      : `Pool ${state.id} has no protected node "${nodeId}".`,
  fields: (_, input) => input,
  apply: (state, { nodeId }) => ({ protectedNodes: protectedBesides(state, nodeId) }),
  journal: ({ nodeId }) => `ended the protection of node ${nodeId}`,
  cli: { usage: { nodeId: '<node>' }, done: ({ nodeId }) => `Node ${nodeId} is no longer protected.` },
};

/** It stores the waits that the admin was shown, so a late or repeated one covers nothing new. */
export const interruptWorkers: PoolVerb<{ waits: readonly WorkerWait[] }> = {
  type: 'interruptWorkers',
  name: 'interrupt-workers',
  summary: 'Go ahead with what waits for queue workers, and lose their work in hand.',
  blockedBy: OBSTACLES,
  ...refusedWhere(({ workerWaits }) =>
    stillWaiting(workerWaits).length > 0 ? undefined : 'no change is waiting for queue workers',
  ),
  fields: ({ state }) => ({ waits: stillWaiting(state.workerWaits) }),
  apply: ({ workerWaits }, { waits, by }) => ({ workerWaits: withLeave(workerWaits, waits, by) }),
  journal: ({ waits }) =>
    `said to go ahead with ${describeWaits(waits)}, though queue workers may hold messages`,
  cli: { done: () => 'What was waiting for queue workers may go ahead.' },
};
