// One pool as its owner had it, and what has been done to it since. The judges go by this and by the model.
import { ownerOf } from '../../../src/pools/ownership/marks.js';
import { nextflowLike, underFormula } from '../../pools/ownership/support.js';
import type { Rig } from '../../support/rig.js';
import type { Dice } from '../dice.js';

export const POOL = 'work';
export const THEIR_START_TASK = { commandLine: 'install their tools' };

export function originOf(roll: Dice) {
  const size = roll.between(2, 4);
  const spot = roll.chance(0.4);
  const target = spot ? '$TargetLowPriorityNodes' : '$TargetDedicatedNodes';
  const formula = roll.pick([
    nextflowLike(target, size),
    `${target} = min(${size}, max(0, $PendingTasks.GetSample(1)));`,
  ]);
  return roll.pick([
    { kind: 'empty', size: 0, spot: false, body: {} },
    { kind: 'formula', size, spot, body: underFormula(formula) },
    { kind: 'formula', size, spot, body: underFormula(formula) },
    { kind: 'fixed', size, spot, body: { [spot ? 'targetLowPriorityNodes' : 'targetDedicatedNodes']: size } },
  ]);
}

export const nodesIn = ({ dedicated, spot }) => dedicated + spot;

export class Scene {
  /** Whether the config has the pool, and in which mode. */
  mode: 'enforce' | 'observe' | 'dropped' = 'enforce';
  startTask?: object;
  everHadStartTask = false;
  adoptAsked = false;
  mayBePaused = false;
  resumedAt = -Infinity;
  /** The sizes that someone else has given the pool. */
  readonly otherSizes: number[] = [];
  interruptedByOthers = 0;
  /** Since when no pass can have worked, and why. */
  outage?: { since: number; cause: 'dead' | 'damaged' };

  constructor(
    readonly rig: Rig,
    readonly origin: ReturnType<typeof originOf>,
    readonly scale: { min: number; max?: number },
  ) {}

  /** Undefined while it is deleted. */
  get pool() {
    return this.rig.model.listPools().find(({ id, state }) => id === POOL && state === 'active');
  }

  get nodes() {
    return this.pool
      ? this.rig.model.listNodes(POOL).filter(({ state }) => state !== 'preempted' && state !== 'leavingpool')
      : [];
  }

  get isMarked() {
    return ownerOf(this.pool?.metadata ?? []) !== undefined;
  }
}
