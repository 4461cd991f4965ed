// Turns the readings of a pool's queues and signals into task slots.
import { type Watched, watchedBy, watchesAny, type Watching } from '../config/watched.js';
import type { Floor } from '../core/floor.js';
import type { Condition } from '../core/journal.js';
import type { QueueDepth } from '../core/ports/queues.js';
import { plural, withoutFullStop } from '../core/text.js';
import type { SignalReading } from './reading.js';

/** What one queue or signal adds. */
export interface BacklogPart extends Pick<Watched, 'noun' | 'name' | 'metric'> {
  /** A signal's value, or the messages that workers can take, within its cap. Null where it is unknown. */
  amount: number | null;
  slots: number;
}

/** The work that waits outside Batch. */
export interface Backlog {
  parts: readonly BacklogPart[];
  /** For the parts that could be read. */
  slots: number;
  unknown: readonly string[];
  /** Where every part was seen to be at zero, messages in flight included: when the oldest was read. */
  emptyAt?: number;
  /** It was empty, and all that has changed is that a signal has missed a few reads. */
  briefGap?: true;
  /** The fallbacks in force. */
  floors: readonly Floor[];
  conditions: readonly Condition[];
}

const MOST_READS_IN_A_BRIEF_GAP = 3;

const NO_BACKLOG: Backlog = { parts: [], slots: 0, unknown: [], floors: [], conditions: [] };

export function labelOf({ noun, name }: Pick<Watched, 'noun' | 'name'>): string {
  return `${noun} ${name}`;
}

/** Without the noise of binary fractions, by which 2.1 over 0.7 is more than 3. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(12));
}

export function slotsFor(amount: number, { perSlot, maxSlots = Number.MAX_SAFE_INTEGER }: Watched): number {
  return Math.min(Math.ceil(tidy(amount / perSlot)), maxSlots);
}

/** Each part that has work, such as `200 messages in queue frames` or `signal frames at 200`. */
export function describeParts({ parts }: Pick<Backlog, 'parts'>): string[] {
  return parts.flatMap(({ noun, name, amount }) => {
    if (!amount) return [];
    return noun === 'queue'
      ? `${plural(amount, 'message')} in queue ${name}`
      : `signal ${name} at ${tidy(amount)}`;
  });
}

export function whyUnread(reading: SignalReading | undefined): string {
  return withoutFullStop(reading?.failure?.why ?? 'no count yet');
}

function unreadable({ noun, name }: Watched, reading: SignalReading | undefined): Condition {
  const why = whyUnread(reading);
  if (noun === 'signal')
    return { code: 'SignalUnreadable', about: name, message: `Signal ${name} cannot be read: ${why}.` };
  const last = reading?.depth ? ` Its last count, ${plural(reading.depth.active, 'message')}, is stale.` : '';
  return { code: 'QueueUnreadable', message: `Queue ${name} cannot be read: ${why}.${last}` };
}

function queueConditions(
  { name, maxSlots }: Watched,
  { active, blockedBy, requiresSession }: QueueDepth,
): Condition[] {
  const conditions: Condition[] = [];
  if (blockedBy) {
    conditions.push({
      code: 'QueueDisabled',
      message: `Queue ${name} is ${blockedBy}, so no node is bought for its ${plural(active, 'message')}.`,
    });
  }
  if (requiresSession) {
    const cap =
      maxSlots === undefined
        ? 'Set its maxSlots to the number of sessions'
        : `At most ${plural(maxSlots, 'slot')} will be bought for it`;
    conditions.push({
      code: 'QueueUsesSessions',
      message: `Queue ${name} uses sessions, and each session keeps only one worker busy. ${cap}.`,
    });
  }
  return conditions;
}

export function measureBacklog(scale: Watching, readings: readonly SignalReading[]): Backlog {
  if (!watchesAny(scale)) return NO_BACKLOG;
  const parts: BacklogPart[] = [];
  const floors: Floor[] = [];
  const conditions: Condition[] = [];
  let emptyAt: number | undefined;
  let [empty, gap] = [true, false];
  for (const watched of watchedBy(scale)) {
    const { noun, name, metric, key, perSlot, maxSlots = Infinity, fallback } = watched;
    const reading = readings.find((candidate) => candidate.key === key);
    if (!reading?.depth || reading.failure) {
      parts.push({ noun, name, metric, amount: null, slots: 0 });
      conditions.push(unreadable(watched, reading));
      const missed = reading?.failure?.inARow ?? Infinity;
      empty &&= noun === 'signal' && reading?.depth?.active === 0 && missed <= MOST_READS_IN_A_BRIEF_GAP;
      gap = true;
      if (fallback && (reading?.failure?.inARow ?? 0) >= fallback.after)
        floors.push({ nodes: fallback.nodes, why: `the fallback of ${labelOf(watched)}` });
      continue;
    }
    const waiting = reading.depth.blockedBy ? 0 : reading.depth.active;
    empty &&= waiting === 0;
    emptyAt = Math.min(emptyAt ?? Infinity, reading.asOf);
    conditions.push(...queueConditions(watched, reading.depth));
    const amount = Math.min(waiting, maxSlots * perSlot);
    parts.push({ noun, name, metric, amount, slots: slotsFor(amount, watched) });
  }
  return {
    parts,
    slots: parts.reduce((sum, part) => sum + part.slots, 0),
    unknown: parts.filter((part) => part.amount === null).map(labelOf),
    emptyAt: empty && !gap ? emptyAt : undefined,
    briefGap: (empty && gap) || undefined,
    floors,
    conditions,
  };
}
