// What keeps poolkeeper from acting on a pool or target, by the config and the last pass, and what to do about it.
import type { TargetConfig } from '../../config/config.js';
import type { ConditionCode } from '../../core/condition-catalogue.js';
import { withoutFullStop } from '../../core/text.js';
import type { ObstacleKind } from '../../engine/verb.js';
import { accountConditions } from '../../pools/pass/conditions.js';
import type { PoolRecord } from '../../reports/status/fleet.js';
import type { TargetState } from '../../targets/state/state.js';

export interface Obstacle {
  kind: ObstacleKind;
  /** Whole sentences, which end with the step to take first. */
  why: string;
}

/** Each of these conditions names its own remedy. */
const KIND_BY_CONDITION = new Map<ConditionCode, ObstacleKind>([
  ['Released', 'notOurs'],
  ['OtherInstallation', 'notOurs'],
  ['NativeAutoscale', 'notYet'],
  ['NotAdopted', 'notYet'],
  ['MaxMissing', 'notYet'],
  ['AutoscaleUnknown', 'notYet'],
]);

function shownBy(
  status: Pick<NonNullable<TargetState['status']>, 'conditions'> | undefined,
): Obstacle | undefined {
  return status?.conditions.flatMap(({ code, message }) => {
    const kind = KIND_BY_CONDITION.get(code);
    return kind ? { kind, why: message } : [];
  })[0];
}

function observed(entry: string): Obstacle {
  return { kind: 'notOurs', why: `It is in observe mode. Set ${entry}.mode to enforce first.` };
}

function unreadable(why: string): Obstacle {
  return { kind: 'unreadable', why: `${withoutFullStop(why)}. If that lasts, run: poolkeeper doctor` };
}

function paused(
  own: { by: string } | undefined,
  all: { by: string } | undefined,
  resume: string,
): Obstacle | undefined {
  if (all)
    return {
      kind: 'paused',
      why: `It was paused with all the others by ${all.by}. First run: poolkeeper resume --all`,
    };
  return own && { kind: 'paused', why: `It was paused by ${own.by}. First run: poolkeeper ${resume}` };
}

function isOwned({ config, state: { id, ownership, status } }: PoolRecord): Obstacle | undefined {
  if (config.leaving) return { kind: 'notOurs', why: 'It has left the config. Put it back first.' };
  const byTes = status?.conditions.find(({ code }) => code === 'ManagedByTes');
  if (byTes) return { kind: 'notOurs', why: byTes.message };
  if (config.mode === 'observe') return observed(`pools.${config.name}`);
  if (ownership?.stage === 'releasing' || (ownership?.stage === 'released' && !ownership.because))
    return { kind: 'notOurs', why: `It has been released. First run: poolkeeper adopt ${id}` };
  if (ownership?.stage !== 'adopting' && ownership?.stage !== 'lent') return shownBy(status);
  const stage = ownership.stage === 'lent' ? 'lent to Batch' : 'being adopted';
  const reason = ownership.waiting ? ` (${withoutFullStop(ownership.waiting)})` : '';
  return { kind: 'notYet', why: `It is ${stage}${reason}. Wait until poolkeeper has taken it.` };
}

/** Why the last pass did not see the pool. */
export function poolOutOfSight({ owner, state }: PoolRecord): Obstacle | undefined {
  const blind = accountConditions(owner.state).find(({ code }) => code.startsWith('Account'));
  const why = owner.unreadable ?? blind?.message;
  if (why !== undefined) return unreadable(why);
  if (state.status) return undefined;
  return {
    kind: 'missing',
    why: `No such pool has been seen in account ${owner.account.name}. Create it first.`,
  };
}

/** The one that lasts longest comes first. */
export function poolObstacles(pool: PoolRecord): Obstacle[] {
  const { state, owner } = pool;
  const [ownership, pause] = [isOwned(pool), paused(state.pause, owner.state.pause, `resume ${state.id}`)];
  // A paused pool can be neither adopted nor taken again.
  const inOrder = ownership?.kind === 'notOurs' ? [ownership, pause] : [pause, ownership];
  return [...inOrder, poolOutOfSight(pool)].filter((obstacle) => obstacle !== undefined);
}

export function targetOutOfSight(state: TargetState): Obstacle | undefined {
  return state.unreadable && unreadable(`It cannot be read: ${state.unreadable.why}`);
}

/** In the order of `poolObstacles`. */
export function targetObstacles({ name, mode }: TargetConfig, state: TargetState): Obstacle[] {
  return [
    mode === 'observe' ? observed(`targets.${name}`) : undefined,
    paused(state.pause, state.fleetPause, `target resume ${name}`),
    shownBy(state.status),
    targetOutOfSight(state),
  ].filter((obstacle) => obstacle !== undefined);
}
