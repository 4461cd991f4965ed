// Completes a pool's conditions: adds the alarms, escalates what has lasted, and keeps what was not seen to clear.
import { catalogueEntry } from '../../../core/condition-catalogue.js';
import { type Condition, conditionKey, NEEDS_PERSON_AFTER } from '../../../core/journal.js';
import { escalated } from '../../../core/lasting.js';
import { NO_NODES, total } from '../../../core/node-counts.js';
import { withoutFullStop } from '../../../core/text.js';
import { type AlarmMemory, watchIdleNodes, watchWaitingWork } from '../../../scaling/alarms.js';
import type { Situation } from '../../../scaling/facts/desired-size.js';
import { patienceWithWorkers } from '../../../scaling/worker-waits.js';
import type { PoolDecision } from '../../nodes/decision.js';
import { isOurs } from '../../ownership/entries.js';
import type { PoolState, PoolStatus } from '../../state/state.js';

const MOST_CAUSES = 3;

/** The earlier conditions that stay, because this pass failed to read what would clear them. */
function notSeenToClear(
  earlier: readonly Condition[],
  present: readonly Condition[],
  { inventory, work, backlog }: Situation,
  alarms: AlarmMemory | undefined,
): Condition[] {
  if (work.unknown.length + backlog.unknown.length === 0) return [];
  const keys = new Set(present.map(conditionKey));
  const needsBatch = ({ code }: Condition): boolean => {
    const clearedBy = catalogueEntry(code)?.clearedBy;
    return clearedBy === 'tasks' || (!inventory && clearedBy !== 'pool');
  };
  // An alarm that has cleared on other evidence has lost its memory.
  const needsQueues = ({ code }: Condition): boolean =>
    (code === 'IdleNodes' && alarms?.spareSince !== undefined) ||
    (code === 'TasksWaiting' && alarms?.waiting?.raised === true);
  return earlier.filter(
    (condition) =>
      !keys.has(conditionKey(condition)) &&
      ((work.unknown.length > 0 && needsBatch(condition)) ||
        (backlog.unknown.length > 0 && needsQueues(condition))),
  );
}

function withCause(alarm: Condition, { reason, conditions }: PoolStatus): Condition {
  const causes = conditions.slice(0, MOST_CAUSES).map(({ message }) => ` ${withoutFullStop(message)}.`);
  return {
    ...alarm,
    message: `${alarm.message} Its size now: ${withoutFullStop(reason)}.${causes.join('')}`,
  };
}

/** A pool that Batch's own autoscaler has, or that we only observe, is its owner's to watch, unless it is changing hands. */
function alarmsOn(
  { snapshot: { info, nodes }, state }: PoolDecision,
  situation: Situation,
): { memory?: AlarmMemory; raised: Condition[] } {
  const { config, inventory } = situation;
  const ours = isOurs(state) && (!info.autoScale || state.ownership?.stage !== 'held');
  const enforced = config.mode === 'enforce' && !config.lacksMax && !info.autoScale;
  if ((!ours && !enforced) || info.state !== 'active') return { raised: [] };
  if (!inventory || !nodes.known) return { memory: state.alarms, raised: [] };
  const seen = { ...situation, inventory };
  const idle = ours ? watchIdleNodes(seen, nodes.value, state.cordons, state.alarms?.spareSince) : {};
  const waiting = watchWaitingWork(
    seen,
    total(state.status?.wanted ?? NO_NODES),
    state.alarms?.waiting,
    state.troubledSince?.DataUnknown,
  );
  return {
    memory:
      (idle.memory ?? waiting.memory) === undefined
        ? undefined
        : { spareSince: idle.memory, waiting: waiting.memory },
    raised: [idle.condition, waiting.condition].filter((condition) => condition !== undefined),
  };
}

/** An adoption that waits for the pool to grow has a limit of its own, and so has a release that waits for workers. */
function untimedCode({ ownership, lastEntry }: PoolState, now: number): Condition['code'] | undefined {
  if (ownership?.growing) return 'Adopting';
  const longer = ownership?.force
    ? 0
    : patienceWithWorkers(lastEntry?.workers?.quietFor) - NEEDS_PERSON_AFTER;
  return longer > 0 && now - (ownership?.since ?? now) < longer ? 'Releasing' : undefined;
}

/** @param earlier the conditions of the last pass */
export function withConditionsSettled(
  decision: PoolDecision,
  situation: Situation,
  earlier: readonly Condition[],
): PoolDecision {
  const { state, next } = decision;
  const { status } = state;
  if (!status) return decision;
  const { memory, raised } = alarmsOn(decision, situation);
  const present = [...status.conditions, ...raised.map((alarm) => withCause(alarm, status))];
  const { conditions, troubledSince } = escalated(
    [...present, ...notSeenToClear(earlier, present, situation, memory)],
    state.troubledSince,
    situation.now,
    untimedCode(state, situation.now),
  );
  return {
    ...decision,
    state: { ...state, alarms: memory, troubledSince, status: { ...status, conditions } },
    next: next && ((seen, settled) => withConditionsSettled(next(seen, settled), situation, earlier)),
  };
}
