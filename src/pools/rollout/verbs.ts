// What an admin can tell a rollout to do.
import { OBSTACLES } from '../../engine/verb.js';
import { ceilingAt } from '../../scaling/schedules.js';
import { stillWaiting } from '../../scaling/worker-waits.js';
import type { PoolState } from '../state/state.js';
import { type PoolSubject, type PoolVerb, refusedWhere } from '../state/verb.js';
import { whyNoRetry, whyNoRollback } from './rollback.js';
import { inProgress, type Rollout, withRollout } from './state.js';
import { isUnproven } from './trial.js';

const NO_ROLLOUT = 'the pool has had no rollout';

function changed({ rollout }: PoolState, changes: Partial<Rollout>): Partial<PoolState> {
  return { rollout: rollout && withRollout(rollout, changes) };
}

function whyNotInProgress({ rollout }: PoolState): string | undefined {
  if (!rollout?.latest) return NO_ROLLOUT;
  return inProgress(rollout) ? undefined : 'no rollout is in progress';
}

export const pauseRollout: PoolVerb = {
  type: 'pauseRollout',
  name: 'pause-rollout',
  summary: 'Disturb no more nodes until the rollout is resumed.',
  ...refusedWhere(whyNotInProgress),
  apply: (state, { by }) => changed(state, { pause: state.rollout?.latest?.pause ?? { by } }),
  journal: () => 'paused the rollout',
  cli: { words: 'rollout pause' },
};

function whyNoResume(state: PoolState): string | undefined {
  const waitsForWorkers = stillWaiting(state.workerWaits).some(({ kind }) => kind === 'rollout');
  if (!waitsForWorkers || state.rollout?.latest?.pause) return whyNotInProgress(state);
  return `the rollout is not paused, but waits for queue workers. Let them finish, or run "poolkeeper interrupt-workers ${state.id}" and lose their work in hand`;
}

export const resumeRollout: PoolVerb = {
  type: 'resumeRollout',
  name: 'resume-rollout',
  summary: 'Go on with a paused rollout.',
  blockedBy: OBSTACLES,
  ...refusedWhere(whyNoResume),
  whyNoEffect: (state) =>
    whyNotInProgress(state) ?? (state.rollout?.latest?.pause ? undefined : 'the rollout was not paused'),
  apply: (state) => changed(state, { pause: undefined }),
  journal: () => 'resumed the rollout',
  cli: { words: 'rollout resume' },
};

export const rollBack: PoolVerb = {
  type: 'rollBack',
  name: 'rollback',
  summary: 'Go back to the revision before the last rollout.',
  blockedBy: OBSTACLES,
  ...refusedWhere(({ rollout }, now) => (rollout?.latest ? whyNoRollback(rollout, now) : NO_ROLLOUT)),
  apply: (state, { by }) => changed(state, { asked: { verb: 'rollBack', by } }),
  journal: () => 'asked for a rollback',
  cli: { words: 'rollout rollback' },
};

export const retryRollout: PoolVerb = {
  type: 'retryRollout',
  name: 'retry-rollout',
  summary: 'Try a revision that was rolled back again.',
  blockedBy: OBSTACLES,
  ...refusedWhere(({ rollout }) =>
    rollout?.latest ? whyNoRetry(rollout.latest, rollout.shelved) : NO_ROLLOUT,
  ),
  apply: (state, { by }) => changed(state, { asked: { verb: 'retryRollout', by } }),
  journal: () => 'asked to try the rolled-back revision again',
  cli: { words: 'rollout retry' },
};

function whyNothingToProve({ rollout }: PoolState): string | undefined {
  if (!rollout?.latest) return NO_ROLLOUT;
  const { rollback, revision } = rollout.latest;
  if (rollback) return `revision ${revision} was rolled back`;
  if (!isUnproven(rollout)) return `a node has run revision ${revision} already`;
  return inProgress(rollout) ? 'the rollout is still in progress' : undefined;
}

function whyNoRoom({ config, state, owner }: PoolSubject): string | undefined {
  if (state.pin?.nodes === 0) return 'it is pinned at 0 nodes. Unpin it first';
  if (config.lacksMax && state.inherited?.max) return undefined;
  const { nodes, why } = ceilingAt(config.scale, owner.now);
  return nodes === 0 ? `${why} allows it no node. Raise that first` : undefined;
}

export const proveRollout: PoolVerb = {
  type: 'proveRollout',
  name: 'prove-rollout',
  summary: 'Buy one node to run a revision that no node has run yet.',
  blockedBy: OBSTACLES,
  whyNoEffect: whyNothingToProve,
  refusal(pool) {
    const why = whyNothingToProve(pool.state) ?? whyNoRoom(pool);
    return why && `No node is bought for pool ${pool.state.id}: ${why}.`;
  },
  apply: (state, _, now) => changed(state, { trialSince: now, endedAt: undefined }),
  journal: () => 'asked for a node to run the revision',
  cli: { words: 'rollout prove' },
};
