// The cycle of ownership: a pool is not ours, is taken, and is handed back. Pure.
//
//   not ours ─> adopting ─> held ─> releasing ─> released
//                           ↑  ↓
//                           lent     (Batch sizes it while the app cannot)
import type { PoolConfig } from '../../config/config.js';
import { waitsLongForDaemons } from '../../config/workers.js';
import type { WatchedQueue, WatchedSignal } from '../../config/watched.js';
import type { WorkerSettings } from '../../config/workers.js';
import type { PoolInfo } from '../../core/batch.js';
import { total } from '../../core/node-counts.js';
import { isTesPool } from '../../core/pool-makers.js';
import { lastEntryOf, termsOf, withInheritance } from './entries.js';
import { isGenerated, ownPartOf } from './generated-formula.js';
import { type Marks, readMarks } from './marks.js';
import {
  currentInheritance,
  type KnownInheritance,
  notingBareness,
  originOf,
  type Remembered,
  withRemembered,
} from './origin.js';

export interface Ownership {
  /** `adopting` and `releasing` are intent, stored before the first call. */
  stage: 'adopting' | 'held' | 'lent' | 'releasing' | 'released';
  by?: string;
  force?: boolean;
  /** Why it is handed back though nobody asked. Such a pool can be taken again; any other waits for `adopt`. */
  because?: string;
  /** Why it has not yet changed hands, and since when that has been tried. */
  waiting?: string;
  since?: number;
  /** It waits for Batch to finish growing it. */
  growing?: boolean;
  /** Once released: who sizes it now, and the lines that its formula gained. */
  outcome?: string;
  added?: readonly string[];
}

export interface OwnershipState extends Remembered {
  /** Absent for a pool that has never been ours. */
  ownership?: Ownership;
  inherited?: KnownInheritance;
  lastEntry?: {
    name: string;
    workers?: WorkerSettings;
    queues?: readonly [string, WatchedQueue][];
    signals?: readonly [string, WatchedSignal][];
  };
  /** After a refused write of the pool's marks, none is tried until then. */
  markRetryAt?: number;
  /** Since when passes have run and have been unable to size it. The watchdog is told. */
  unsizedSince?: number;
}

export const NOTHING_REMEMBERED: OwnershipState = {
  adopted: undefined,
  sizeWhenTaken: undefined,
  terms: undefined,
  lastEntry: undefined,
  unsizedSince: undefined,
};

/** Our copy of the marks, if the pool has been ours since it was last handed back. */
export function rememberedIn({
  ownership,
  adopted,
  sizeWhenTaken,
  terms,
}: OwnershipState): Remembered | undefined {
  const taken = ownership?.stage === 'held' || adopted !== undefined || sizeWhenTaken !== undefined;
  return taken ? { adopted, sizeWhenTaken, terms } : undefined;
}

interface SeenPool {
  /** Absent where the config does not match it. */
  config: PoolConfig | undefined;
  info: PoolInfo;
  installation: string;
  paused: boolean;
  /** For the second pool of a replacement: whether the first is ours. */
  secondOf?: { ours: boolean };
}

/** Why the config does not let us size the pool, if it does not. */
function whyNotEnforced({ config, info, secondOf }: SeenPool): string | undefined {
  if (isTesPool(info)) return 'TES manages it';
  if (!config || config.leaving) return 'it has left the config';
  if (config.mode === 'observe') return 'it is in observe mode';
  if (config.lacksMax) return 'it has no max';
  return secondOf?.ours === false ? 'the pool that it was to replace is not ours' : undefined;
}

/** A pool needs no `adopt` where it has no autoscale formula, and is empty or was created by poolkeeper. */
export function isFreeToTake({ autoScale, current, target }: PoolInfo, { created }: Marks): boolean {
  return !autoScale && (created === true || total(current) + total(target) === 0);
}

