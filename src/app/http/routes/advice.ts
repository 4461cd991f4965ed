import { z } from 'zod';
import { duration } from '../../../config/fields.js';
import { MINUTE, SECOND } from '../../../core/clock.js';
import { digestOf } from '../../../core/digest.js';
import { messageOf } from '../../../core/errors.js';
import type { AdviceRequest, Answer } from '../../../reports/advice/advisor.js';
import { adviseOnPast, type Pricing } from '../../../reports/advice/past.js';
import { EXTRAS, relativeTo, type Wishes } from '../../../reports/advice/question.js';
import { LONGEST_PERIOD } from '../../../reports/history/period.js';
import { adviceReplySchema, fleetAdviceSchema } from '../../../reports/schemas/advice.js';
import { onlyAccount } from '../../../reports/schemas/common.js';
import { type PoolRecord, poolsOf, readFleet } from '../../../reports/status/fleet.js';
import { priceTermsOf } from '../../../reports/status/price-terms.js';
import { listPriceOf, ownPriceOf } from '../../../scaling/facts/node-prices.js';
import type { Keeper } from '../../keeper/keeper.js';
import { moment } from '../routing/moment.js';
import { pastOf, type Since, startOf } from '../routing/pool-past.js';
import { poolOf, poolParams, poolQuery } from '../routing/pool-route.js';
import { jsonReply, type Route, route } from '../routing/route.js';

/** Azure's front end gives up on a request after 230 s. */
const LONGEST_WAIT = 3 * MINUTE;

const PERIOD_FIELDS = {
  since: moment.prefault('7d').describe('ISO 8601, or how long ago.'),
  within: duration({ min: SECOND, max: LONGEST_WAIT })
    .prefault('3m')
    .describe('How long to spend on replays.'),
};

const extras = z
  .string()
  .transform((text) => [...new Set(text.split(','))].sort())
  .pipe(z.array(z.enum(EXTRAS)))
  .optional()
  .describe(`More alternatives, with commas between: ${EXTRAS.join(', ')}.`);

async function pricingOf(keeper: Keeper, { owner, config, state: { status } }: PoolRecord): Promise<Pricing> {
  const { account, state, now } = owner;
  const list = state.prices && (await keeper.prices.read(state.prices.region, account.currency, now));
  const listed: Pricing['priceOf'] = (vmSize) => listPriceOf({ ...status, vmSize }, account, list?.sizes);
  const own = ownPriceOf(config, account.currency);
  return {
    priceOf: own && status ? relativeTo(own, status.vmSize, listed) : listed,
    prices: priceTermsOf([owner]),
  };
}

interface Asking extends Pick<AdviceRequest, 'outOfTime' | 'freshForMs'> {
  since: Since;
  wishes: Wishes;
}

function requestFor(
  { owner: { now }, config, state }: PoolRecord,
  { since, wishes, ...limits }: Asking,
): AdviceRequest {
  const { vmSize, slotsPerNode, price } = state.status ?? {};
  const { name, scale, lacksMax, definition } = config;
  // A period is asked for again either by its start or by its length.
  const period = since(now) === since(now + 1) ? `since ${since(now)}` : `last ${now - since(now)}`;
  return {
    ...limits,
    now,
    key: JSON.stringify([config.account, state.id, period, wishes.extras, wishes.all ?? false]),
    fingerprint: digestOf([
      name,
      scale,
      lacksMax,
      !definition,
      vmSize,
      slotsPerNode,
      price,
      state.history?.fill,
    ]),
  };
}

function answerFor(keeper: Keeper, pool: PoolRecord, asking: Asking): Promise<Answer> {
  const until = pool.owner.now;
  const from = startOf(asking.since, until, LONGEST_PERIOD);
  return keeper.advisor.answer(requestFor(pool, asking), async (player) =>
    adviseOnPast(
      await pastOf(keeper, pool),
      { from, until },
      await pricingOf(keeper, pool),
      asking.wishes,
      player,
    ),
  );
}

export const ADVICE_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/pools/{pool}/advice',
    role: 'reader',
    summary: "What the pool's past work would have cost on other nodes, and the change to make.",
    params: poolParams,
    query: poolQuery.extend({
      ...PERIOD_FIELDS,
      try: extras,
      all: z.stringbool().optional().describe('Keep the options that wait too long or save too little.'),
    }),
    reply: adviceReplySchema,
    statuses: { 202: '`within` ran out. Ask again.' },
    async handle(call) {
      const { since, within, all } = call.query;
      const pool = await poolOf(call);
      const wishes = { extras: call.query.try ?? [], all };
      const asking = { since, wishes, outOfTime: AbortSignal.timeout(within), freshForMs: 0 };
      const { advice, error, progress } = await answerFor(call.keeper, pool, asking);
      if (progress !== undefined) return jsonReply({ progress }, 202);
      if (!advice) throw error;
      return advice;
    },
  }),
  route({
    method: 'get',
    path: '/advice',
    role: 'reader',
    summary: "Every pool's advice, as far as it has been worked out.",
    query: z.strictObject({ account: onlyAccount, ...PERIOD_FIELDS }),
    reply: fleetAdviceSchema,
    async handle({ keeper, query: { account, since, within } }) {
      const fleet = (await readFleet(keeper, account)).flatMap(poolsOf);
      const records = fleet.filter(({ owner, state }) => state.status ?? owner.unreadable);
      // Polling any fleet then reads a history a second at most.
      const freshForMs = Math.max(MINUTE, records.length * SECOND);
      const asking = { since, wishes: { extras: [] }, outOfTime: AbortSignal.timeout(within), freshForMs };
      const answered = new Set(records.filter((pool) => keeper.advisor.hasAnswer(requestFor(pool, asking))));
      const pools = [];
      for (const pool of [...records.filter((each) => !answered.has(each)), ...answered]) {
        const { advice, error, progress } = await answerFor(keeper, pool, asking);
        pools.push({
          id: pool.state.id,
          account: pool.config.account,
          advice: advice && {
            ...advice,
            options: advice.options.map(({ change, cautions, ...option }) => option),
          },
          failure: error === undefined ? undefined : messageOf(error),
          progress,
        });
      }
      return { pools };
    },
  }),
];
