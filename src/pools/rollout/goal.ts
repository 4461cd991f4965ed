// Which revision a pool should have now: the config's, or the one before it.
import type { NameValue } from '../../core/batch.js';
import type { Fields } from '../../core/plain-data.js';
import type { Reading } from '../../core/reading.js';
import type { NodeRevision } from '../nodes/actions.js';
import type { StepContext } from '../nodes/context.js';
import { additionIn, startTaskOn, withAddition } from '../start-task/addition.js';
import { goalAfterRollback } from './after-rollback.js';
import {
  configuredId,
  configuredStartTask,
  desiredRevision,
  poolHas,
  revisionOf,
  startTaskAgrees,
} from './revision.js';
import { whyNoRollback } from './rollback.js';
import { lacksPassword, missingSecret, referencesIn, unfitToApply, withSecretsOf } from './secrets.js';
import { inProgress, POOLKEEPER, type Rollout, type RolloutState, withRollout } from './state.js';

export interface GoalChoice {
  state?: RolloutState;
  /** What the config asks for, where the pool lacks it and nothing is being done about that. */
  unmet?: NodeRevision;
}

function withGoal(state: RolloutState, goal: NodeRevision, latest: Rollout): RolloutState {
  const from = state.patch ? state.patch.from : state.goal.id;
  return { ...state, goal, patch: { from, tries: 0, retryAt: 0 }, latest };
}

/** Where a new rollout would roll back to: the goal if it has proved itself, or else the one before. */
function lastGood({ goal, latest }: RolloutState): NodeRevision {
  const trusted = !latest || latest.restoring || (latest.proven && latest.endedAt !== undefined);
  return trusted ? goal : (latest.previous ?? goal);
}

/** An admin's pause carries over to a rollout that only brings a certificate's new version. */
function pauseThatStands(state: RolloutState, source: string | undefined): Rollout['pause'] {
  const { latest } = state;
  const stands = inProgress(state) && latest?.source === source && !latest?.asked && !latest?.pause?.why;
  return stands ? latest?.pause : undefined;
}

function begin(
  { config, info, nodes, now, notes }: StepContext,
  state: RolloutState,
  desired: NodeRevision,
  by?: string,
): RolloutState {
  const good = lastGood(state);
  const source = configuredId(config);
  const previous: NodeRevision = {
    id: good.id,
    startTask: lacksPassword(good.startTask)
      ? withSecretsOf(good.startTask, desired.startTask)
      : good.startTask,
    packages: good.packages ?? (desired.packages && info.applicationPackages),
    packagesChangedAt: good.packagesChangedAt,
  };
  const restoring = desired.id === previous.id;
  const noWayBack = restoring ? undefined : missingSecret(previous.startTask);
  const supersedes = inProgress(state) ? `, which supersedes ${state.goal.id}` : '';
  notes.push({ kind: 'rolloutStarted', by, reason: `rolling out revision ${desired.id}${supersedes}` });
  return withGoal(state, desired, {
    revision: desired.id,
    source,
    previous,
    startedAt: now,
    proven: restoring,
    restoring,
    pause: noWayBack
      ? { by: POOLKEEPER, why: `a rollback would be impossible: ${noWayBack}` }
      : pauseThatStands(state, source),
    failedNodes: [],
    loss: state.latest?.loss,
    nodes: nodes.length,
  });
}

/** Makes the previous revision the goal. Where that cannot be done, a failed rollout is paused instead. */
export function rollBack(
  { now, notes }: StepContext,
  state: RolloutState,
  by: string,
  why: string,
): RolloutState {
  const { latest } = state;
  const refusal = whyNoRollback(state, now);
  if (refusal || !latest?.previous) {
    notes.push({ kind: 'rollbackRefused', reason: `${why}, but ${refusal}` });
    return by === POOLKEEPER
      ? withRollout(state, { endedAt: undefined, pause: { by, why: `${why}, and ${refusal}` } })
      : state;
  }
  notes.push({
    kind: 'rollbackStarted',
    reason: `going back from revision ${latest.revision} to ${latest.previous.id}: ${why}`,
  });
  const reversed = {
    endedAt: undefined,
    pause: undefined,
    restoring: true,
    rollback: { by, why },
    failedNodes: [],
  };
  return withGoal(state, latest.previous, { ...latest, ...reversed });
}

function correctDrift({ nodes, now, notes }: StepContext, state: RolloutState): RolloutState {
  const { goal, latest } = state;
  notes.push({
    kind: 'drift',
    reason: `someone else changed the pool, which no longer has revision ${goal.id}`,
  });
  const reopened: Rollout = latest
    ? { ...latest, endedAt: undefined, restoring: latest.restoring || (latest.proven && !inProgress(state)) }
    : {
        revision: goal.id,
        startedAt: now,
        proven: true,
        restoring: true,
        failedNodes: [],
        nodes: nodes.length,
      };
  return { ...state, patch: { from: goal.id, drift: true, tries: 0, retryAt: 0 }, latest: reopened };
}

