// Finds the surges that repeat.
import { DAY, MINUTE } from '../../core/clock.js';
import type { Surge } from './surges.js';

export interface Prediction {
  pattern: 'daily' | 'weekly';
  nodes: number;
  /** When the nodes should be ready. */
  at: number;
  /** When to stop waiting for the work. */
  until: number;
}

/** Surges this close to the same time of day are one pattern. */
export const SAME_TIME = 10 * MINUTE;

const PATTERNS = [
  // Seven days back is the same weekday, which tells a working day's burst from a daily one.
  { pattern: 'daily', period: DAY, looksBack: 7, fewest: 3, decisive: 7 },
  { pattern: 'weekly', period: 7 * DAY, looksBack: 4, fewest: 2, decisive: 1 },
] as const;

const SHARE_SEEN = 0.7;

function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))] ?? 0;
}

function repeatOf(
  surges: readonly Surge[],
  time: number,
  rule: (typeof PATTERNS)[number],
  watchedSince: number,
): Prediction | undefined {
  const { pattern, period, looksBack, fewest, decisive } = rule;
  const chances = Math.min(looksBack, Math.floor((time + SAME_TIME - watchedSince) / period));
  const seen: Surge[] = [];
  for (let back = 1; back <= chances; back++) {
    const then = time - back * period;
    const [largest] = surges
      .filter(({ at }) => Math.abs(at - then) <= SAME_TIME)
      .sort((a, b) => b.nodes - a.nodes);
    if (largest) seen.push({ at: largest.at + back * period, nodes: largest.nodes });
    else if (back === decisive) return undefined;
  }
  if (seen.length < Math.max(fewest, SHARE_SEEN * chances)) return undefined;
  const times = seen.map(({ at }) => at);
  const sizes = seen.map(({ nodes }) => nodes);
  // An early or spare node idles at full price, while a slightly late one has still saved most of the wait.
  return {
    pattern,
    at: quantile(times, 0.75),
    until: Math.max(...times) + MINUTE,
    nodes: quantile(sizes, 0.25),
  };
}

/** The first surge after `after` that the pool's history says will come within a day. */
export function predict(
  surges: readonly Surge[],
  watchedSince: number,
  after: number,
): Prediction | undefined {
  const predictions = PATTERNS.flatMap((rule) =>
    surges
      .map(({ at }) => at + rule.period)
      .filter((time) => time > after && time <= after + DAY)
      .flatMap((time) => repeatOf(surges, time, rule, watchedSince) ?? []),
  );
  return predictions.filter(({ at }) => at > after).sort((a, b) => a.at - b.at)[0];
}
