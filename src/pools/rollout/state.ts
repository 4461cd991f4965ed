// What is stored about a pool's rollouts.
import type { NameValue } from '../../core/batch.js';
import type { Reading } from '../../core/reading.js';
import type { Change } from '../../scaling/worker-waits.js';
import type { NodeRevision } from '../nodes/actions.js';
import type { Evidence } from '../nodes/evidence.js';

/** Who acted, where it was no person. */
export const POOLKEEPER = 'poolkeeper';

/** A node that booted before the pool had its present revision. The record lapses when it boots again. */
export interface OutdatedNode {
  nodeId: string;
  allocatedAt: number;
  bootedAt: number;
  /** Absent where it booted while the pool was changing. */
  revision?: string;
  /** The last listing did not show the node. */
  missed?: boolean;
}

/** The pool has yet to be read back with the revision that it should have. */
export interface PendingPatch {
  /** The revision that the pool had at `asOf`. */
  from?: string;
  /** Someone else changed the pool. */
  drift?: boolean;
  tries: number;
  retryAt: number;
  /** Batch said yes to the last try. */
  accepted?: boolean;
  error?: string;
}

export interface Rollout {
  /** The id of the revision that it set out to bring. */
  revision: string;
  /** What the config asked for then, as `configuredId` gives it. */
  source?: string;
  /** Where a rollback leads. */
  previous?: NodeRevision;
  /** Why it must not be restored, where that lies outside the revision, as with a disabled certificate. */
  previousUnfit?: string;
  startedAt: number;
  endedAt?: number;
  /** The canary has passed. */
  proven: boolean;
  /** When someone asked for a node to be bought, if need be, to run the revision. */
  trialSince?: number;
  /** Nodes go back to a revision that they have had before, so there is no canary and no rolling back. */
  restoring?: boolean;
  /** `why` where poolkeeper stopped by itself. */
  pause?: { by: string; why?: string };
  rollback?: { by: string; why: string };
  /** An admin's verb that the next pass carries out. */
  asked?: { verb: 'rollBack' | 'retryRollout'; by: string };
  /** The config no longer asks for the revision that was rolled back. */
  withdrawn?: boolean;
  failure?: Evidence;
  /** Nodes that failed and were left to repair. */
  failedNodes: readonly string[];
  /** While nodes that failed are being replaced: how many worked before. */
  loss?: { size: number; at: number };
  nodes: number;
}

export interface RolloutState {
  /** The revision that the pool has, or is about to be given. */
  goal: NodeRevision;
  /** When the pool was last seen as we had left it. */
  asOf: number;
  patch?: PendingPatch;
  /** A node that is not listed here runs the goal revision. */
  outdatedNodes: readonly OutdatedNode[];
  /** The one in progress, or else the last. */
  latest?: Rollout;
  /** A rollback that still stands, while later rollouts bring certificates to the revision that works. */
  shelved?: Pick<Rollout, 'revision' | 'source' | 'rollback'>;
  /** On a pool of Nextflow's: its start task has come from the config. */
  fromConfig?: true;
}

export function inProgress(state: RolloutState | undefined): boolean {
  return state?.latest !== undefined && state.latest.endedAt === undefined;
}

/** Whether nodes' results still matter. An unproven revision is watched until its first node has joined. */
export function isWatched(state: RolloutState): boolean {
  return inProgress(state) || (state.latest?.proven === false && !state.latest.restoring);
}

/** Whether the next pass may make the previous revision the goal again, or carry it into a new rollout. */
export function mayReturnToPrevious(state: RolloutState): boolean {
  return isWatched(state) || state.latest?.asked !== undefined;
}

export function withRollout(state: RolloutState, changes: Partial<Rollout>): RolloutState {
  return state.latest ? { ...state, latest: { ...state.latest, ...changes } } : state;
}

/** A rollback is another change than the rollout that it undoes. */
export function rolloutChange({ goal, latest }: RolloutState): Change {
  return { kind: 'rollout', id: `${goal.id}@${latest?.startedAt}` };
}

declare module '../state/state.js' {
  interface PoolState {
    rollout?: RolloutState;
    /** Variables to add to the start task, where they are part of its revision. While unknown, no rollout starts. */
    extraEnvironment?: Reading<readonly NameValue[]>;
  }
}
