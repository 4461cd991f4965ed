import pLimit from 'p-limit';
import { z } from 'zod';
import type { Keeper } from '../../app/keeper.js';
import { duration } from '../../config/fields.js';
import { HOUR, isoTime, MINUTE, SECOND } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { InputError, messageOf } from '../../core/errors.js';
import { checkFormula, compileFormula, type Formula } from '../../formula/index.js';
import { glanceAt } from '../../history/glance.js';
import { chartOf, LONGEST_PERIOD, Period, type PoolPast } from '../../history/period.js';
import { type PriceBasis, priceBasisOf, priceOf } from '../../history/prices.js';
import { NO_HISTORY } from '../../history/record.js';
import { replayFormula } from '../../history/replay.js';
import { savingsOf } from '../../history/savings.js';
import { type Grid, gridOver, RETENTION } from '../../history/series.js';
import { traceText } from '../../history/workload.js';
import { type PoolRecord, poolsOf, readFleet } from '../../monitoring/fleet.js';
import { moment } from '../moment.js';
import { poolOf, poolParams, poolQuery } from '../pool-route.js';
import { Refusal } from '../problem.js';
import { type Route, route } from '../route.js';
import { wholeNumber } from '../schemas/common.js';
import {
  glancesSchema,
  historySchema,
  type PoolSavings,
  replaySchema,
  savingsSchema,
} from '../schemas/history.js';

const GLANCE_STEPS = 30;
const READS_AT_ONCE = 8;

/** Azure's front end gives up on a request after 230 s. */
const LONGEST_WAIT = 3 * MINUTE;

type Moment = z.output<typeof moment>;

const since = moment.prefault('24h').describe('ISO 8601, or how long ago, such as `6h`.');
const periodQuery = poolQuery.extend({ since });

/** No further back than what is kept. */
function startOf(asked: Moment, now: number, kept: number): number {
  if (asked(now) > now)
    throw new InputError('`since` is in the future. Give a past time, or a length such as 6h.');
  return Math.max(asked(now), now - kept);
}

function gridView({ from, until, step }: Grid): { from: string; until: string; stepSeconds: number } {
  return { from: isoTime(from), until: isoTime(until), stepSeconds: step / SECOND };
}

async function pastOf(keeper: Keeper, { owner, config, state }: PoolRecord): Promise<PoolPast> {
  if (owner.unreadable !== undefined)
    throw new Refusal(503, `The account's state cannot be read: ${owner.unreadable}`);
  return { config, state, history: await keeper.history.read(owner.account, state, owner.now) };
}

async function periodOf(keeper: Keeper, pool: PoolRecord, asked: Moment): Promise<Period> {
  const { now } = pool.owner;
  return new Period(await pastOf(keeper, pool), startOf(asked, now, LONGEST_PERIOD), now);
}

function checkedFormula(text: string, { config }: PoolRecord): Formula {
  const { diagnostics } = checkFormula(text, {
    use: 'pool',
    queues: [...config.scale.queues.keys()],
    bounded: true,
  });
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return compileFormula(text);
  const detail = `The formula is wrong at line ${error.line}, column ${error.column}: ${error.message}`;
  throw new Refusal(400, detail, { members: { diagnostics } });
}

/** Never fails, so that one pool hides no other. */
async function poolSavings(
  keeper: Keeper,
  pool: PoolRecord,
  basis: PriceBasis,
  { from, until, outOfTime }: { from: number; until: number; outOfTime: AbortSignal },
): Promise<PoolSavings | undefined> {
  const { config, state } = pool;
  const price = priceOf(config, state.status?.vmSize ?? '', basis);
  try {
    return await keeper.savings.answer({ config, poolId: state.id, from, until }, outOfTime, async () =>
      savingsOf(await pastOf(keeper, pool), price, from, until),
    );
  } catch (error) {
    const blank = savingsOf({ config, state, history: NO_HISTORY }, undefined, from, until);
    return {
      ...blank,
      paidNodeHours: null,
      whyNoEstimate: `It could not be worked out: ${messageOf(error)}`,
    };
  }
}

async function seenPools(keeper: Keeper): Promise<PoolRecord[]> {
  return (await readFleet(keeper)).flatMap(poolsOf).filter(({ state }) => state.status);
}

export const HISTORY_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/history',
    role: 'reader',
    summary: "Every pool's last hour in outline, and its price.",
    reply: glancesSchema,
    async handle({ keeper }) {
      const now = keeper.services.clock.now();
      const grid = gridOver(now - HOUR, now, GLANCE_STEPS);
      const priceBasis = priceBasisOf(await keeper.config());
      const pools = (await seenPools(keeper)).flatMap(({ config, state: { id, samples, status } }) => {
        if (!samples || !status) return [];
        const price = priceOf(config, status.vmSize, priceBasis) ?? null;
        return {
          id,
          account: config.account,
          price,
          ...glanceAt(samples, config, status.slotsPerNode, grid),
        };
      });
      return { ...gridView(grid), priceBasis, pools };
    },
  }),
  route({
    method: 'get',
    path: '/pools/{pool}/history',
    role: 'reader',
    summary: `A pool's demand and nodes over up to ${formatDuration(RETENTION)}.`,
    params: poolParams,
    query: periodQuery.extend({
      steps: wholeNumber(1, 2000).default(360).describe('About this many at most.'),
    }),
    reply: historySchema,
    async handle(call) {
      const pool = await poolOf(call);
      const past = await pastOf(call.keeper, pool);
      const { now } = pool.owner;
      const from = Math.max(startOf(call.query.since, now, RETENTION), past.history.rows[0]?.[0] ?? now);
      const grid = gridOver(from, now, call.query.steps);
      return { ...gridView(grid), ...chartOf(past, grid) };
    },
  }),
  route({
    method: 'get',
    path: '/pools/{pool}/trace',
    role: 'reader',
    summary: "A pool's past work, as a trace for `simulate`.",
    params: poolParams,
    query: periodQuery,
    gives: ['text/csv'],
    async handle(call) {
      const { tasks, from } = await periodOf(call.keeper, await poolOf(call), call.query.since);
      return new Response(traceText(tasks, from), { headers: { 'content-type': 'text/csv; charset=utf-8' } });
    },
  }),
  route({
    method: 'post',
    path: '/pools/{pool}/replay',
    role: 'reader',
    summary: "Estimate how a formula would have done on the pool's past work. Changes nothing.",
    params: poolParams,
    query: poolQuery,
    body: z.strictObject({ formula: z.string(), since }),
    reply: replaySchema,
    async handle(call) {
      const pool = await poolOf(call);
      const formula = checkedFormula(call.body.formula, pool);
      return replayFormula(await periodOf(call.keeper, pool, call.body.since), formula);
    },
  }),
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
      const until = keeper.services.clock.now();
      const period = {
        from: startOf(query.since, until, LONGEST_PERIOD),
        until,
        outOfTime: AbortSignal.timeout(query.within),
      };
      const priceBasis = priceBasisOf(await keeper.config());
      const chosen =
        query.pool === undefined
          ? (await seenPools(keeper)).filter(
              ({ config }) => config.account === (query.account ?? config.account),
            )
          : [await poolOf({ ...call, params: { pool: query.pool } })];
      const answers = await pLimit(READS_AT_ONCE).map(chosen, (pool) =>
        poolSavings(keeper, pool, priceBasis, period),
      );
      const pools = answers.filter((answer) => answer !== undefined);
      return { until: isoTime(until), priceBasis, pools, pending: answers.length - pools.length };
    },
  }),
];
