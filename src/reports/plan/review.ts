// What putting a config in force would do to the pools of a running app.
import pLimit from 'p-limit';
import { type AccountConfig, type Config, entriesOf, type PoolConfig } from '../../config/config.js';
import { DAY, isoTime, SECOND } from '../../core/clock.js';
import { messageOf } from '../../core/errors.js';
import { sameName } from '../../core/text.js';
import { familyOfOther } from '../../pools/lineage/names.js';
import { type AccountState, poolStateOf } from '../../pools/state/state.js';
import type { PoolPast } from '../history/period.js';
import type { HistoryStore } from '../history/store.js';
import type { PoolReview } from '../schemas/review.js';
import { type ComparedPool, comparePool } from './pool-review.js';
import { type RehearsalTools, rehearsalOf } from './rehearsal.js';
import { type Replayed, replayUnderBoth } from './replay.js';

const ACCOUNTS_AT_ONCE = 4;

/** In real time. A replay that begins by then ends within 80 s, and Azure's front end waits for 230 s. */
const LAST_REPLAY_BEGINS = 100 * SECOND;

export interface ReviewTools extends RehearsalTools {
  history: HistoryStore;
  stateOf(account: AccountConfig): Promise<AccountState>;
}

interface Findings<Pool> {
  pools: Pool[];
  warnings: string[];
  errors: string[];
}

interface AccountPair {
  inForce: AccountConfig;
  planned: AccountConfig;
}

type PoolWithPast = ComparedPool & { account: AccountConfig; state: AccountState };

/** An account that only one config has stands in the other without pools. */
function pairsOf(inForce: Config | undefined, planned: Config): AccountPair[] {
  const [old, fresh] = [[...(inForce?.accounts.values() ?? [])], [...planned.accounts.values()]];
  const twinIn = (others: AccountConfig[], { id }: AccountConfig): AccountConfig | undefined =>
    others.find((other) => sameName(other.id, id));
  const bare = (account: AccountConfig): AccountConfig => ({
    ...account,
    currency: planned.currency,
    pools: new Map(),
    globs: [],
  });
  return [
    ...fresh.map((account) => ({ inForce: twinIn(old, account) ?? bare(account), planned: account })),
    ...old.filter((one) => !twinIn(fresh, one)).map((one) => ({ inForce: one, planned: bare(one) })),
  ];
}

async function reviewAccount(tools: ReviewTools, pair: AccountPair): Promise<Findings<PoolWithPast>> {
  if (entriesOf(pair.inForce).length + entriesOf(pair.planned).length === 0)
    return { pools: [], warnings: [], errors: [] };
  const state = await tools.stateOf(pair.inForce);
  const rehearse = await rehearsalOf(tools, pair.planned.id, state);
  // The file goes first, since a large account's request budget may not cover both.
  const planned = await rehearse(pair.planned);
  const inForce = await rehearse(pair.inForce);
  const pools = [...new Map([...inForce.pools, ...planned.pools]).values()]
    .map(({ snapshot }) => snapshot.info)
    .filter(({ id }) => !familyOfOther(state.lineages, id))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map((info) => ({ ...comparePool(info, inForce, planned), account: pair.inForce, state }));
  const warnings = [...pair.planned.pools]
    .filter(([key, { definition }]) => !definition && !planned.pools.has(key))
    .map(([, { id }]) => `Account ${pair.planned.name} has no pool ${id}, and the file does not define it.`);
  return { pools, warnings, errors: [] };
}

/** Every pool gets its last day first, so that one long week does not leave the others without a replay. */
async function withReplays(
  { history, services }: ReviewTools,
  pools: readonly PoolWithPast[],
  outOfTime: AbortSignal,
): Promise<PoolReview[]> {
  const until = services.clock.now();
  const replayLast = (length: number, pool: PoolWithPast): Promise<Replayed> => {
    const state = poolStateOf(pool.state, pool.review.id);
    const readPast = async (config: PoolConfig): Promise<PoolPast> => ({
      config,
      state,
      history: await history.read(pool.account, state, until),
    });
    return replayUnderBoth(pool, readPast, { from: until - length, until }, outOfTime);
  };
  const days = await pLimit(1).map(pools, async (pool) => ({ pool, day: await replayLast(DAY, pool) }));
  return pLimit(1).map(days, async ({ pool, day }) => {
    const goesFurtherBack = day.replay?.from === isoTime(until - DAY);
    const week = goesFurtherBack ? await replayLast(7 * DAY, pool) : undefined;
    return { ...pool.review, ...(week?.replay ? week : day) };
  });
}

/** An account that cannot be read is an error, and hides no other. */
export async function reviewPools(
  tools: ReviewTools,
  inForce: Config | undefined,
  planned: Config,
  { replay }: { replay: boolean },
): Promise<Findings<PoolReview>> {
  const outOfTime = AbortSignal.timeout(LAST_REPLAY_BEGINS);
  const accounts = await pLimit(ACCOUNTS_AT_ONCE).map(pairsOf(inForce, planned), (pair) =>
    reviewAccount(tools, pair).catch((error: unknown) => ({
      pools: [],
      warnings: [],
      errors: [`The next pass over account ${pair.planned.name}: ${messageOf(error)}`],
    })),
  );
  const pools = accounts.flatMap((account): PoolWithPast[] => account.pools);
  return {
    pools: replay ? await withReplays(tools, pools, outOfTime) : pools.map(({ review }) => review),
    warnings: accounts.flatMap(({ warnings }): string[] => warnings),
    errors: accounts.flatMap(({ errors }) => errors),
  };
}
