// Lists the tasks of those jobs whose counts do not say enough. Listing is costly, so each pass has a budget.
import { MINUTE, PASS_INTERVAL } from '../../../core/clock.js';
import type { BatchPort } from '../../../core/ports/batch.js';
import { attempt, known, type Reading } from '../../../core/reading.js';
import type { JobSnapshot, PoolSnapshot, TaskLook } from '../../../scaling/facts/snapshot.js';
import { countsMismatch } from '../../../scaling/work/index.js';
import { insightFor, needToLook, signatureOf } from '../../../scaling/work/insight.js';
import { COUNTS_LAG } from '../../../scaling/work/job.js';
import { type AccountState, type PoolState, poolStateOf } from '../../state/state.js';

const PAGE = 1000;
const MOST_LISTED = 10 * PAGE;

/** Requests that one pass may spend on listing tasks, over the whole account. */
const LISTING_BUDGET = 30;

/** Jobs that one pass asks for a waiting task where the counts, which lag, show none. */
const MOST_PEEKS = 100;
/** Requests for listing the jobs where they find one. */
const LISTING_AFTER_PEEKS = 50;
const NEW_JOB_FOR = MINUTE;

/** Why a job's tasks are listed. A higher rank goes first. */
const RANKS = { routine: 1, needed: 2, announced: 3, announcedByName: 4 };
/** Added to the rank of a job not yet listed since work was announced, so that other jobs cannot use up the budget. */
const FIRST_LOOK_BONUS = 2;

interface Extent {
  job: JobSnapshot;
  /** Most tasks to list: of those still open, and of those that have ended. */
  open: number;
  ended: number;
}

interface Candidate extends Extent {
  rank: number;
  lookedAt: number;
  /** Requests that the look is expected to take. */
  cost: number;
}

/** A job whose counts show no waiting task. `presumed` where its last look found some, and still stands. */
interface Peek extends Extent {
  presumed: boolean;
}

/** A pool as it was just read, and what is remembered of it. */
interface PoolAtHand {
  jobs: readonly JobSnapshot[];
  nodes: PoolSnapshot['nodes'];
  state: PoolState;
}

function ofEachJob<Found>(
  pools: readonly PoolAtHand[],
  find: (job: JobSnapshot, pool: PoolAtHand) => Found | undefined,
): Found[] {
  const all: Found[] = [];
  for (const pool of pools) {
    for (const job of pool.jobs) {
      const found = job.resting ? undefined : find(job, pool);
      if (found) all.push(found);
    }
  }
  return all;
}

function wholePages(tasks: number): number {
  return Math.min(MOST_LISTED, Math.ceil((tasks + 1) / PAGE) * PAGE);
}

/** Only dependencies make ended tasks matter. Running ones may have ended by the time that they are listed. */
function endedToList({ info, counts }: JobSnapshot): number {
  if (!info.usesTaskDependencies || !counts.known) return 0;
  const { running, succeeded, failed } = counts.value.tasks;
  return wholePages(succeeded + failed + running);
}

function announcementOf({ info }: JobSnapshot, { recount }: PoolState): keyof typeof RANKS | undefined {
  if (!recount) return undefined;
  return recount.jobs.some((id) => id.toLowerCase() === info.id.toLowerCase())
    ? 'announcedByName'
    : 'announced';
}

function candidateOf(job: JobSnapshot, state: PoolState, now: number): Candidate | undefined {
  const { info, counts } = job;
  const { work, recount } = state;
  if (!counts.known || info.state !== 'active') return undefined;
  const insight = insightFor(work?.jobs, info);
  const why =
    announcementOf(job, state) ?? needToLook(info, counts.value, insight, countsMismatch(work, now), now);
  if (!why) return undefined;

  const counted = wholePages(counts.value.tasks.active + counts.value.tasks.running);
  const open = { routine: PAGE, needed: counted, announced: counted, announcedByName: MOST_LISTED }[why];
  const ended = endedToList(job);
  const isFirstLook = recount !== undefined && (insight?.asOf ?? -Infinity) < recount.since;
  return {
    job,
    open,
    ended,
    rank: RANKS[why] + (isFirstLook ? FIRST_LOOK_BONUS : 0),
    // Among jobs never looked at, the newest is where announced work is likely to be.
    lookedAt: insight?.asOf ?? -info.createdAt,
    // A first look is charged by the job's counts. Charging the full limit would allow only three in a pass.
    cost: ((isFirstLook ? counted : open) + ended) / PAGE,
  };
}

