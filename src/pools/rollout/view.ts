// A rollout as the API shows it.
import type { NodeInfo } from '../../core/batch.js';
import { isoTime } from '../../core/clock.js';
import type { LifecycleState } from '../nodes/context.js';
import type { Evidence } from '../nodes/evidence.js';
import { outdatedFinder } from './outdated-nodes.js';
import { whyNoRetry } from './rollback.js';
import type { Rollout } from './state.js';

interface RolloutView {
  /** `running` until every node is done, also on the way back. */
  state: 'running' | 'paused' | 'succeeded' | 'rolledBack';
  revision: string;
  previousRevision?: string;
  rollingBack: boolean;
  mayRetry: boolean;
  /** No node has run the revision yet. The first to join is the canary. */
  unproven: boolean;
  /** Nodes that have booted with the revision that the pool should have now. */
  progress: { updated: number; total: number };
  startedAt: string;
  endedAt?: string;
  /** Why it is paused or was rolled back. */
  reason?: string;
  failure?: Evidence;
}

function whyPaused({ endedAt, pause }: Rollout, poolPause: { by: string } | undefined): string | undefined {
  if (pause) return pause.why ?? `paused by ${pause.by}`;
  return poolPause && endedAt === undefined ? `the pool was paused by ${poolPause.by}` : undefined;
}

function stateOf({ endedAt, rollback }: Rollout, paused: boolean): RolloutView['state'] {
  if (endedAt === undefined) return paused ? 'paused' : 'running';
  return rollback ? 'rolledBack' : 'succeeded';
}

/**
 * Undefined until the pool has had a rollout.
 *
 * @param poolPause a pause of the pool or its account, which stops the rollout too
 */
export function rolloutView(
  { rollout }: LifecycleState,
  poolPause?: { by: string },
): RolloutView | undefined {
  if (!rollout?.latest) return undefined;
  const { latest, outdatedNodes, goal } = rollout;
  const { endedAt, rollback, nodes } = latest;
  const paused = whyPaused(latest, poolPause);
  const outdated = outdatedNodes.filter((record) => record.revision !== goal.id && !record.missed).length;
  return {
    state: stateOf(latest, paused !== undefined),
    revision: latest.revision,
    previousRevision: latest.previous?.id,
    rollingBack: rollback !== undefined && endedAt === undefined,
    mayRetry: whyNoRetry(latest, rollout.shelved) === undefined,
    unproven: !latest.proven && !rollback,
    progress: { updated: Math.max(0, nodes - outdated), total: nodes },
    startedAt: isoTime(latest.startedAt),
    endedAt: endedAt === undefined ? undefined : isoTime(endedAt),
    reason: paused ?? rollback?.why,
    failure: latest.failure,
  };
}

/** Tells the revision that a node booted with: undefined where it has not booted, or that cannot be known. */
export function nodeRevisions({ rollout }: LifecycleState): (node: NodeInfo) => string | undefined {
  if (!rollout) return () => undefined;
  const outdatedRecordOf = outdatedFinder(rollout.outdatedNodes);
  return (node) => {
    const record = outdatedRecordOf(node);
    if (record) return record.revision;
    return rollout.patch || node.bootedAt === undefined || node.state === 'preempted'
      ? undefined
      : rollout.goal.id;
  };
}
