// Node-hours paid, against an estimate of what the other policy would have paid on the same work.
import type { PoolSavings } from '../api/schemas/history.js';
import { isoTime, MINUTE, SECOND } from '../core/clock.js';
import { formatDuration, parseDuration } from '../core/duration.js';
import { messageOf } from '../core/errors.js';
import { compileFormula } from '../formula/index.js';
import { baselineFormula } from '../scaling/baseline-formula.js';
import { Period, type Played, type PoolPast } from './period.js';
import { costOf, type Price } from './prices.js';
import { COLUMN, roundTo } from './series.js';
import { FormulaSizer, unrecordedMetrics, watchedSizer } from './sizers.js';

/** Batch runs a formula no more often. */
const NATIVE_INTERVAL = 5 * MINUTE;

/** In less, a node has hardly come and gone. */
const SHORTEST_PERIOD = 10 * MINUTE;

/** Batch holds a formula to no `max`. This only keeps one that runs away from exhausting our memory. */
const MOST_NODES = 5000;

type Comparison =
  { against: NonNullable<PoolSavings['estimate']>['of']; played: Played } | { whyNot: string };

function underFormerFormula(period: Period, former: { formula: string; interval: string }): Comparison {
  const formula = compileFormula(former.formula);
  const [unrecorded] = unrecordedMetrics(formula);
  if (unrecorded) return { whyNot: `Its former formula reads $${unrecorded}, which is not recorded.` };
  const interval = parseDuration(former.interval) ?? NATIVE_INTERVAL;
  const sizer = new FormulaSizer({
    ...period.bounds,
    min: 0,
    max: MOST_NODES,
    formula,
    interval,
    runBy: 'batch',
  });
  const played = period.play(sizer.size);
  return sizer.failures === sizer.runs
    ? { whyNot: `Its former formula failed on every run: ${sizer.lastFailure}` }
    : { against: 'formerFormula', played };
}

function underDefaultFormula(period: Period): Comparison {
  if (period.pool.config.policy.kind === 'fixed')
    return { whyNot: 'It has a fixed size, and no former formula to compare with.' };
  if (period.tasks.length === 0) return { whyNot: 'No task ran.' };
  const formula = compileFormula(baselineFormula({ ...period.bounds, start: 0 }));
  const sizer = new FormulaSizer({ ...period.bounds, formula, interval: NATIVE_INTERVAL, runBy: 'batch' });
  return { against: 'defaultFormula', played: period.play(sizer.size) };
}

function compare(period: Period): Comparison {
  const { config, state, history } = period.pool;
  if (period.until - period.from < SHORTEST_PERIOD)
    return { whyNot: `There is less than ${formatDuration(SHORTEST_PERIOD)} of history.` };
  if (state.history?.watching)
    return { against: 'poolkeeper', played: period.play(watchedSizer(history.rows, period.bounds)) };
  if (config.scale.queues.size > 0)
    return { whyNot: "It follows a queue, which Batch's formulas cannot see." };
  if (!state.adopted) return underDefaultFormula(period);
  try {
    return underFormerFormula(period, state.adopted);
  } catch (error) {
    return { whyNot: `Its former formula could not be played: ${messageOf(error)}` };
  }
}

/** Covers only the time in which poolkeeper has had its present role, sizing the pool or watching it. */
export function savingsOf(
  pool: PoolPast,
  price: Price | undefined,
  earliest: number,
  until: number,
): PoolSavings {
  const { config, state } = pool;
  const period = new Period(pool, Math.max(earliest, state.history?.since ?? until), until);
  const paidNodeHours = period.nodeHours(COLUMN.nodes);
  const cost = price && costOf(price, paidNodeHours, period.nodeHours(COLUMN.spot));
  const paid = {
    id: state.id,
    account: config.account,
    from: isoTime(period.from),
    paidNodeHours,
    paidCost: cost === undefined ? null : roundTo(cost, 2),
    meanWaitSeconds: Math.round(period.meanWait / SECOND),
  };
  const comparison = compare(period);
  if ('whyNot' in comparison) return { ...paid, estimate: null, whyNoEstimate: comparison.whyNot };

  const { against, played } = comparison;
  const saved = (played.nodeHours - paidNodeHours) * (against === 'poolkeeper' ? -1 : 1);
  // Both sides are priced at the mix of Spot and dedicated nodes that the pool really had.
  const rate = cost && paidNodeHours > 0 ? cost / paidNodeHours : price?.dedicated;
  return {
    ...paid,
    estimate: {
      of: against,
      nodeHours: played.nodeHours,
      meanWaitSeconds: Math.round(played.meanWait / SECOND),
      savedNodeHours: roundTo(saved, 3),
      savedCost: rate === undefined ? null : roundTo(saved * rate, 2),
    },
  };
}
