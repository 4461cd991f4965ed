// What `scale.queues` and `scale.signals` share: demand outside Batch, read from a source.
import { z } from 'zod';
import { HOUR, PASS_INTERVAL } from '../core/clock.js';
import type { SignalAddress } from '../core/ports/queues.js';
import { QUEUE_PREFIX, SIGNAL_PREFIX } from '../formula/language/names.js';
import { duration, named, nodeCount } from './fields.js';

type Noun = 'queue' | 'signal';

/** What the config needs to know of a source of demand. The sources are in src/signals. */
export interface SourceSettings<Address extends SignalAddress = SignalAddress> {
  /** Whether it is named under `scale.queues` or under `scale.signals`. */
  noun: Noun;
  /** Its keys in an entry there, all optional. Every value is text, which is how `parseSource` reads them. */
  settings: z.ZodObject;
  /** Finishes the sentence "give ...". */
  usage: string;
  /** Undefined where the keys that are given name nothing of this source. */
  addressOf(settings: object, context: z.RefinementCtx): Address | undefined;
  /** Pools that watch the same thing share one reading, which is stored under this key. */
  keyOf(address: Address): string;
}

const commonFields = {
  maxSlots: z.int().min(0).optional().describe('Most slots bought for it.'),
  interval: duration({ min: PASS_INTERVAL, max: HOUR }).prefault('30s').describe('How often it is read.'),
  fallback: z
    .strictObject({
      after: z.int().min(1).default(3).describe('Failed reads in a row.'),
      nodes: nodeCount.describe('Fewest nodes to keep until it can be read again.'),
    })
    .optional()
    .describe('What to do while it cannot be read.'),
};

const perSlot = z.number().positive().default(1);
const queueFields = { messagesPerSlot: perSlot.describe('Messages that one task slot is bought for.') };
const signalFields = { perSlot: perSlot.describe('How much of its value one task slot is bought for.') };

type Entry = z.output<z.ZodObject<typeof commonFields>> & { address: SignalAddress; key: string };
export type WatchedQueue = Entry & { messagesPerSlot: number };
export type WatchedSignal = Entry & { perSlot: number };

/** A queue or a signal. */
export interface Watched extends WatchedSignal {
  noun: Noun;
  name: string;
  /** Its name in a formula, without the `$`. */
  metric: string;
}

const PREFIXES = { queue: QUEUE_PREFIX, signal: SIGNAL_PREFIX };

function section<Own>(
  noun: Noun,
  ownFields: Record<keyof Own, z.ZodType>,
  all: readonly SourceSettings[],
): z.ZodType<Map<string, Entry & Own>> {
  const sources = all.filter((source) => source.noun === noun);
  const sourceFields = Object.fromEntries(sources.flatMap(({ settings }) => Object.entries(settings.shape)));
  const entry = z
    .strictObject({ ...(sourceFields as object), ...ownFields, ...commonFields })
    .transform((given: object, context) => {
      const fields = Object.entries(given);
      const ofSource = fields.filter(([key]) => Object.hasOwn(sourceFields, key));
      const rest = Object.fromEntries(fields.filter((field) => !ofSource.includes(field)));
      for (const source of sources) {
        const hasEveryKey = ofSource.every(([key]) => key in source.settings.shape);
        const address = hasEveryKey ? source.addressOf(Object.fromEntries(ofSource), context) : undefined;
        if (address) return { address, key: source.keyOf(address), ...rest } as Entry & Own;
      }
      context.addIssue(`give ${sources.map(({ usage }) => usage).join(', or else ')}`);
      return z.NEVER;
    });
  const advice = `a formula reads it as $${PREFIXES[noun]}<name>, so name it with letters, digits and "_"`;
  return named(z.string().regex(/^\w{1,64}$/, advice), entry);
}

export function watchedSections(sources: readonly SourceSettings[]): {
  queues: z.ZodType<Map<string, WatchedQueue>>;
  signals: z.ZodType<Map<string, WatchedSignal>>;
} {
  return {
    queues: section<{ messagesPerSlot: number }>('queue', queueFields, sources)
      .prefault({})
      .describe('Backlog outside Batch, by a name of your choice.'),
    signals: section<{ perSlot: number }>('signal', signalFields, sources)
      .prefault({})
      .describe('Other demand outside Batch, by a name of your choice.'),
  };
}

export interface Watching {
  queues: ReadonlyMap<string, WatchedQueue>;
  signals: ReadonlyMap<string, WatchedSignal>;
}

export function watchesAny({ queues, signals }: Watching): boolean {
  return queues.size + signals.size > 0;
}

/** Its queues, then its signals. */
export function watchedBy(scale: Watching | undefined): Watched[] {
  if (!scale || !watchesAny(scale)) return [];
  const one = (noun: Noun, name: string, entry: WatchedSignal): Watched => ({
    ...entry,
    noun,
    name,
    metric: PREFIXES[noun] + name,
  });
  return [
    ...[...scale.queues].map(([name, { messagesPerSlot, ...rest }]) =>
      one('queue', name, { ...rest, perSlot: messagesPerSlot }),
    ),
    ...[...scale.signals].map(([name, entry]) => one('signal', name, entry)),
  ];
}

/** What `$Queue_<name>` and `$Signal_<name>` may be called in its formula. */
export function namesForFormula({ queues, signals }: Watching): { queues: string[]; signals: string[] } {
  return { queues: [...queues.keys()], signals: [...signals.keys()] };
}
