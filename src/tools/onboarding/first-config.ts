// The config that `init` writes: each pool as it is sized today, in observe mode. Pure.
// Unlike an import, it holds no start task or definition, which enforcing would put in our hands as well.
import { CONFIG_VERSION } from '../../config/schema.js';
import type { PoolInfo } from '../../core/batch.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { total } from '../../core/node-counts.js';
import type { Fields } from '../../core/plain-data.js';
import { isNextflowId, isTesPool, NEXTFLOW_POOLS, TES_POOLS } from '../../core/pool-makers.js';
import { checkFormula } from '../../formula/index.js';
import { inheritanceOf, originOf } from '../../pools/ownership/origin.js';
import { SmallMax } from '../import/convert/small-max.js';
import type { SurveyedAccount } from './survey.js';

type Remark = (text: string) => void;

/** Uses the config's own check, so that one pool's bad formula cannot make the whole file invalid. */
function whyUnusable(formula: string): string | undefined {
  const { diagnostics } = checkFormula(formula, { use: 'pool', bounded: true });
  return diagnostics.find(({ severity }) => severity === 'error')?.message;
}

function scaleOf(pool: PoolInfo, remark: Remark): Fields {
  // A pool that some installation has taken carries what its owner had chosen in its marks.
  const { saved, size = pool.target } = originOf(pool);
  const native = typeof saved === 'object' ? saved : undefined;
  const inherited = inheritanceOf({ saved: native, size }, pool.slotsPerNode);
  const max = inherited.max ?? new SmallMax(Math.max(total(pool.target), total(pool.current)));
  if (!native) {
    const share = inherited.spotShare;
    // An empty pool follows its tasks. Held at zero, it would never run one.
    return { max, ...(total(size) > 0 && { fixed: total(size) }), ...(share > 0 && { spot: { share } }) };
  }
  const problem = whyUnusable(native.formula);
  if (problem) {
    remark(`Pool ${pool.id} gets the default policy, because its formula cannot run here: ${problem}`);
    return { max };
  }
  const interval = parseDuration(native.interval);
  return { max, formula: native.formula, interval: interval && formatDuration(interval) };
}

function globOf(pool: PoolInfo): string | undefined {
  if (isNextflowId(pool.id)) return NEXTFLOW_POOLS;
  return isTesPool(pool) && pool.id.startsWith('TES-') ? TES_POOLS : undefined;
}

/** Nextflow's and TES's pools come and go under hashed ids, so each kind gets one glob, and no entry to override it. */
function entriesFor(pools: readonly PoolInfo[], remark: Remark): [id: string, entry: Fields][] {
  const under = (glob: string | undefined): PoolInfo[] => pools.filter((pool) => globOf(pool) === glob);
  const entries = under(undefined).map((pool): [string, Fields] => [
    pool.id,
    { scale: scaleOf(pool, remark) },
  ]);
  // With no max, each pool keeps its own cap. `autoAdopt` does nothing in observe mode.
  if (under(NEXTFLOW_POOLS).length > 0) entries.push([NEXTFLOW_POOLS, { autoAdopt: true }]);
  for (const pool of under(NEXTFLOW_POOLS)) {
    if (inheritanceOf(originOf(pool), pool.slotsPerNode).max === undefined)
      remark(
        `Pool ${pool.id} has no cap of its own, so give ${NEXTFLOW_POOLS} a scale.max before you adopt it.`,
      );
  }
  const tesSizes = under(TES_POOLS).map(({ current }) => total(current));
  if (tesSizes.length > 0) entries.push([TES_POOLS, { scale: { max: new SmallMax(Math.max(...tesSizes)) } }]);
  return entries;
}

/** Gives each name once, in any letter case; a repeat gets a number. */
function namer(): (preferred: string) => string {
  const taken = new Set<string>();
  return (preferred) => {
    let name = preferred;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${preferred}.${number}`;
    taken.add(name.toLowerCase());
    return name;
  };
}

export function firstConfig(
  surveyed: readonly SurveyedAccount[],
  remark: Remark,
  targets: readonly [string, Fields][] = [],
): Fields {
  const [accountKey, poolKey, targetKey] = [namer(), namer(), namer()];
  const accounts = surveyed.map((account) => ({ key: accountKey(account.name), account }));
  const pools = accounts.flatMap(({ key: accountName, account }) =>
    entriesFor(account.pools, remark).map(([id, entry]): [string, Fields] => {
      const key = poolKey(id);
      const place = {
        ...(key !== id && { id }),
        ...(accounts.length > 1 && { account: accountName }),
      };
      return [key, { ...place, mode: 'observe', ...entry }];
    }),
  );
  return {
    version: CONFIG_VERSION,
    accounts: Object.fromEntries(accounts.map(({ key, account }) => [key, { id: account.id }])),
    pools: Object.fromEntries(pools),
    ...(targets.length > 0 && {
      targets: Object.fromEntries(targets.map(([name, entry]) => [targetKey(name), entry])),
    }),
  };
}
