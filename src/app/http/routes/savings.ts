import pLimit from 'p-limit';
import { duration } from '../../../config/fields.js';
import { isoTime, MINUTE, SECOND } from '../../../core/clock.js';
import { messageOf } from '../../../core/errors.js';
import { attempt } from '../../../core/reading.js';
import { sameName } from '../../../core/text.js';
import { LONGEST_PERIOD } from '../../../reports/history/period.js';
import { NO_HISTORY } from '../../../reports/history/record.js';
import type { SavingsRequest } from '../../../reports/history/savings-cache.js';
import { savingsOf } from '../../../reports/history/savings.js';
import { type PoolSavings, type Savings, savingsSchema } from '../../../reports/schemas/history.js';
import { type AccountRecord, type PoolRecord, poolsOf, readFleet } from '../../../reports/status/fleet.js';
import { priceOfPool, priceTermsOf } from '../../../reports/status/price-terms.js';
import type { Keeper } from '../../keeper/keeper.js';
import { pastOf, since, startOf } from '../routing/pool-past.js';
import { poolOf, poolParams, poolQuery } from '../routing/pool-route.js';
import { type Route, route } from '../routing/route.js';

const READS_AT_ONCE = 8;

/** Azure's front end gives up on a request after 230 s. */
const LONGEST_WAIT = 3 * MINUTE;

/** Never fails, so that one broken pool does not hide the others. */
async function poolSavings(
  keeper: Keeper,
  pool: PoolRecord,
  request: SavingsRequest,
): Promise<PoolSavings | undefined> {
  const { config, state } = pool;
  const { from, until } = request;
  const price = priceOfPool(pool);
  try {
    return await keeper.savings.answer(config, state.id, request, async () =>
      savingsOf(await pastOf(keeper, pool), price, from, until),
    );
  } catch (error) {
    const blank = await savingsOf({ config, state, history: NO_HISTORY }, undefined, from, until);
    return {
      ...blank,
      paidNodeHours: null,
      whyNoEstimate: `It could not be worked out: ${messageOf(error)}`,
    };
  }
}

/** The pools that may have a history. Those whose state is unreadable count, so that no total silently lacks them. */
function poolsWithPast(fleet: readonly AccountRecord[]): PoolRecord[] {
  const pools = fleet.flatMap(poolsOf);
  return pools.filter(({ owner, state }) => state.status !== undefined || owner.unreadable !== undefined);
}

/** A pool's own figure begins where it last changed hands, so the sum comes from the ledger. */
async function paidSince(
  keeper: Keeper,
  from: number,
  account: string | undefined,
  pool: PoolRecord | undefined,
): Promise<Savings['paid']> {
  const report = await attempt(() => keeper.costs.report({ from, account: pool?.config.account ?? account }));
  if (!report.known) return null;
  const { rows, total } = report.value;
  const {
    nodeHours = 0,
    cost = 0,
    unpricedNodeHours = 0,
  } = (pool ? rows.find(({ key }) => sameName(key, pool.state.id)) : total) ?? {};
  return { nodeHours, cost, unpricedNodeHours };
}

export const SAVINGS_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/savings',
    role: 'reader',
    summary: 'Node-hours paid, against an estimate of the same work under the other policy.',
    query: poolQuery.extend({
      since,
      pool: poolParams.shape.pool.optional(),
      within: duration({ min: SECOND, max: LONGEST_WAIT })
        .prefault('3m')
        .describe('How long to spend on estimates.'),
    }),
    reply: savingsSchema,
    async handle(call) {
      const { keeper, query } = call;
      const outOfTime = AbortSignal.timeout(query.within);
      const until = keeper.services.clock.now();
      const from = startOf(query.since, until, LONGEST_PERIOD);
      const fleet = await readFleet(keeper, query.account);
      const prices = priceTermsOf(fleet);
      const chosen =
        query.pool === undefined
          ? poolsWithPast(fleet)
          : [await poolOf({ ...call, params: { pool: query.pool } })];
      const request = { from, until, outOfTime, pools: chosen.length };
      const answers = await pLimit(READS_AT_ONCE).map(chosen, (pool) => poolSavings(keeper, pool, request));
      const pools = answers.filter((answer) => answer !== undefined);
      const paid = await paidSince(
        keeper,
        from,
        query.account,
        query.pool === undefined ? undefined : chosen[0],
      );
      return { until: isoTime(until), prices, paid, pools, pending: answers.length - pools.length };
    },
  }),
];
