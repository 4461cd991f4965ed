// How soon work comes back for a node that has fallen idle.
//
// Think of the nodes as a stack that demand fills from the bottom. A level that demand has left is in a lull,
// whether or not a node is kept for it, so what is learned does not depend on what was decided.
import { HOUR, SECOND } from '../../core/clock.js';
import type { Prices } from './prices.js';
import { truncate } from './truncate.js';

/** The levels from the band below, or from the demand, up to `top`. */
interface Band {
  top: number;
  since: number;
}

/** Levels that demand has come back to. What they were worth shows in how long it stays. */
interface Comeback {
  bottom: number;
  top: number;
  at: number;
  depth: number;
  age: number;
  breadth: number;
  /** The demand that came with it. */
  peak: number;
}

/** For one depth above the demand, by the age of the lull: seconds spent in it, and misses that a node would have saved. */
interface Tally {
  idle: readonly number[];
  saved: readonly number[];
}

export interface Lulls {
  /** The demand in nodes, and since when. */
  level: number;
  since: number;
  /** The lowest first. */
  bands: readonly Band[];
  comebacks: readonly Comeback[];
  tallies: readonly Tally[];
}

const AGE_ENDS = [10, 30, 60, 100, 160, 240, 360, 540, 780, 1200].map((seconds) => seconds * SECOND);
/** No node is kept idle for longer. */
const LONGEST_LULL = Math.max(...AGE_ENDS);
/** Depths go 1, 2 to 3, 4 to 7 and so on. The last takes the rest. */
const DEPTHS = 10;
const DEPTH_LIST = Array.from({ length: DEPTHS }, (_, depth) => depth);
/** A tally fades by the time that it has watched. */
const MEMORY = 4 * HOUR;
/** So many lulls are imagined beside the real ones, so that one lucky comeback keeps no node for long. */
const IMAGINED_LULLS = 3;
/** In those, work comes back at this rate divided by the lull's age: soon, or not at all. */
const IMAGINED_RETURN = 0.05;
/** A miss costs more than its own node: the resize and the later removal hold up others. Set by measurement. */
const MISS_FACTOR = 2;

export const NO_LULLS: Lulls = { level: 0, since: 0, bands: [], comebacks: [], tallies: [] };
const NO_TALLY: Tally = { idle: [], saved: [] };

function ageBin(age: number): number {
  return AGE_ENDS.findIndex((end) => age < end);
}

function ageStart(bin: number): number {
  return AGE_ENDS[bin - 1] ?? 0;
}

/** @param above how far a level lies above the demand, from 1 */
function depthOf(above: number): number {
  const wholeLog2 = 31 - Math.clz32(above);
  return Math.min(DEPTHS - 1, wholeLog2);
}

/** Levels that share a band and a depth. */
interface Run extends Band {
  bottom: number;
  depth: number;
  /** The levels at this depth. A run counts by its share of them, so a wide burst is one piece of evidence. */
  breadth: number;
}

function runsOf({ level, bands }: Lulls): Run[] {
  const runs: Run[] = [];
  const highest = bands.at(-1)?.top ?? level;
  let bottom = level;
  for (const band of bands) {
    while (bottom < band.top) {
      const depth = depthOf(bottom - level + 1);
      const end = depth === DEPTHS - 1 ? highest : Math.min(highest, level + 2 ** (depth + 1) - 1);
      const top = Math.min(band.top, end);
      runs.push({ bottom, top, depth, since: band.since, breadth: end - (level + 2 ** depth - 1) });
      bottom = top;
    }
  }
  return runs;
}

/** The demand in nodes at one pass, and how long a new node takes. */
interface Demand {
  level: number;
  now: number;
  lead: number;
}

/** What one change of demand adds to the tallies, by depth. */
type Lessons = Map<number, { idle: number[]; saved: number[] }>;

function note(lessons: Lessons, kind: keyof Tally, depth: number, bin: number, amount: number): void {
  const lesson = lessons.get(depth) ?? { idle: AGE_ENDS.map(() => 0), saved: AGE_ENDS.map(() => 0) };
  lessons.set(depth, lesson);
  lesson[kind][bin] = (lesson[kind][bin] ?? 0) + amount;
}

