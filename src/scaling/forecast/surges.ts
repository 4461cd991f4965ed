// Picks the surges out of a pool's need for nodes.
import { DAY, MINUTE } from '../../core/clock.js';

/** A quick rise in the nodes that a pool needs. */
export interface Surge {
  at: number;
  nodes: number;
}

/** A rise that is still going on: the need before it, and each new high since. */
export interface Rise {
  from: number;
  highs: readonly { at: number; need: number }[];
}

const OVER_AFTER = 2 * MINUTE;
const LONGEST_RISE = 10 * MINUTE;
const KEPT_PER_DAY = 8;
const KEPT_FOR = 29 * DAY;

/** Follows the need from pass to pass, and gives a surge once a rise has ended that was large enough to be one. */
export function followRise(
  rise: Rise | undefined,
  lastNeed: number,
  need: number,
  now: number,
): { rise?: Rise; surge?: Surge } {
  const [first, top] = [rise?.highs[0], rise?.highs.at(-1)];
  if (!rise || !first || !top)
    return need > lastNeed ? { rise: { from: lastNeed, highs: [{ at: now, need }] } } : {};
  const goesOn = now - first.at < LONGEST_RISE;
  if (goesOn && need > top.need)
    return { rise: { from: rise.from, highs: [...rise.highs, { at: now, need }] } };
  if (goesOn && now - top.at < OVER_AFTER) return { rise };
  const nodes = top.need - rise.from;
  const next = followRise(undefined, lastNeed, need, now);
  if (nodes < Math.max(2, rise.from / 4)) return next;
  // A stray task just before the burst is not its beginning.
  const start = rise.highs.find((high) => high.need - rise.from >= nodes / 4) ?? first;
  return { rise: next.rise, surge: { at: start.at, nodes } };
}

/** Keeps the largest few of each day, for four weeks. */
export function withSurge(surges: readonly Surge[], surge: Surge): Surge[] {
  const all = [...surges.filter(({ at }) => surge.at - at < KEPT_FOR), surge];
  const today = all.filter(({ at }) => Math.floor(at / DAY) === Math.floor(surge.at / DAY));
  if (today.length <= KEPT_PER_DAY) return all;
  const smallest = today.reduce((least, other) => (other.nodes < least.nodes ? other : least));
  return all.filter((other) => other !== smallest);
}
