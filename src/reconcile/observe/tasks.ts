import { MINUTE, PASS_INTERVAL } from '../../core/clock.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { attempt, known, type Reading } from '../../core/reading.js';
import type { JobSnapshot, PoolSnapshot } from '../../scaling/snapshot.js';
import { isInDoubt } from '../../scaling/work.js';
import { insightFor, signatureOf, type TaskLook, urgeToLook } from '../../scaling/work/insight.js';
import { COUNTS_LAG } from '../../scaling/work/job.js';
import { type AccountState, type PoolState, poolStateOf } from '../state.js';

const PAGE = 1000;
const MOST_LISTED = 10 * PAGE;

/** Requests that one pass may spend on listing tasks, over the whole account. */
const LISTING_BUDGET = 30;

/** Jobs that one pass asks for a waiting task where the counts, which lag, show none. */
const MOST_PEEKS = 100;
/** Requests for listing the jobs where they find one. */
const LISTING_AFTER_PEEKS = 50;
const NEW_JOB_FOR = MINUTE;

/** Above the urges that `urgeToLook` gives. */
const ANNOUNCED = 3;
const ANNOUNCED_BY_NAME = 4;
/** Added until the first look, so that earlier announcements cannot use up the budget. */
const NEWLY = 2;

interface Extent {
  job: JobSnapshot;
  /** Most tasks to list: of those still open, and of those that have ended. */
  open: number;
  ended: number;
}

interface Candidate extends Extent {
  urge: number;
  lookedAt: number;
  /** Requests that the look is expected to take. */
  cost: number;
}

function wholePages(tasks: number): number {
  return Math.min(MOST_LISTED, Math.ceil((tasks + 1) / PAGE) * PAGE);
}

function candidateOf(job: JobSnapshot, { work, recount }: PoolState, now: number): Candidate[] {
  const { info, counts } = job;
  if (!counts.known || info.state !== 'active') return [];
  const insight = insightFor(work?.jobs, info);
  const named = recount?.jobs.some((id) => id.toLowerCase() === info.id.toLowerCase());
  const urge = named
    ? ANNOUNCED_BY_NAME
    : recount
      ? ANNOUNCED
      : urgeToLook(info, counts.value, insight, isInDoubt(work, now), now);
  if (urge === 0) return [];
  const { active, running, succeeded, failed } = counts.value.tasks;
  const open = urge === 1 ? PAGE : named ? MOST_LISTED : wholePages(active + running);
  const ended = info.usesTaskDependencies ? wholePages(succeeded + failed + running) : 0;
  const isNew = recount !== undefined && (insight?.asOf ?? -Infinity) < recount.since;
  // Few new submissions fill the limit, and charging it would leave room for only three in a pass.
  const expected = isNew ? wholePages(active + running) : open;
  // Among jobs never looked at, the newest is where announced work is likely to be.
  return [
    {
      job,
      urge: isNew ? urge + NEWLY : urge,
      lookedAt: insight?.asOf ?? -info.createdAt,
      open,
      ended,
      cost: (expected + ended) / PAGE,
    },
  ];
}

async function look(batch: BatchPort, { job, open: limit, ended }: Extent): Promise<TaskLook> {
  const open = await batch.listTasks(job.info.id, { states: ['active', 'preparing', 'running'], limit });
  if (ended === 0 || !open.tasks.some((task) => task.state === 'active' && task.dependsOn)) return { open };
  // In this order, a parent that ends between the two lists is in both and not in neither.
  return { open, ended: await batch.listTasks(job.info.id, { states: ['completed'], limit: ended }) };
}

/** A job whose counts show no waiting task. `presumed` where its last look found some, and still stands. */
interface Peek extends Extent {
  presumed: boolean;
}

/**
 * While tasks come and go, the next pass's counts tell enough. To act on the first few tasks of a burst
 * would start a small resize, which keeps out the right one for its whole length.
 */
