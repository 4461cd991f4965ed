// A pool's past tasks, played under the config in force and under the file.
import type { PoolConfig } from '../../config/config.js';
import { watchesAny } from '../../config/watched.js';
import { isoTime, SECOND } from '../../core/clock.js';
import { digestOf } from '../../core/digest.js';
import { formatDuration } from '../../core/duration.js';
import { messageOf } from '../../core/errors.js';
import { poolkeeperPolicy } from '../../model/replay/poolkeeper-policy.js';
import { spotShareOf } from '../../pools/ownership/entries.js';
import { costOf, type PoolPrice } from '../../scaling/facts/node-prices.js';
import { NO_WIDTHS, Period, type PoolPast, SHORTEST_PERIOD } from '../history/period.js';
import { forReplay } from '../history/replay.js';
import { unrecordedMetric } from '../history/savings.js';
import { roundTo } from '../history/series.js';
import type { Played, PoolReview } from '../schemas/review.js';
import type { ComparedPool } from './pool-review.js';

export type Replayed = Pick<PoolReview, 'replay' | 'whyNoReplay'>;

interface Contender {
  entry: PoolConfig;
  price?: PoolPrice;
}

const OUT_OF_TIME = 'The plan has used its time on other replays.';

function whyUnplayable({ scale, policy, lacksMax }: PoolConfig): string | undefined {
  if (lacksMax) return 'It has no max.';
  if (watchesAny(scale)) return 'It follows a queue or a signal, whose past is not recorded.';
  const metric = policy.kind === 'formula' && unrecordedMetric(policy.formula);
  return metric ? `Its formula reads $${metric}, which is not recorded.` : undefined;
}

async function play(period: Period, { entry, price }: Contender): Promise<Played> {
  const spotShare = spotShareOf(entry);
  const { nodeHours, meanWait, unstarted, formulaRuns } = await period.play(
    poolkeeperPolicy('poolkeeper', forReplay(entry)),
    spotShare,
  );
  if (formulaRuns && formulaRuns.failed === formulaRuns.all)
    throw new Error(`Its formula failed on every run: ${formulaRuns.lastFailure}`);
  const cost = price ? roundTo(costOf(price, nodeHours, nodeHours * spotShare), 2) : null;
  return { nodeHours, cost, meanWaitSeconds: Math.round(meanWait / SECOND), unstarted };
}

async function playBoth(period: Period, before: Contender, after: Contender): Promise<Replayed> {
  const { from, until, tasks, hasWidths } = period;
  if (until - from < SHORTEST_PERIOD)
    return { whyNoReplay: `There is less than ${formatDuration(SHORTEST_PERIOD)} of history.` };
  if (!hasWidths) return { whyNoReplay: NO_WIDTHS };
  const [now, next] = [await play(period, before), await play(period, after)];
  return { replay: { from: isoTime(from), until: isoTime(until), tasks: tasks.length, now, next } };
}

/** Gives nothing for a pool that both configs size alike. It never fails. */
export async function replayUnderBoth(
  { before, after }: ComparedPool,
  readPast: (entry: PoolConfig) => Promise<PoolPast>,
  { from, until }: { from: number; until: number },
  outOfTime: AbortSignal,
): Promise<Replayed> {
  const [old, fresh] = [before.entry, after.entry];
  if (!old || !fresh || digestOf(old.scale) === digestOf(fresh.scale)) return {};
  const whyNoReplay = whyUnplayable(old) ?? whyUnplayable(fresh) ?? (outOfTime.aborted && OUT_OF_TIME);
  if (whyNoReplay) return { whyNoReplay };
  try {
    // Both run on the machines that the pool had, so a new VM size must not bring its list price.
    const price =
      after.price?.source === 'list' && fresh.definition && before.price?.source === 'list'
        ? before.price
        : after.price;
    const period = new Period(await readPast(old), from, until);
    return await playBoth(period, { entry: old, price: before.price }, { entry: fresh, price });
  } catch (error) {
    return { whyNoReplay: messageOf(error) };
  }
}
