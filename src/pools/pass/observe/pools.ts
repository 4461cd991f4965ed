// Reads one account's pools, nodes and jobs. A read that fails makes only its own part unknown.
import { type AccountConfig, configOfPool } from '../../../config/config.js';
import type { JobInfo, NodeInfo, PoolInfo } from '../../../core/batch.js';
import { MINUTE } from '../../../core/clock.js';
import { messageOf } from '../../../core/errors.js';
import { total } from '../../../core/node-counts.js';
import type { BatchPort } from '../../../core/ports/batch.js';
import { attempt, known, type Reading, unknown } from '../../../core/reading.js';
import type { PoolSnapshot } from '../../../scaling/facts/snapshot.js';
import { type AccountState, type PoolState, poolStateOf } from '../../state/state.js';
import { EmptyJobs, restingAmong, type RestingJobs, stillResting } from './empty-jobs.js';
import { observeJobs } from './jobs.js';
import { NodeCache } from './node-cache.js';
import { RetentionObserver } from './retention.js';
import { StderrObserver } from './stderr.js';
import { observeTasks } from './tasks.js';
import { withLastSeen } from './unreadable-pools.js';

const NOT_OURS = unknown('the config does not match this pool');

export interface PoolsObserved {
  pools: PoolSnapshot[];
  /** Every open job, whether or not its pool exists. */
  jobs: Reading<readonly JobInfo[]>;
  /** Pools whose nodes came from the cache. */
  cached: Set<string>;
}

/** What is known of a pool from the account's two lists, before anything is asked about the pool itself. */
interface ListedPool {
  info: PoolInfo;
  state: PoolState;
  jobs: Reading<readonly JobInfo[]>;
  resting?: RestingJobs;
}

function withJobs(
  infos: readonly PoolInfo[],
  jobs: Reading<readonly JobInfo[]>,
  resting: RestingJobs,
  state: AccountState,
): ListedPool[] {
  const byPool = new Map(infos.map(({ id }): [string, JobInfo[]] => [id.toLowerCase(), []]));
  for (const job of jobs.known ? jobs.value : []) byPool.get(job.poolId?.toLowerCase() ?? '')?.push(job);
  return infos.map((info) => {
    const own = byPool.get(info.id.toLowerCase()) ?? [];
    return {
      info,
      state: poolStateOf(state, info.id),
      jobs: jobs.known ? known(own) : jobs,
      resting: resting.size > 0 ? restingAmong(own, resting) : undefined,
    };
  });
}

function isQuiet({ state, jobs }: ListedPool): boolean {
  return jobs.known && jobs.value.length === 0 && state.cordons.length === 0;
}

/** Where the request budget cannot read every pool, one that may need to grow is this far ahead in the line. */
function headStart({ info, state: { recount, reservations, status }, jobs }: ListedPool): number {
  if (recount || (status && total(status.wanted) > total(info.target))) return 2 * MINUTE;
  return (jobs.known && jobs.value.length > 0) || reservations?.length ? MINUTE : 0;
}

/** A partial read counts as a turn. Otherwise a pool too large for the budget would stay first in line for ever. */
function hadTurn({ nodes, jobs }: PoolSnapshot): boolean {
  return jobs.known && jobs.value.length > 0 ? jobs.value.some(({ counts }) => counts.known) : nodes.known;
}

function unread(info: PoolInfo, error: unknown): PoolSnapshot {
  const why = messageOf(error);
  return { info, nodes: unknown(why), jobs: unknown(why) };
}

export class PoolObserver {
  private readonly cache = new NodeCache();
  private readonly stderr = new StderrObserver();
  private readonly retention = new RetentionObserver();
  private readonly emptyJobs = new EmptyJobs();
  private lastTurn = new Map<string, number>();