function isAstir({ nodes }: PoolSnapshot, now: number): boolean {
  return nodes.known && nodes.value.some(({ stateSince }) => now - stateSince < COUNTS_LAG);
}

function peekOf(job: JobSnapshot, { work }: PoolState): Peek[] {
  const { info, counts } = job;
  if (!counts.known || info.state !== 'active' || counts.value.tasks.active > 0) return [];
  const { running, succeeded, failed } = counts.value.tasks;
  const insight = insightFor(work?.jobs, info);
  const presumed = insight?.signature === signatureOf(info, counts.value) && insight.ready.length > 0;
  const ended = info.usesTaskDependencies ? wholePages(succeeded + failed + running) : 0;
  return [{ job, open: wholePages(running), ended, presumed }];
}

/** New jobs first; the rest take turns. */
function peeksDue(peeks: readonly Peek[], now: number): Peek[] {
  const first = (Math.floor(now / PASS_INTERVAL) * MOST_PEEKS) % peeks.length;
  const isNew = ({ job }: Peek): number => Number(now - job.info.createdAt < NEW_JOB_FOR);
  return [...peeks.slice(first), ...peeks.slice(0, first)]
    .sort((a, b) => isNew(b) - isNew(a))
    .slice(0, MOST_PEEKS);
}

async function peek(batch: BatchPort, due: Peek, budget: { left: number }): Promise<TaskLook | undefined> {
  const waiting =
    due.presumed ||
    (await batch.listTasks(due.job.info.id, { states: ['active'], limit: 1 })).tasks.length > 0;
  return waiting && (budget.left -= (due.open + due.ended) / PAGE) >= 0 ? look(batch, due) : undefined;
}

/** Adds a look at the tasks themselves to the jobs that need one most. A look that fails is left out. */
export async function observeTasks(
  batch: BatchPort,
  pools: PoolSnapshot[],
  state: AccountState,
  now: number,
): Promise<PoolSnapshot[]> {
  const fromJobs = <T>(pick: (job: JobSnapshot, pool: PoolState) => T[]): T[] =>
    pools.flatMap(({ info, jobs }) =>
      jobs.known ? jobs.value.flatMap((job) => pick(job, poolStateOf(state, info.id))) : [],
    );
  const candidates = fromJobs((job, pool) => candidateOf(job, pool, now)).sort(
    (a, b) => b.urge - a.urge || a.lookedAt - b.lookedAt,
  );
  let budget = LISTING_BUDGET;
  const chosen = candidates.filter(({ cost }) => (budget -= cost) >= 0);
  const reads = new Map<JobSnapshot, Promise<Reading<TaskLook | undefined>>>(
    chosen.map((candidate) => [candidate.job, attempt(() => look(batch, candidate))]),
  );
  const afterPeeks = { left: LISTING_AFTER_PEEKS };
  const astir = new Set(pools.filter((pool) => isAstir(pool, now)).map(({ info }) => info.id.toLowerCase()));
  const isWorthIt = ({ job: { info } }: Peek): boolean =>
    now - info.createdAt < NEW_JOB_FOR || !astir.has(info.poolId?.toLowerCase() ?? '');
  const peeks = fromJobs(peekOf).filter((due) => !reads.has(due.job) && isWorthIt(due));
  for (const due of peeksDue(peeks, now))
    reads.set(
      due.job,
      attempt(() => peek(batch, due, afterPeeks)),
    );
  if (reads.size === 0) return pools;

  const looks = new Map(await Promise.all([...reads].map(async ([job, read]) => [job, await read] as const)));
  const withLook = (job: JobSnapshot): JobSnapshot => {
    const found = looks.get(job);
    return found?.known ? { ...job, look: found.value } : job;
  };
  return pools.map((pool) =>
    pool.jobs.known ? { ...pool, jobs: known(pool.jobs.value.map(withLook)) } : pool,
  );
}