function whileOurs(pool: SeenPool, marks: Marks, before: Ownership | undefined): Ownership {
  const because = whyNotEnforced(pool);
  // The app finishes a release that the command line began, since that command may have been stopped.
  if (because || marks.released) return { stage: 'releasing', because };
  // Whoever gives a lent pool another formula has taken charge of it.
  const theirs = ownPartOf(pool.info.autoScale);
  const replaced = theirs && (typeof marks.saved !== 'object' || theirs.formula !== marks.saved.formula);
  if (!marks.lent || replaced) return { stage: 'held' };
  return before?.stage === 'lent' ? before : { stage: 'lent' };
}

function whileNotOurs(pool: SeenPool, marks: Marks, before: Ownership | undefined): Ownership | undefined {
  const { config, info, paused } = pool;
  const ownership = before?.stage === 'released' ? before : undefined;
  const keptOut = (ownership && !ownership.because) || marks.released || marks.owner !== undefined;
  if (keptOut || paused || info.state !== 'active' || whyNotEnforced(pool)) return ownership;
  if (isFreeToTake(info, marks)) return { stage: 'held' };
  if (config?.autoAdopt) return { stage: 'adopting', by: 'autoAdopt' };
  return isGenerated(info.autoScale) ? { stage: 'adopting' } : ownership;
}

function nextOwnership(pool: SeenPool, marks: Marks, before: Ownership | undefined): Ownership | undefined {
  const [stage, because] = [before?.stage, whyNotEnforced(pool)];
  // An adoption clears the `released` mark as it sets its own, so with both, a release has come since.
  const overtaken = marks.owner === pool.installation && marks.released && marks.adoptingAt !== undefined;
  if (stage === 'adopting' && !because && !overtaken) return before;
  // A hand-back that a config change caused is cancelled if the change is undone before it begins.
  const calledOff = before?.because !== undefined && !because && !marks.released;
  if (stage === 'releasing' && !calledOff) return before;
  if (marks.owner === pool.installation) return whileOurs(pool, marks, before);
  if (stage !== 'held' && stage !== 'lent' && stage !== 'releasing') return whileNotOurs(pool, marks, before);
  if (marks.owner !== undefined) return { stage: 'released' };
  // A release that was done without the app leaves the `released` mark for the app to remove.
  if (marks.released) return { stage: 'releasing' };
  // Marks that are simply gone were overwritten by some tool, and will be written again.
  return pool.info.autoScale ? { stage: 'released' } : whileOurs(pool, marks, before);
}

/** Brings what we remember of a pool in line with the config and with the marks that it carries. */
export function reviewOwnership(seen: SeenPool, before: OwnershipState): OwnershipState {
  const { info } = seen;
  const marks = withRemembered(readMarks(info.metadata), rememberedIn(before));
  const stillOurs = marks.owner === seen.installation || (!marks.owner && !marks.released && !info.autoScale);
  const origin = originOf(info, stillOurs ? rememberedIn(before) : undefined);
  const inherited = notingBareness(
    currentInheritance(origin, info, before.inherited, seen.config?.scale.spot !== undefined),
    info,
    waitsLongForDaemons(seen.config?.scale.workers),
  );
  const config = seen.config && withInheritance(seen.config, inherited);
  const ownership = nextOwnership({ ...seen, config }, marks, before.ownership);
  if (!ownership || ownership.stage === 'released') return { ...NOTHING_REMEMBERED, ownership, inherited };

  const taken = marks.owner === seen.installation || ownership.stage === 'held';
  const stated = config && !config.leaving && !config.lacksMax;
  return {
    ownership,
    inherited,
    adopted: taken && typeof marks.saved === 'object' ? marks.saved : before.adopted,
    sizeWhenTaken: taken ? origin.size : before.sizeWhenTaken,
    terms: stated ? termsOf(config, seen.secondOf !== undefined) : marks.terms,
    lastEntry: stated ? lastEntryOf(config) : before.lastEntry,
    unsizedSince: before.unsizedSince,
  };
}

/** A pool that is made again under the same id is a new pool. What an admin has asked for still stands. */
export function forNewPool({ ownership }: OwnershipState): OwnershipState {
  const asked = (ownership?.stage === 'adopting' || ownership?.stage === 'releasing') && !ownership.because;
  return asked && ownership.by !== 'autoAdopt' ? { ownership } : {};
}

declare module '../state/state.js' {
  interface PoolState extends OwnershipState {}
}