/** Credits the comebacks that are over, and gives those that go on. */
function settleComebacks(lessons: Lessons, before: Lulls, { level, now, lead }: Demand): Comeback[] {
  const open: Comeback[] = [];
  for (const comeback of before.comebacks) {
    const { bottom, top, at, depth, age, peak, breadth } = comeback;
    const staying = now - at >= lead ? bottom : Math.min(top, Math.max(bottom, level));
    if (staying > bottom) open.push({ ...comeback, top: staying });
    if (staying === top) continue;
    // Without these nodes, the ones below would have done the work, and taken so much longer.
    const below = (staying + top - 1) / 2;
    const worth = below === 0 ? 1 : Math.min(1, ((now - at) / lead) * (peak / below));
    note(lessons, 'saved', depth, age, (worth * (top - staying)) / breadth);
  }
  return open;
}

/** Counts the idle time since the last change of demand, and gives the comebacks that begin now. */
function countLulls(lessons: Lessons, before: Lulls, { level, now }: Demand): Comeback[] {
  const begun: Comeback[] = [];
  for (const { bottom, top, depth, since, breadth } of runsOf(before)) {
    AGE_ENDS.forEach((end, bin) => {
      const spent = Math.min(now - since, end) - Math.max(before.since - since, ageStart(bin));
      if (spent > 0) note(lessons, 'idle', depth, bin, ((spent / SECOND) * (top - bottom)) / breadth);
    });
    const age = ageBin(now - since);
    if (bottom < level && age >= 0)
      begun.push({ bottom, top: Math.min(top, level), at: now, depth, age, breadth, peak: level });
  }
  return begun;
}

function withLessons(tallies: readonly Tally[], lessons: Lessons): Tally[] {
  return DEPTH_LIST.map((depth) => {
    const old = tallies[depth] ?? NO_TALLY;
    const lesson = lessons.get(depth);
    if (!lesson) return old;
    const kept = Math.exp((-lesson.idle.reduce((sum, seconds) => sum + seconds) * SECOND) / MEMORY);
    return {
      idle: lesson.idle.map((value, bin) => truncate(value + kept * (old.idle[bin] ?? 0))),
      saved: lesson.saved.map((value, bin) => truncate(value + kept * (old.saved[bin] ?? 0))),
    };
  });
}

/** A stretch that was not `watched` to its end teaches nothing. */
export function learnLulls(before: Lulls, demand: Demand, watched: boolean): Lulls {
  const { level, now } = demand;
  if (level === before.level && watched) return before;
  const lessons: Lessons = new Map();
  const comebacks = watched
    ? [...settleComebacks(lessons, before, demand), ...countLulls(lessons, before, demand)]
    : [];
  const bands = before.bands.filter(({ top, since }) => top > level && now - since < LONGEST_LULL);
  if (level < before.level) bands.unshift({ top: before.level, since: now });
  return { level, since: now, bands, comebacks, tallies: withLessons(before.tallies, lessons) };
}

/** Whether some further stay, of any length, has saved more than it cost at this depth and age. */
function paysToStay({ idle, saved }: Tally, age: number, miss: number): boolean {
  const first = ageBin(age);
  if (first < 0) return false;
  let gain = 0;
  // However sure the comeback, a node never idles for much longer than it would cost to be without it.
  for (let bin = first; bin < AGE_ENDS.length && ageStart(bin) < miss; bin++) {
    const [start, end] = [ageStart(bin), AGE_ENDS[bin] ?? 0];
    const assumed = IMAGINED_LULLS * (end - start) * ((miss * IMAGINED_RETURN) / (end + 10 * SECOND) - 1);
    gain += MISS_FACTOR * miss * (saved[bin] ?? 0) - (idle[bin] ?? 0) * SECOND + assumed;
    if (gain > 0) return true;
  }
  return false;
}

/** The highest level, up to `most`, that is worth a node. */
export function levelToKeep(lulls: Lulls, most: number, now: number, { miss }: Prices): number {
  let keep = lulls.level;
  for (const { bottom, top, depth, since } of runsOf(lulls)) {
    if (bottom >= most) break;
    if (paysToStay(lulls.tallies[depth] ?? NO_TALLY, now - since, miss)) keep = top;
  }
  return Math.min(keep, most);
}
