// Asks the instance's advisor about one pool.
import { configOfPool } from '../../../config/config.js';
import { digestOf } from '../../../core/digest.js';
import type { AdviceRequest, Answer } from '../../../reports/advice/advisor.js';
import { adviseOnPast, type Pricing } from '../../../reports/advice/past.js';
import { relativeTo, type Wishes } from '../../../reports/advice/question.js';
import { LONGEST_PERIOD } from '../../../reports/history/period.js';
import type { PoolRecord } from '../../../reports/status/fleet.js';
import { priceTermsOf } from '../../../reports/status/price-terms.js';
import { listPriceOf, ownPriceOf } from '../../../scaling/facts/node-prices.js';
import type { Keeper } from '../../keeper/keeper.js';
import { pastOf, type Since, startOf } from './pool-past.js';

interface Asking extends Pick<AdviceRequest, 'outOfTime' | 'freshForMs'> {
  since: Since;
  wishes: Wishes;
}

export interface Inquiry {
  pool: PoolRecord;
  /** There is an answer already, though perhaps an old one. */
  isAnswered: boolean;
  answer(): Promise<Answer>;
}

async function pricingOf(
  keeper: Keeper,
  { owner, config, state: { status } }: PoolRecord,
): Promise<Pricing & { hasList: boolean }> {
  const { account, state, now } = owner;
  const list = state.prices && (await keeper.prices.read(state.prices.region, account.currency, now)).sizes;
  const listed: Pricing['priceOf'] = (vmSize) => listPriceOf({ ...status, vmSize }, account, list);
  const own = ownPriceOf(config, account.currency);
  return {
    priceOf: own && status ? relativeTo(own, status.vmSize, listed) : listed,
    prices: priceTermsOf([
      { ...owner, account: { ...account, pools: new Map([[config.id, config]]), globs: [] } },
    ]),
    hasList: list !== undefined,
  };
}

export async function inquire(
  keeper: Keeper,
  pool: PoolRecord,
  { since, wishes, ...limits }: Asking,
): Promise<Inquiry> {
  const {
    owner: { now },
    config,
    state,
  } = pool;
  const from = startOf(since, now, LONGEST_PERIOD);
  const { hasList, ...pricing } = await pricingOf(keeper, pool);
  const { vmSize, slotsPerNode, image, maker } = state.status ?? {};
  const { name, scale, lacksMax, definition, price } = config;
  const { currency, discount } = pool.owner.account;
  const hasMax = !configOfPool(pool.owner.account, state.id)?.lacksMax;
  // A period is asked for again either by its start or by its length.
  const period = since(now) === since(now + 1) ? `since ${since(now)}` : `last ${now - since(now)}`;
  const request = {
    ...limits,
    now,
    key: JSON.stringify([config.account, state.id, period, wishes.extras, wishes.all ?? false]),
    fingerprint: digestOf([
      [name, scale, lacksMax, hasMax, !definition?.deploymentConfiguration],
      [vmSize, slotsPerNode, image, maker, state.history?.fill, state.history?.watching],
      [price, currency, discount, hasList],
    ]),
  };
  return {
    pool,
    isAnswered: keeper.advisor.hasAnswer(request),
    answer: () =>
      keeper.advisor.answer(request, async (player) =>
        adviseOnPast(
          await pastOf(keeper, pool),
          { from, until: now },
          { ...pricing, hasMax },
          wishes,
          player,
        ),
      ),
  };
}
