// Moving a job: disable it with `wait`, give it the other pool, enable it.
import type { JobInfo, JobState } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import type { AzureError } from '../../core/errors.js';
import { sameName } from '../../core/text.js';
import type { JobMove } from '../lineage/state.js';
import type { Step } from './context.js';
import { afterFailure, isGivenUp, moveOf } from './job-order.js';

/** A list of jobs may not yet show a call that we made this recently. */
const LIST_LAG = MINUTE;
const FORGET_UNLISTED_AFTER = 10 * MINUTE;
const TRY_AGAIN_AFTER = 30 * MINUTE;
const ENDING: readonly JobState[] = ['terminating', 'completed', 'deleting'];

export interface JobContext {
  /** Every open job of the account. */
  jobs: readonly JobInfo[];
  /** Whether the job is on a pool that it has to leave. */
  mustMove(job: JobInfo): boolean;
  /** When an active job's running tasks are likely to have ended, if it is to be disabled now. */
  readyAtOf(job: JobInfo): number | undefined;
  /** The Batch id of the pool that jobs go to. */
  destination: string;
  onHold?: string;
  now: number;
}

interface JobPlan {
  move?: JobMove;
  steps?: Step[];
}

function begun({ id, createdAt }: JobInfo, now: number): JobMove {
  return { jobId: id, createdAt, since: now, resume: false, readyAt: now, failures: 0 };
}

function planDisabled(job: JobInfo, move: JobMove | undefined, context: JobContext): JobPlan {
  const { destination, onHold, now } = context;
  const jobId = job.id;
  const enable = (reason: string): Step[] => (move?.resume ? [{ kind: 'enableJob', jobId, reason }] : []);
  if (!context.mustMove(job)) return move?.resume ? { move, steps: enable('it is on the right pool') } : {};
  if (isGivenUp(move)) return { move, steps: enable('it could not be moved') };
  if (onHold) return move?.resume ? { move, steps: enable(onHold) } : {};
  const reason = `to pool ${destination}${move?.resume ? '' : '; its owner disabled it, so it stays disabled'}`;
  return {
    move: move ?? begun(job, now),
    steps: [{ kind: 'moveJob', jobId, reason }, ...enable('it has been moved')],
  };
}

function planActive(job: JobInfo, move: JobMove | undefined, context: JobContext): JobPlan {
  const { destination, onHold, now } = context;
  const mustMove = context.mustMove(job);
  const readyAt = mustMove && !onHold && !isGivenUp(move) ? context.readyAtOf(job) : undefined;
  if (readyAt !== undefined && job.state === 'active') {
    const reason = `to move it to pool ${destination} once its running tasks have ended`;
    return {
      move: { ...(move ?? begun(job, now)), resume: true, since: now, readyAt },
      steps: [{ kind: 'disableJob', jobId: job.id, reason }],
    };
  }
  if (move?.resume && now - move.since < LIST_LAG) return { move };
  return move && mustMove && isGivenUp(move) ? { move: { ...move, resume: false } } : {};
}

function planJob(job: JobInfo, known: JobMove | undefined, context: JobContext): JobPlan {
  const lapsed = known && isGivenUp(known) && !known.resume && context.now - known.since > TRY_AGAIN_AFTER;
  const move = known && !lapsed ? { ...known, missingSince: undefined } : undefined;
  if (ENDING.includes(job.state)) return {};
  if (job.state === 'disabling') return { move };
  return job.state === 'disabled' ? planDisabled(job, move, context) : planActive(job, move, context);
}

export function planMoves(
  before: readonly JobMove[],
  context: JobContext,
): { moves: JobMove[]; steps: Step[][] } {
  const { jobs, now } = context;
  const unlisted = new Set(before);
  const plans = jobs.flatMap((job): JobPlan | [] => {
    const move =
      job.unreadable === undefined
        ? moveOf(before, job)
        : before.find(({ jobId }) => sameName(jobId, job.id));
    if (move) unlisted.delete(move);
    if (job.unreadable !== undefined) return { move };
    return move || context.mustMove(job) ? planJob(job, move, context) : [];
  });
  // One list without the job is too little to forget that we disabled it.
  const remembered = [...unlisted]
    .filter(({ resume, missingSince = now }) => resume && now - missingSince < FORGET_UNLISTED_AFTER)
    .filter(({ jobId }) => !jobs.some(({ id }) => sameName(id, jobId)))
    .map((move) => ({ ...move, missingSince: move.missingSince ?? now }));
  return {
    moves: [...plans.flatMap(({ move }) => move ?? []), ...remembered],
    steps: plans.flatMap(({ steps = [] }) => (steps.length > 0 ? [steps] : [])),
  };
}

export function afterJobCall(
  moves: readonly JobMove[],
  { kind, jobId }: Step & { jobId: string },
  error: AzureError | undefined,
): JobMove[] {
  return moves.flatMap((move) => {
    if (move.jobId !== jobId) return move;
    if (error && kind === 'enableJob') return { ...move, error: error.message };
    if (error) {
      const final = error.kind === 'denied' || error.kind === 'invalid';
      return error.kind === 'throttled' ? move : afterFailure(move, error.message, final);
    }
    if (kind === 'enableJob') return isGivenUp(move) ? { ...move, resume: false } : [];
    return move.resume ? { ...move, error: undefined } : [];
  });
}
