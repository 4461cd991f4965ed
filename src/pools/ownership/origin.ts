// What a pool's owner had chosen before we took it, and the cap and kinds of node that follow from that. Pure.
import type { NodeCounts, PoolInfo } from '../../core/batch.js';
import { digestOf } from '../../core/digest.js';
import { NO_NODES, total } from '../../core/node-counts.js';
import { sameData } from '../../core/plain-data.js';
import { FormulaReach } from '../../formula/check/reach.js';
import { isGenerated, ownPartOf } from './generated-formula.js';
import { type Marks, type NativeAutoscale, readMarks, type Terms } from './marks.js';

/** A formula with the targets that it had set, or a fixed size. Neither, for a fixed size that format 1 lost. */
export type Origin = Pick<Marks, 'saved' | 'size'>;

/** Our own copy of a pool's marks, for when a tool has replaced them. */
export interface Remembered {
  adopted?: NativeAutoscale;
  sizeWhenTaken?: NodeCounts;
  terms?: Terms;
}

/** What a pool keeps wherever the config does not say otherwise. */
export interface Inheritance {
  /** Absent where nothing but the quota held it back, or it was empty. */
  max?: number;
  spotShare: number;
  /** Nothing on its nodes could start a daemon. Noted only where that shortens a wait. */
  bare?: true;
}

/** The marks, with what they have lost filled in from our copy. */
export function withRemembered(marks: Marks, { adopted, sizeWhenTaken, terms }: Remembered = {}): Marks {
  return {
    ...marks,
    saved: typeof marks.saved === 'object' ? marks.saved : (adopted ?? marks.saved),
    size: marks.size ?? sizeWhenTaken,
    terms: terms ?? marks.terms,
  };
}

/** @param remembered present for a pool that is ours, whatever its marks say */
export function originOf(info: PoolInfo, remembered?: Remembered): Origin {
  const marks = withRemembered(readMarks(info.metadata), remembered);
  const saved = ownPartOf(info.autoScale) ?? marks.saved;
  if (marks.owner !== undefined || remembered) return { saved, size: marks.size };
  return { saved, size: isGenerated(info.autoScale) ? NO_NODES : info.target };
}

function spotShareOf(size: NodeCounts): number {
  return total(size) > 0 ? size.spot / total(size) : 0;
}

export function inheritanceOf({ saved, size = NO_NODES }: Origin, slotsPerNode: number): Inheritance {
  if (!saved) return { max: total(size) || undefined, spotShare: spotShareOf(size) };
  const reach = saved === 'damaged' ? undefined : FormulaReach.of(saved.formula, slotsPerNode);
  return {
    max: total(reach?.cap(size) ?? NO_NODES) || undefined,
    spotShare: reach?.spotShare(size) ?? spotShareOf(size),
  };
}

/** Running a formula takes time, so the result is stored with a digest of what it came from. */
export type KnownInheritance = Inheritance & { of: string };

/** Every pass asks again, and most pools have the same origin as the one before. */
let latest = { parts: [] as unknown[], digest: '' };

function digestOfOrigin(parts: unknown[]): string {
  if (!sameData(parts, latest.parts)) latest = { parts, digest: digestOf(parts, 8) };
  return latest.digest;
}

export function currentInheritance(
  origin: Origin,
  info: PoolInfo,
  before: KnownInheritance | undefined,
  spotByConfig: boolean,
): KnownInheritance {
  const of = digestOfOrigin([origin.saved, origin.size, info.slotsPerNode]);
  if (before?.of === of) return before;
  // Where the original size was never recorded, Spot nodes that the config did not buy are the only clue to it.
  const unrecorded = !origin.saved && !origin.size && !spotByConfig;
  return unrecorded
    ? { of, spotShare: spotShareOf(info.target) }
    : { of, ...inheritanceOf(origin, info.slotsPerNode) };
}

/** A start task, an extension or an image of the owner's could each start a daemon. */
export function notingBareness(
  inherited: KnownInheritance,
  info: PoolInfo,
  matters: boolean,
): KnownInheritance {
  const bare =
    (matters && !info.startTask && info.extensions.length === 0 && !!info.image?.publisher) || undefined;
  return bare === inherited.bare ? inherited : { ...inherited, bare };
}
