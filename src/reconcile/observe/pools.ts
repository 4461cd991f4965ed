import { type AccountConfig, configOfPool } from '../../config/config.js';
import type { JobInfo, NodeInfo, PoolInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { messageOf } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { attempt, known, type Reading, unknown } from '../../core/reading.js';
import { isBusy, total } from '../../scaling/census.js';
import type { PoolSnapshot } from '../../scaling/snapshot.js';
import { NodeCache } from './node-cache.js';
import { observeJob } from './jobs.js';
import { observeRetention } from './retention.js';
import { StderrObserver } from './stderr.js';
import { observeTasks } from './tasks.js';
import { type AccountState, type PoolState, poolStateOf } from '../state.js';

const NOT_OURS = unknown('the config does not match this pool');

export interface PoolsObserved {
  pools: PoolSnapshot[];
  /** Every open job, whether or not its pool exists. */
  jobs: Reading<readonly JobInfo[]>;
  /** Pools whose nodes came from the cache. */
  cached: Set<string>;
}

function jobsByPool(jobs: readonly JobInfo[]): Map<string, JobInfo[]> {
  const grouped = new Map<string, JobInfo[]>();
  for (const job of jobs) {
    const key = job.poolId?.toLowerCase() ?? '';
    const group = grouped.get(key);
    if (group) group.push(job);
    else grouped.set(key, [job]);
  }
  return grouped;
}

/** In part is enough, or a pool too large for the budget would stay first in line for ever. */
function hadTurn({ nodes, jobs }: PoolSnapshot): boolean {
  return jobs.known && jobs.value.length > 0 ? jobs.value.some(({ counts }) => counts.known) : nodes.known;
}

/** For `catch`: whatever went wrong, it is this pool's trouble alone. */
function unread(info: PoolInfo): (error: unknown) => PoolSnapshot {
  return (error) => ({ info, nodes: unknown(messageOf(error)), jobs: unknown(messageOf(error)) });
}

/** Where the request budget cannot read every pool, one that may need to grow is this far ahead in the line. */
function headStart(
  { recount, reservations, status }: PoolState,
  { target }: PoolInfo,
  hasJobs: boolean,
): number {
  if (recount || (status && total(status.wanted) > total(target))) return 2 * MINUTE;
  return hasJobs || reservations?.length ? MINUTE : 0;
}

/** Reads one account's pools, nodes and jobs. A read that fails makes only its own part unknown. */
export class PoolObserver {
  private readonly cache = new NodeCache();
  private readonly stderr = new StderrObserver();
  /** When each pool last had its turn. */
  private readAt = new Map<string, number>();
  private readonly retention = new Map<
    string,
    { tasksRun: number; readAt: number; until: Map<string, number> }
  >();

  /** Fails only where the pools themselves cannot be listed. */
  async read(
    batch: BatchPort,
    account: AccountConfig,
    state: AccountState,
    now: number,
  ): Promise<PoolsObserved> {
    const [infos, jobs] = await Promise.all([batch.listPools(), attempt(() => batch.listJobs('open'))]);
    const grouped = jobsByPool(jobs.known ? jobs.value : []);
    const isQuiet = ({ id }: PoolInfo): boolean =>
      jobs.known && !grouped.has(id.toLowerCase()) && poolStateOf(state, id).holds.length === 0;
    const reusable = this.cache.reusable(infos.filter(isQuiet), now);

    const observe = async (info: PoolInfo): Promise<PoolSnapshot> => {
      const poolState = poolStateOf(state, info.id);
      const config = configOfPool(account, info.id);
      if (!config) {
        return {
          info,
          jobs: NOT_OURS,
          nodes: poolState.holds.length > 0 ? await this.nodes(batch, info, now) : NOT_OURS,
        };
      }
      const cached = reusable.get(info.id);
      const [nodes, ownJobs] = await Promise.all([
        cached ? known(cached) : this.nodes(batch, info, now),
        jobs.known
          ? Promise.all((grouped.get(info.id.toLowerCase()) ?? []).map((job) => observeJob(batch, job))).then(
              known,
            )
          : jobs,
      ]);
      const retainedUntil = await this.retained(batch, poolState, nodes, now);
      const stderr = await this.stderr.read(batch, config, { info, nodes }, now);
      return { info, nodes, jobs: ownJobs, retainedUntil, stderr };
    };
    const place = (info: PoolInfo): number =>
      (this.readAt.get(info.id) ?? now) -
      headStart(poolStateOf(state, info.id), info, grouped.has(info.id.toLowerCase()));
    const line = infos.map((info) => ({ info, place: place(info) })).sort((a, b) => a.place - b.place);
    const reads = new Map(line.map(({ info }) => [info, observe(info).catch(unread(info))]));
    const surveyed = await Promise.all(infos.flatMap((info) => reads.get(info) ?? []));
    this.readAt = new Map(
      surveyed.map((pool) => [
        pool.info.id,
        hadTurn(pool) ? now : (this.readAt.get(pool.info.id) ?? now - 1),
      ]),
    );
    const pools = await observeTasks(batch, surveyed, state, now);
    return { pools, jobs, cached: new Set(reusable.keys()) };
  }

  async nodes(batch: BatchPort, info: PoolInfo, now: number): Promise<Reading<readonly NodeInfo[]>> {
    if (info.allocation === 'steady' && total(info.current) === 0) return known([]);
    const nodes = await attempt(() => batch.listNodes(info.id));
    if (nodes.known) this.cache.remember(info, nodes.value, now);
    else this.cache.forget(info.id);
    return nodes;
  }

  /** Something was done to the pool, so its nodes are no longer as they were read. */
  touched(poolId: string): void {
    this.cache.forget(poolId);
  }

  private async retained(
    batch: BatchPort,
    state: PoolState,
    nodes: Reading<readonly NodeInfo[]>,
    now: number,
  ): Promise<PoolSnapshot['retainedUntil']> {
    const mayShrink =
      nodes.known &&
      state.status !== undefined &&
      (total(state.status.wanted) < nodes.value.length || state.holds.length > 0);
    if (state.formula?.deallocation !== 'retaineddata' || !mayShrink || nodes.value.every(isBusy)) {
      this.retention.delete(state.id);
      return undefined;
    }
    const tasksRun = nodes.value.reduce((sum, node) => sum + node.totalTasksRun, 0);
    const last = this.retention.get(state.id);
    if (last?.tasksRun === tasksRun && now - last.readAt < MINUTE) return known(last.until);
    const until = await attempt(() => observeRetention(batch, state.id, nodes.value));
    if (until.known) this.retention.set(state.id, { tasksRun, readAt: now, until: until.value });
    return until;
  }
}
