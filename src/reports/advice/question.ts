// What advice is asked about, whether it comes from a pool's history or from a trace.
import type { ScaleSettings } from '../../config/scale.js';
import type { PoolInfo } from '../../core/batch.js';
import type { Price } from '../../core/money.js';
import type { PoolMaker } from '../../core/pool-makers.js';
import type { TraceTask } from '../../model/replay/trace-task.js';
import type { World } from '../../model/replay/world.js';
import type { PriceTerms } from '../schemas/common.js';

/** Alternatives that are tried only on request. */
export const EXTRAS = ['spot', 'speed', 'split'] as const;
export type Extra = (typeof EXTRAS)[number];

export interface Wishes {
  extras: readonly Extra[];
  /** Leave no option out for its wait or for saving too little. */
  all?: boolean;
}

/** The pool's entry in our config, as far as it shapes the change to make. */
export interface Entry {
  key: string;
  poolId: string;
  /** The glob that matches a pool without an entry of its own. */
  glob?: string;
  policy: 'demand' | 'formula' | 'fixed';
  /** Its definition states the image, which a size must come with. */
  hasImage?: boolean;
  /** What the pool runs now. */
  machine?: Pick<PoolInfo, 'image' | 'nodeAgentSku'>;
  maker?: PoolMaker;
  hasPrice?: boolean;
  /** Without one, each pool keeps the cap that its maker gave it. */
  hasMax?: boolean;
  isWatched?: boolean;
}

export interface Question {
  entry: Entry;
  /** Each is the work of one pool, in order of submission. A trace with several queues has several. */
  workloads: readonly (readonly TraceTask[])[];
  /** With the node that the pool has now. */
  world: World;
  cores: number;
  scale: ScaleSettings;
  /** A task may have been this wide, though none of `workloads` is. */
  mayTakeSlots?: number;
  /** The time that the work stands for. Absent where it says nothing about a month. */
  spanMs?: number;
  /** Why no advice can rest on this work. */
  tooShort?: string;
  priceOf(vmSize: string): Price | undefined;
  prices: PriceTerms;
  notes: readonly string[];
}

export function taskCount(tasks: readonly TraceTask[]): number {
  return tasks.reduce((sum, { count }) => sum + count, 0);
}

export function mostOf(tasks: readonly TraceTask[], of: (task: TraceTask) => number | undefined): number {
  return tasks.reduce((most, task) => Math.max(most, of(task) ?? 0), 0);
}

/** With fewer, one task more or less changes the answer. */
export const FEWEST_TASKS = 10;

/** A price of the user's own is taken to stand to the list alike for every size. */
export function relativeTo(
  own: Price,
  vmSize: string,
  listPriceOf: Question['priceOf'],
): Question['priceOf'] {
  return (other) => {
    if (other === vmSize) return own;
    const [base, listed] = [listPriceOf(vmSize), listPriceOf(other)];
    if (!base?.dedicated || !listed) return undefined;
    const scaled = (price: number): number =>
      Number(((price * listed.dedicated) / base.dedicated).toPrecision(10));
    return { dedicated: scaled(own.dedicated), spot: scaled(own.spot) };
  };
}