  /** Fails only where the pools themselves cannot be listed. */
  async read(
    batch: BatchPort,
    account: AccountConfig,
    state: AccountState,
    now: number,
  ): Promise<PoolsObserved> {
    const [all, jobs] = await Promise.all([batch.listPools(), attempt(() => batch.listJobs('open'))]);
    const infos = withLastSeen(all, state);
    const resting = this.emptyJobs.resting(jobs.known ? jobs.value : [], state, now);
    const listed = withJobs(infos, jobs, resting, state);
    const quiet = listed.filter(isQuiet).map(({ info }) => info);
    const reusable = this.cache.reusable(quiet, now);

    const surveyed = await this.inTurn(listed, now, (pool) =>
      this.readPool(batch, account, pool, reusable.get(pool.info.id), now).catch((error: unknown) =>
        unread(pool.info, error),
      ),
    );
    const existing = new Set(infos.map(({ id }) => id));
    this.stderr.keepOnly(existing);
    this.retention.keepOnly(existing);
    const pools = await observeTasks(batch, surveyed, state, now);
    if (jobs.known) this.emptyJobs.remember(pools, state, now);
    return { pools, jobs, cached: new Set(reusable.keys()) };
  }

  /** Reads a pool's nodes afresh. */
  async nodes(batch: BatchPort, info: PoolInfo, now: number): Promise<Reading<readonly NodeInfo[]>> {
    if (info.allocation === 'steady' && total(info.current) === 0) return known([]);
    const nodes = await attempt(() => batch.listNodes(info.id));
    if (nodes.known) this.cache.remember(info, nodes.value, now);
    else this.cache.forget(info.id);
    return nodes;
  }

  /** Something was done to the pool, so its nodes are no longer as they were read. */
  forgetNodes(poolId: string): void {
    this.cache.forget(poolId);
  }

  /** Starts with the pools that have waited longest, since the budget may run out. Answers in the order given. */
  private async inTurn(
    pools: readonly ListedPool[],
    now: number,
    read: (pool: ListedPool) => Promise<PoolSnapshot>,
  ): Promise<PoolSnapshot[]> {
    const line = pools
      .map((pool, index) => ({
        pool,
        index,
        place: (this.lastTurn.get(pool.info.id) ?? now) - headStart(pool),
      }))
      .sort((a, b) => a.place - b.place);
    const reads: Promise<PoolSnapshot>[] = [];
    for (const { pool, index } of line) reads[index] = read(pool);
    const snapshots = await Promise.all(reads);
    // A new pool that missed its turn goes just ahead of those that had one.
    const lastTurnOf = (pool: PoolSnapshot): number =>
      hadTurn(pool) ? now : (this.lastTurn.get(pool.info.id) ?? now - 1);
    this.lastTurn = new Map(snapshots.map((pool) => [pool.info.id, lastTurnOf(pool)]));
    return snapshots;
  }

  private async readPool(
    batch: BatchPort,
    account: AccountConfig,
    { info, state, jobs: listedJobs, resting }: ListedPool,
    cached: readonly NodeInfo[] | undefined,
    now: number,
  ): Promise<PoolSnapshot> {
    if (info.unreadable !== undefined) return unread(info, info.unreadable);
    const config = configOfPool(account, info.id);
    if (!config) {
      // Its nodes matter only while we have some to put back in scheduling.
      const nodes = state.cordons.length > 0 ? await this.nodes(batch, info, now) : NOT_OURS;
      return { info, nodes, jobs: NOT_OURS };
    }
    const nodesRead = cached ? Promise.resolve(known(cached)) : this.nodes(batch, info, now);
    // The nodes show which jobs must not go unread, so they come first where some would.
    const skipped = resting && stillResting(resting, config, await nodesRead);
    const [nodes, jobs] = await Promise.all([nodesRead, observeJobs(batch, listedJobs, skipped)]);
    const retainedUntil = await this.retention.read(batch, state, { info, nodes }, now);
    const stderr = await this.stderr.read(batch, config, { info, nodes }, state.rollout, now);
    return { info, nodes, jobs, retainedUntil, stderr };
  }
}
