// Node-hours paid, against an estimate of what the other policy would have paid on the same work.
import { watchesAny } from '../../config/watched.js';
import { isoTime, SECOND } from '../../core/clock.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { messageOf } from '../../core/errors.js';
import type { Price } from '../../core/money.js';
import { compileFormula, type Formula } from '../../formula/index.js';
import { MEASURED_METRICS } from '../../model/batch/index.js';
import { DEFAULT_TIMINGS } from '../../model/batch/options.js';
import { NATIVE_INTERVAL, nativePolicy } from '../../model/replay/native-policy.js';
import { poolkeeperPolicy } from '../../model/replay/poolkeeper-policy.js';
import { meanSlotsOf } from '../../model/replay/trace-task.js';
import { spotShareOf, withInheritance } from '../../pools/ownership/entries.js';
import { baselineFormula } from '../../scaling/baseline-formula.js';
import { costOf } from '../../scaling/facts/node-prices.js';
import type { PoolSavings } from '../schemas/history.js';
import { NO_WIDTHS, Period, type Played, type PoolPast, SHORTEST_PERIOD } from './period.js';
import { forReplay } from './replay.js';
import { COLUMN, roundTo } from './series.js';
import { asTrace } from './workload.js';

/** Batch holds a formula to no `max`. This only keeps one that runs away from exhausting our memory. */
const MOST_NODES = 5000;

type Comparison =
  { against: NonNullable<PoolSavings['estimate']>['of']; played: Played } | { whyNot: string };

export function unrecordedMetric({ metrics }: Formula): string | undefined {
  const measured = new Set<string>(MEASURED_METRICS);
  return [...metrics].find((metric) => !measured.has(metric));
}

/** The app's own pass, on a pool that it only watched. Only tasks are replayed, so other demand rules it out. */
async function underPoolkeeper(period: Period): Promise<Comparison> {
  const { state } = period.pool;
  const config = withInheritance(period.pool.config, state.inherited);
  const { booked, bookedUntil = -Infinity } = state.history ?? {};
  if (config.lacksMax) return { whyNot: 'It has no `scale.max`, so poolkeeper would not size it.' };
  if (watchesAny(config.scale))
    return { whyNot: 'It follows a queue or a signal, which a replay of its tasks cannot show.' };
  if (booked || bookedUntil > period.from) {
    const when = booked ? 'now' : `until ${isoTime(bookedUntil)}`;
    return { whyNot: `A replay of its tasks cannot show the reservation or pin in force ${when}.` };
  }
  const unrecorded = config.policy.kind === 'formula' && unrecordedMetric(config.policy.formula);
  if (unrecorded) return { whyNot: `Its formula reads $${unrecorded}, which is not recorded.` };
  const played = await period.play(poolkeeperPolicy('poolkeeper', forReplay(config)), spotShareOf(config));
  const runs = played.formulaRuns;
  return runs && runs.failed === runs.all
    ? { whyNot: `Its formula failed on every run: ${runs.lastFailure}` }
    : { against: 'poolkeeper', played };
}

async function underFormerFormula(
  period: Period,
  { formula, interval }: { formula: string; interval: string },
): Promise<Comparison> {
  const unrecorded = unrecordedMetric(compileFormula(formula));
  if (unrecorded) return { whyNot: `Its former formula reads $${unrecorded}, which is not recorded.` };
  const intervalMs = parseDuration(interval) ?? NATIVE_INTERVAL.shortest;
  const policy = nativePolicy({ formula, intervalMs, maxNodes: MOST_NODES });
  const { inherited, createdAt = period.from } = period.pool.state;
  // Most pools get their formula when they are created, so its evaluations keep time from then.
  // Our submission times are late by the lag of Batch's counts, so the evaluations are made as late.
  const sinceEvaluation = Math.max(0, period.from - createdAt - DEFAULT_TIMINGS.countsLagMs) % intervalMs;
  const played = await period.play(policy, inherited?.spotShare, sinceEvaluation);
  const { all, failed, lastFailure } = played.formulaRuns ?? {};
  return failed === all
    ? { whyNot: `Its former formula failed on every run: ${lastFailure}` }
    : { against: 'formerFormula', played };
}

async function underDefaultFormula(period: Period): Promise<Comparison> {
  const { policy, scale } = period.pool.config;
  if (policy.kind === 'fixed')
    return { whyNot: 'It has a fixed size, and no former formula to compare with.' };
  if (period.tasks.length === 0) return { whyNot: 'No task ran.' };
  const meanSlots = meanSlotsOf(asTrace(period.tasks, period.from), period);
  const formula = baselineFormula({
    min: scale.min,
    max: scale.max,
    start: 0,
    slotsPerNode: period.slotsPerNode,
    meanSlots,
  });
  const native = nativePolicy({ formula, intervalMs: NATIVE_INTERVAL.shortest, maxNodes: scale.max });
  return { against: 'defaultFormula', played: await period.play(native) };
}

async function compare(period: Period): Promise<Comparison> {
  const { config, state } = period.pool;
  if (period.until - period.from < SHORTEST_PERIOD)
    return { whyNot: `There is less than ${formatDuration(SHORTEST_PERIOD)} of history.` };
  if (!period.hasWidths) return { whyNot: NO_WIDTHS };
  if (state.history?.watching)
    return underPoolkeeper(period).catch((error: unknown) => ({
      whyNot: `Its tasks could not be replayed: ${messageOf(error)}`,
    }));
  if (watchesAny(config.scale))
    return { whyNot: "It follows a queue or a signal, which Batch's formulas cannot see." };
  if (!state.adopted) return underDefaultFormula(period);
  try {
    return await underFormerFormula(period, state.adopted);
  } catch (error) {
    return { whyNot: `Its former formula could not be played: ${messageOf(error)}` };
  }
}

/** Covers only the time in which poolkeeper has had its present role, sizing the pool or watching it. */
export async function savingsOf(
  pool: PoolPast,
  price: Price | undefined,
  earliest: number,
  until: number,
): Promise<PoolSavings> {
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
  const comparison = await compare(period);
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