/**
 * The pool as it is found, with the config's references in place of the secrets that it shows. An addition that
 * the config does not have is left out, since its secrets must not be stored.
 */
function revisionOnPool({ info, config }: StepContext, packages: NodeRevision['packages']): NodeRevision {
  const found = startTaskOn(info);
  const added = startTaskAgrees(config.addToStartTask, additionIn(found)) ? config.addToStartTask : undefined;
  return revisionOf(withSecretsOf(withAddition(found, added), configuredStartTask(config)), packages);
}

/** No node would notice the difference, as when the config begins to name packages that the pool has. */
function changesNothingOnNodes({ info }: StepContext, state: RolloutState, desired: NodeRevision): boolean {
  const references = ({ startTask }: NodeRevision): string => referencesIn(startTask).sort().join();
  const newZip = (desired.packagesChangedAt ?? 0) > (state.goal.packagesChangedAt ?? 0);
  const same = !newZip && poolHas(info, state.goal) && poolHas(info, desired);
  return same && !inProgress(state) && references(state.goal) === references(desired);
}

/** Begins a rollout of `desired`, unless the pool has it, it was rolled back, or it must not be applied. */
function pursue(context: StepContext, before: RolloutState, desired: NodeRevision): GoalChoice {
  const { latest } = before;
  const rejected = latest?.rollback !== undefined && latest.revision === desired.id;
  const retry = latest?.asked?.verb === 'retryRollout' ? latest.asked : undefined;
  const state = latest?.rollback ? withRollout(before, { withdrawn: !rejected }) : before;
  if (desired.id === state.goal.id || (rejected && !retry)) return { state };
  if (!rejected && changesNothingOnNodes(context, state, desired))
    return { state: { ...state, goal: desired } };
  if (context.handsOff || unfitToApply(desired.startTask, context.now)) return { state, unmet: desired };
  return { state: begin(context, state, desired, retry?.by) };
}

function startTracking(context: StepContext, desired: NodeRevision): GoalChoice {
  const { info, now } = context;
  if (poolHas(info, desired)) return { state: { goal: desired, asOf: now, outdatedNodes: [] } };
  if (context.handsOff || unfitToApply(desired.startTask, now)) return { unmet: desired };
  const goal = revisionOnPool(context, desired.packages && info.applicationPackages);
  return { state: begin(context, { goal, asOf: now, outdatedNodes: [] }, desired) };
}

/** Where the config gives no start task, the owner may change the pool's, and the goal follows. */
function withOwnersChanges(context: StepContext, state: RolloutState): RolloutState {
  const { info, config, now } = context;
  if (state.patch) return state;
  const theirs = !configuredStartTask(config) && !poolHas(info, { ...state.goal, packages: undefined });
  const { packages, packagesChangedAt } = state.goal;
  const goal = theirs ? { ...revisionOnPool(context, packages), packagesChangedAt } : state.goal;
  return poolHas(info, goal) ? { ...state, goal, asOf: now } : { ...state, goal };
}

function withRequestedRollback(context: StepContext, state: RolloutState): RolloutState {
  const asked = state.latest?.asked;
  if (asked?.verb !== 'rollBack') return state;
  return rollBack(
    context,
    withRollout(state, { asked: undefined }),
    asked.by,
    `${asked.by} asked for a rollback`,
  );
}

/** The config no longer names any revision, so an earlier rollback stops being reported. */
function withdrawn(state: RolloutState): RolloutState {
  return {
    ...(state.latest?.rollback ? withRollout(state, { withdrawn: true }) : state),
    shelved: undefined,
  };
}

/** @param environment the variables that name the pool's certificates */
export function chooseGoal(
  context: StepContext,
  before: RolloutState | undefined,
  environment: Reading<readonly NameValue[]>,
): GoalChoice {
  const { config, info, now } = context;
  const settled = before && !before.patch && !inProgress(before);
  const unmanaged = environment.known && !desiredRevision(config, () => undefined, environment.value);
  // Someone else has changed a pool that we do not manage, so our stored revision is no longer one to roll back to.
  const forget = settled && (unmanaged || config.mode === 'observe') && !poolHas(info, before.goal);
  const known =
    before && !forget ? withRequestedRollback(context, withOwnersChanges(context, before)) : undefined;
  const own = (): Fields | undefined => (known ? known.goal.startTask : startTaskOn(info));
  const desired = environment.known ? desiredRevision(config, own, environment.value) : undefined;
  if (!known) return desired ? startTracking(context, desired) : {};

  const aim = desired && environment.known && goalAfterRollback(config, known, desired, environment.value);
  const pursued = aim ? pursue(context, aim.state, aim.desired) : {};
  const state = pursued.state ?? (unmanaged ? withdrawn(known) : known);
  const { unmet } = pursued;
  if (state.patch || poolHas(info, state.goal)) return { state, unmet };
  const mayWrite = !context.handsOff && !unfitToApply(state.goal.startTask, now);
  return mayWrite ? { state: correctDrift(context, state), unmet } : { state, unmet: unmet ?? state.goal };
}
