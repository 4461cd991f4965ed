import { z } from 'zod';
import { HOUR } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { compileFormula, type Formula } from '../../../formula/index.js';
import { outlineOf } from '../../../reports/history/outline.js';
import { chartOf, LONGEST_PERIOD, nodesOf, Period } from '../../../reports/history/period.js';
import { replayFormula } from '../../../reports/history/replay.js';
import { gridOver, gridView, RETENTION } from '../../../reports/history/series.js';
import { traceText } from '../../../reports/history/workload.js';
import { wholeNumber } from '../../../reports/schemas/common.js';
import {
  fleetHistorySchema,
  historySchema,
  replaySchema,
  TRACE_HEADERS,
} from '../../../reports/schemas/history.js';
import { type PoolRecord, poolsOf, readFleet } from '../../../reports/status/fleet.js';
import { priceOfPool, priceTermsOf } from '../../../reports/status/price-terms.js';
import type { Keeper } from '../../keeper/keeper.js';
import { checkForPool } from '../routing/pool-formula.js';
import { pastOf, type Since, since, startOf } from '../routing/pool-past.js';
import { poolOf, poolParams, poolQuery } from '../routing/pool-route.js';
import { Refusal } from '../routing/problem.js';
import { type Route, route } from '../routing/route.js';

const OUTLINE_STEPS = 30;

const periodQuery = poolQuery.extend({ since });

async function periodOf(keeper: Keeper, pool: PoolRecord, asked: Since): Promise<Period> {
  const { now } = pool.owner;
  return new Period(await pastOf(keeper, pool), startOf(asked, now, LONGEST_PERIOD), now);
}

function checkedFormula(text: string, pool: PoolRecord): Formula {
  const { diagnostics } = checkForPool(pool, text);
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return compileFormula(text);
  const detail = `The formula is wrong at line ${error.line}, column ${error.column}: ${error.message}`;
  throw new Refusal(400, detail, { members: { diagnostics } });
}

export const HISTORY_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/history',
    role: 'reader',
    summary: "Every pool's last hour in outline, and its price.",
    reply: fleetHistorySchema,
    async handle({ keeper }) {
      const now = keeper.services.clock.now();
      const grid = gridOver(now - HOUR, now, OUTLINE_STEPS);
      const fleet = await readFleet(keeper);
      const records = fleet.flatMap(poolsOf);
      const pools = records.flatMap((pool) => {
        const {
          config,
          state: { id, samples, status },
        } = pool;
        if (!samples || !status) return [];
        const price = priceOfPool(pool) ?? null;
        return {
          id,
          account: config.account,
          price,
          ...outlineOf(samples, config, status.slotsPerNode, grid),
        };
      });
      return { ...gridView(grid), prices: priceTermsOf(fleet), pools };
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
      return { ...gridView(grid), ...chartOf(past, grid), ...nodesOf(past) };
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
      const { tasks, from, hasWidths, slotsPerNode, fill } = await periodOf(
        call.keeper,
        await poolOf(call),
        call.query.since,
      );
      return new Response(traceText(tasks, from, hasWidths && slotsPerNode > 1), {
        headers: {
          'content-type': 'text/csv; charset=utf-8',
          [TRACE_HEADERS.slotsPerNode]: String(slotsPerNode),
          [TRACE_HEADERS.fill]: fill,
        },
      });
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
];
