// Whether an account's quota is enough for what the config asks of it. Pure.
import { type AccountConfig, entriesOf, isGlob, type PoolConfig } from '../../config/config.js';
import type { NodeCounts, PoolInfo } from '../../core/batch.js';
import { NO_NODES } from '../../core/node-counts.js';
import type { AccountInfo, VmSize } from '../../core/ports/accounts.js';
import { listSome } from '../../core/text.js';
import { spotShareOf } from '../../pools/ownership/entries.js';
import { jobQuotaOf, jobQuotaWarning } from '../../pools/pass/job-quota.js';
import { raisedTo } from '../../scaling/facts/bounds.js';
import { costOfNodes, type Limit, quotaLimits } from '../../scaling/quota/limits.js';
import type { Check } from './examination.js';
import { raiseQuota } from './fixes.js';

export interface SizedEntry {
  config: PoolConfig;
  info: PoolInfo;
  node: VmSize;
}

function atMax({ config }: SizedEntry): NodeCounts {
  return raisedTo(NO_NODES, config.scale.max, spotShareOf(config));
}

function checkLimit(
  limit: Limit,
  account: AccountConfig,
  { location }: AccountInfo,
  pools: readonly SizedEntry[],
): Check[] {
  const needs = pools
    .map((pool) => ({ pool, cores: costOfNodes(limit, pool.node, atMax(pool)) }))
    .filter(({ cores }) => cores > 0)
    .sort((a, b) => b.cores - a.cores);
  const [largest] = needs;
  if (!largest) return [];
  const cores = needs.reduce((sum, need) => sum + need.cores, 0);
  const about = { kind: 'quota', subject: account.name } as const;
  if (cores <= limit.amount)
    return [{ ...about, status: 'ok', message: `${limit.name} covers the ${cores} needed` }];

  const short = needs.filter((need) => need.cores > limit.amount);
  const ids = listSome((short.length > 0 ? short : needs).map(({ pool }) => pool.info.id));
  const kind =
    limit.key === 'spot'
      ? ({ Type: 'LowPriority' } as const)
      : ({ Type: 'Dedicated', VMFamily: largest.pool.node.family } as const);
  const fix = raiseQuota(account, location, { NewLimit: cores, ...kind });
  if (short.length === 0) {
    const message = `${limit.name} is short of the ${cores} that ${ids} need to be at max together, so they share it by priority`;
    return [{ ...about, status: 'warning', message, fix }];
  }
  const message = `${limit.name} is too small for ${ids} to reach max, which takes ${largest.cores} cores. Lower scale.max, or ask for more.`;
  // Nothing is bought for a pool that is only observed.
  const status = short.some(({ pool }) => pool.config.mode === 'enforce') ? 'failed' : 'warning';
  return [{ ...about, status, message, fix }];
}

export function checkQuota(account: AccountConfig, info: AccountInfo, pools: readonly SizedEntry[]): Check[] {
  const { quota } = info;
  if (!quota) {
    const message = "not checked: in user-subscription mode, the subscription's Compute quota applies";
    return [{ status: 'warning', kind: 'quota', subject: account.name, message }];
  }
  return quotaLimits(quota, pools).flatMap((limit) => checkLimit(limit, account, info, pools));
}

function noRoom(
  account: AccountConfig,
  location: string,
  { Type, quota, used, more }: { Type: 'Pools' | 'Jobs'; quota: number; used: number; more: number },
): Check | undefined {
  if (more === 0 || used + more <= quota) return undefined;
  return {
    status: 'failed',
    kind: 'quota',
    subject: account.name,
    message: `${used} of its ${quota} ${Type.toLowerCase()} are in use, which leaves no room for ${more} more`,
    fix: raiseQuota(account, location, { Type, NewLimit: Math.max(2 * quota, used + more) }),
  };
}

function jobsInUse(account: AccountConfig, { location, jobQuota }: AccountInfo, used: number): Check {
  const about = { kind: 'quota', subject: account.name } as const;
  const quota = jobQuotaOf(jobQuota, used);
  if (!quota.nearlyFull)
    return { ...about, status: 'ok', message: `${used} of its ${jobQuota} active jobs are in use` };
  const fix = raiseQuota(account, location, { Type: 'Jobs', NewLimit: Math.max(2 * jobQuota, used + 1) });
  return { ...about, status: 'warning', message: jobQuotaWarning(quota), fix };
}

/**
 * Room for the pools that definitions are to create, and for a submitter's next job.
 *
 * @param openJobs absent where they could not be listed
 */
export function checkRoom(
  account: AccountConfig,
  info: AccountInfo,
  pools: readonly PoolInfo[],
  openJobs: number | undefined,
): Check[] {
  const { location, poolQuota, jobQuota } = info;
  const present = new Set(pools.map(({ id }) => id.toLowerCase()));
  const enforced = entriesOf(account).filter(({ mode }) => mode === 'enforce');
  const toCreate = enforced.filter(
    ({ id, definition }) => definition?.vmSize && !isGlob(id) && !present.has(id.toLowerCase()),
  );
  const takesJobs = enforced.some(({ accept }) => accept.includes('submit'));
  return [
    noRoom(account, location, { Type: 'Pools', quota: poolQuota, used: pools.length, more: toCreate.length }),
    openJobs === undefined
      ? undefined
      : (noRoom(account, location, {
          Type: 'Jobs',
          quota: jobQuota,
          used: openJobs,
          more: Number(takesJobs),
        }) ?? jobsInUse(account, info, openJobs)),
  ].filter((check) => check !== undefined);
}
