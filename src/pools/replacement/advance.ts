// What one pass does about one lineage.
import type { JobInfo } from '../../core/batch.js';
import type { AzureError } from '../../core/errors.js';
import type { Reading } from '../../core/reading.js';
import { sameName } from '../../core/text.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { nameOfPool } from '../lineage/names.js';
import { amended, isUnderWay, type Lineage } from '../lineage/state.js';
import type { AccountState } from '../state/state.js';
import type { Progress, ReplacementContext, Step } from './context.js';
import { chooseJobsToMove } from './job-order.js';
import { afterJobCall, type JobContext, planMoves } from './jobs.js';
import { advanceKeepingId } from './keep-id.js';
import { ended, givenUp, refused, waiting } from './outcomes.js';
import { advanceSuccessor } from './successor.js';

export interface AccountView {
  pools: readonly PoolSnapshot[];
  jobs: Reading<readonly JobInfo[]>;
  lineages: AccountState['lineages'];
}

function advanceStage(lineage: Lineage, context: ReplacementContext): Progress {
  if (!isUnderWay(lineage)) return { lineage };
  const { config, onHold } = context;
  if (!config || onHold) return waiting(lineage, `on hold, because ${onHold}`);
  return (lineage.replacement.keepId ? advanceKeepingId : advanceSuccessor)(lineage, { ...context, config });
}

function jobContextOf(
  lineage: Lineage,
  context: ReplacementContext,
  account: AccountView,
  jobs: readonly JobInfo[],
): JobContext {
  const { main, other, now } = context;
  // A pool that someone has since made under a former id keeps its jobs.
  const isTaken = (id: string): boolean =>
    account.pools.some((pool) => pool !== other && sameName(pool.info.id, id));
  const former = lineage.formerIds.map((id) => nameOfPool(account.lineages, id)).filter((id) => !isTaken(id));
  const choice = other && chooseJobsToMove(other, lineage.moves, context);
  return {
    jobs,
    mustMove: (job) => former.some((id) => sameName(id, job.poolId)),
    readyAtOf: (job) => (choice && sameName(job.poolId, other.info.id) ? choice.leaving.get(job.id) : now),
    destination: lineage.batchId,
    onHold: context.onHold ?? (main ? undefined : 'the pool is gone'),
    now,
  };
}

export function advance(before: Lineage, context: ReplacementContext, account: AccountView): Progress {
  if (context.unreadable) return { lineage: before };
  const progress = advanceStage(before, context);
  const { lineage, steps = [] } = progress;
  // Once the pools have changed places, what this pass read has them under each other's names.
  if (lineage.batchId !== before.batchId || !account.jobs.known) return progress;
  const planned = planMoves(lineage.moves, jobContextOf(lineage, context, account, account.jobs.value));
  return { ...progress, lineage: { ...lineage, moves: planned.moves }, steps: [...steps, ...planned.steps] };
}

/** The lineage once a step has been tried. */
export function afterStep(
  lineage: Lineage,
  step: Step,
  error: AzureError | undefined,
  now: number,
): Progress {
  if ('jobId' in step) return { lineage: { ...lineage, moves: afterJobCall(lineage.moves, step, error) } };
  if (!isUnderWay(lineage)) return { lineage };
  if (!error) {
    if (step.kind === 'updatePool')
      return ended(lineage, `pool ${step.batchId} was updated while empty`, now);
    return { lineage: amended(lineage, { refusal: undefined }) };
  }
  const permanent =
    ['invalid', 'denied', 'notFound'].includes(error.kind) || error.code === 'PoolQuotaReached';
  return permanent && step.kind !== 'deletePool'
    ? givenUp(lineage, { kind: 'failed', why: error.message }, now)
    : { lineage: refused(lineage, error, now) };
}