function looksDue(pools: readonly PoolAtHand[], now: number): Candidate[] {
  const candidates = ofEachJob(pools, (job, { state }) => candidateOf(job, state, now)).sort(
    (a, b) => b.rank - a.rank || a.lookedAt - b.lookedAt,
  );
  let budget = LISTING_BUDGET;
  return candidates.filter(({ cost }) => (budget -= cost) >= 0);
}

async function look(batch: BatchPort, { job, open: limit, ended }: Extent): Promise<TaskLook> {
  const open = await batch.listTasks(job.info.id, { states: ['active', 'preparing', 'running'], limit });
  if (ended === 0 || !open.tasks.some((task) => task.state === 'active' && task.dependsOn)) return { open };
  // In this order, a task that ends between the two lists appears in both, rather than being missed.
  return { open, ended: await batch.listTasks(job.info.id, { states: ['completed'], limit: ended }) };
}

function isNew({ info }: JobSnapshot, now: number): boolean {
  return now - info.createdAt < NEW_JOB_FOR;
}

/**
 * Whether no node has changed state lately. Otherwise we wait for the counts: acting on a burst's first tasks
 * would start a small resize, and Batch takes no other until it ends.
 */
function isSettled({ nodes }: PoolAtHand, now: number): boolean {
  return !nodes.known || nodes.value.every(({ stateSince }) => now - stateSince >= COUNTS_LAG);
}

function peekOf(job: JobSnapshot, { work }: PoolState): Peek | undefined {
  const { info, counts } = job;
  if (!counts.known || info.state !== 'active' || counts.value.tasks.active > 0) return undefined;
  const insight = insightFor(work?.jobs, info);
  const presumed = insight?.signature === signatureOf(info, counts.value) && insight.ready.length > 0;
  return { job, open: wholePages(counts.value.tasks.running), ended: endedToList(job), presumed };
}

/** New jobs first; the rest take turns. */
function peeksDue(
  pools: readonly PoolAtHand[],
  isListed: (job: JobSnapshot) => boolean,
  now: number,
): Peek[] {
  const settled = new Set(pools.filter((pool) => isSettled(pool, now)));
  const peeks = ofEachJob(pools, (job, pool) =>
    (settled.has(pool) || isNew(job, now)) && !isListed(job) ? peekOf(job, pool.state) : undefined,
  );
  const first = (Math.floor(now / PASS_INTERVAL) * MOST_PEEKS) % peeks.length;
  return [...peeks.slice(first), ...peeks.slice(0, first)]
    .sort((a, b) => Number(isNew(b.job, now)) - Number(isNew(a.job, now)))
    .slice(0, MOST_PEEKS);
}

/** Asks for one waiting task, and lists the job if there is one and the budget allows. */
async function peek(batch: BatchPort, due: Peek, budget: { left: number }): Promise<TaskLook | undefined> {
  if (!due.presumed) {
    const { tasks } = await batch.listTasks(due.job.info.id, { states: ['active'], limit: 1 });
    if (tasks.length === 0) return undefined;
  }
  budget.left -= (due.open + due.ended) / PAGE;
  return budget.left >= 0 ? look(batch, due) : undefined;
}

/** Adds a look at the tasks themselves to the jobs that need one most. A look that fails is left out. */
export async function observeTasks(
  batch: BatchPort,
  pools: PoolSnapshot[],
  state: AccountState,
  now: number,
): Promise<PoolSnapshot[]> {
  const atHand: PoolAtHand[] = [];
  for (const { info, nodes, jobs } of pools)
    if (jobs.known) atHand.push({ jobs: jobs.value, nodes, state: poolStateOf(state, info.id) });
  const reads = new Map<JobSnapshot, Promise<Reading<TaskLook | undefined>>>();
  const start = (job: JobSnapshot, read: () => Promise<TaskLook | undefined>): void =>
    void reads.set(job, attempt(read));
  for (const due of looksDue(atHand, now)) start(due.job, () => look(batch, due));
  const afterPeeks = { left: LISTING_AFTER_PEEKS };
  for (const due of peeksDue(atHand, (job) => reads.has(job), now))
    start(due.job, () => peek(batch, due, afterPeeks));

  const looks = new Map<JobSnapshot, TaskLook>();
  for (const [job, read] of reads) {
    const found = await read;
    if (found.known && found.value) looks.set(job, found.value);
  }
  if (looks.size === 0) return pools;
  const withLook = (job: JobSnapshot): JobSnapshot =>
    looks.has(job) ? { ...job, look: looks.get(job) } : job;
  return pools.map((pool) =>
    pool.jobs.known ? { ...pool, jobs: known(pool.jobs.value.map(withLook)) } : pool,
  );
}
