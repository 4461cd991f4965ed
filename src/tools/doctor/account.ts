// Checks a Batch account: that it answers, that the config's pools exist, and that its quota is enough.
import { type AccountConfig, configOfPool, type PoolConfig } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import { AzureError } from '../../core/errors.js';
import type { AccountInfo, VmSize } from '../../core/ports/accounts.js';
import { isTesPool, WHY_NOT_TES } from '../../core/pool-makers.js';
import { nearest, plural } from '../../core/text.js';
import { isFreeToTake } from '../../pools/ownership/cycle.js';
import { withInheritance } from '../../pools/ownership/entries.js';
import { readMarks } from '../../pools/ownership/marks.js';
import { inheritanceOf, originOf } from '../../pools/ownership/origin.js';
import { adviceOnMax } from '../../pools/ownership/standing.js';
import { accountRights } from '../onboarding/rights.js';
import type { SurveyPorts } from '../onboarding/survey.js';
import { checkDeliveries } from './delivery.js';
import { type Check, type Examination, failureCheck } from './examination.js';
import { createAccount, createPool } from './fixes.js';
import { checkQuota, checkRoom, type SizedEntry } from './quota.js';
import { checkApiVersions, checkSizes } from './retirements.js';
import { quote } from './shell.js';

function missingPool({ id, definition }: PoolConfig, pools: readonly PoolInfo[], batchUrl: string): Check {
  const meant = nearest(
    id,
    pools.map((pool) => pool.id),
  );
  const about = { kind: 'pool', subject: id } as const;
  if (definition?.vmSize && !meant)
    return { ...about, status: 'warning', message: 'does not exist yet. Its definition can create it.' };
  const advice = meant ? `Did you mean "${meant}"?` : 'Correct the id, or create the pool.';
  return { ...about, status: 'failed', message: `does not exist. ${advice}`, fix: createPool(batchUrl, id) };
}

/** The pool's entry, with the cap and kinds of node that the pool itself brings. */
function entryFor(account: AccountConfig, info: PoolInfo): PoolConfig | undefined {
  const entry = configOfPool(account, info.id);
  return entry && withInheritance(entry, inheritanceOf(originOf(info), info.slotsPerNode));
}

/** A pool that the config does not match is of interest only if some installation still has it. */
function checkPool(account: AccountConfig, info: PoolInfo): Check[] {
  const { id, autoScale } = info;
  const about = { kind: 'pool', subject: id } as const;
  const config = entryFor(account, info);
  if (info.unreadable !== undefined)
    return config ? [{ ...about, status: 'failed', message: `cannot be read: ${info.unreadable}` }] : [];
  const marks = readMarks(info.metadata);
  const mode = config?.mode;
  if (mode !== 'enforce' && !autoScale && marks.owner) {
    const message =
      'is taken by an installation of poolkeeper, and this config does not enforce it. If that one is gone, nothing sizes it.';
    const fix = `poolkeeper release ${quote(id)} --account ${quote(account.id)}`;
    return [{ ...about, status: 'warning', message, fix }];
  }
  if (mode === 'enforce' && isTesPool(info))
    return [{ ...about, status: 'warning', message: `is only observed, because ${WHY_NOT_TES}` }];
  if (config?.lacksMax && mode === 'enforce')
    return [{ ...about, status: 'failed', message: `has no max. ${adviceOnMax(config)}` }];
  const needsAdopting = marks.owner ? autoScale !== undefined && !marks.lent : !isFreeToTake(info, marks);
  if (mode === 'enforce' && needsAdopting && !config?.autoAdopt) {
    const message = `has ${autoScale ? "Batch's own autoscaler on" : 'nodes of a fixed size'}, and is left alone until it is adopted`;
    return [{ ...about, status: 'warning', message, fix: `poolkeeper adopt ${quote(id)}` }];
  }
  return account.pools.has(id.toLowerCase())
    ? [{ ...about, status: 'ok', message: `exists, in ${mode} mode` }]
    : [];
}

function checkPools(account: AccountConfig, pools: readonly PoolInfo[], batchUrl: string): Check[] {
  const present = new Set(pools.map(({ id }) => id.toLowerCase()));
  const absent = [...account.pools].flatMap(([id, entry]) => (present.has(id) ? [] : entry));
  const unnamed = pools.filter(({ id }) => !account.pools.has(id.toLowerCase()));
  const globs = account.globs.map((entry): Check => {
    const count = unnamed.filter(({ id }) => configOfPool(account, id) === entry).length;
    return { status: 'ok', kind: 'pool', subject: entry.id, message: `matches ${plural(count, 'pool')} now` };
  });
  return [
    ...absent.map((entry) => missingPool(entry, unnamed, batchUrl)),
    ...pools.flatMap((pool) => checkPool(account, pool)),
    ...globs,
  ];
}

function checkCores(
  account: AccountConfig,
  accountInfo: AccountInfo,
  pools: readonly PoolInfo[],
  sizes: readonly VmSize[],
): Check[] {
  const byName = new Map(sizes.map((size) => [size.name, size]));
  const [sized, unsized]: [SizedEntry[], Check[]] = [[], []];
  for (const info of pools) {
    const [config, node] = [entryFor(account, info), byName.get(info.vmSize)];
    if (config && node) sized.push({ config, info, node });
    else if (config) {
      const message = `not checked for ${info.id}: Azure lists no size ${info.vmSize} in ${accountInfo.location}`;
      unsized.push({ status: 'warning', kind: 'quota', subject: account.name, message });
    }
  }
  return [...checkQuota(account, accountInfo, sized), ...unsized];
}

export async function checkAccount(
  exam: Examination,
  { accounts, batchAt }: Pick<SurveyPorts, 'accounts' | 'batchAt'>,
  account: AccountConfig,
  now: number,
): Promise<Check[]> {
  const about = { kind: 'account', subject: account.name } as const;
  const info = await exam.try(accountRights.read(account), () => accounts.getAccount(account.id));
  if (info instanceof AzureError) return [failureCheck(about, info, createAccount(account))];

  const batch = batchAt(info.batchUrl);
  const [pools, jobs, sizes] = await Promise.all([
    exam.try(accountRights.readPools(account), () => batch.listPools()),
    exam.try(accountRights.readJobs(account), () => batch.listJobs('open')),
    exam.try(accountRights.readVmSizes(account), () => accounts.listVmSizes(account.id, info.location)),
  ]);
  if (pools instanceof AzureError) return [failureCheck(about, pools)];
  const readable = pools.filter(({ unreadable }) => unreadable === undefined);
  const answers: Check = { ...about, status: 'ok', message: `answers at ${info.batchUrl}` };
  return [
    jobs instanceof AzureError ? failureCheck(about, jobs) : answers,
    ...checkPools(account, pools, info.batchUrl),
    ...(await checkDeliveries(exam, batch, account, pools)),
    ...(await checkApiVersions(batch, account, readable, now)),
    ...(sizes instanceof AzureError
      ? [failureCheck({ ...about, kind: 'quota' }, sizes)]
      : [...checkCores(account, info, readable, sizes), ...checkSizes(account, pools, sizes, now)]),
    ...checkRoom(account, info, pools, jobs instanceof AzureError ? undefined : jobs.length),
  ];
}
