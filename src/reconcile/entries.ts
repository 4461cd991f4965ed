import { type Condition, conditionKey } from '../core/journal.js';
import { plural } from '../core/text.js';
import { total } from '../scaling/census.js';
import { describeNodes } from '../scaling/formula-policy.js';
import type { NewEntry } from '../store/journal.js';
import type { Action, ActionFailure } from './actions.js';
import type { PoolDecision } from './decide/plan-pool.js';

const MAX_NAMED_NODES = 100;

function summary(action: Action): string {
  switch (action.kind) {
    case 'resize':
      return `resize from ${total(action.from)} to ${describeNodes(action.to)}`;
    case 'stopResize':
      return 'stop the resize';
    case 'removeNodes':
      return `remove ${plural(action.nodeIds.length, 'node')}`;
    case 'disableScheduling':
      return `take ${plural(action.nodeIds.length, 'node')} out of scheduling`;
    case 'enableScheduling':
      return `put ${plural(action.nodeIds.length, 'node')} back in scheduling`;
    case 'rebootNodes':
      return `reboot ${plural(action.nodeIds.length, 'node')}`;
    case 'patchPool':
      return `give the pool revision ${action.revision.id}`;
  }
}

function detailsOf(action: Action): NewEntry['details'] {
  if (action.kind === 'resize') return { from: action.from, to: action.to };
  if (action.kind === 'stopResize') return undefined;
  if (action.kind === 'patchPool') return { revision: action.revision.id };
  const nodes = { count: action.nodeIds.length, nodeIds: action.nodeIds.slice(0, MAX_NAMED_NODES) };
  return action.kind === 'removeNodes' ? { ...nodes, deallocation: action.deallocation } : nodes;
}

export function actionEntry(pool: string, action: Action, failures: readonly ActionFailure[]): NewEntry {
  const [first] = failures;
  const error =
    first &&
    `${first.nodeId ? `${plural(failures.length, 'node')}, such as ${first.nodeId}: ` : ''}${first.error.message}`;
  return {
    pool,
    kind: action.kind,
    outcome: first ? 'failed' : 'done',
    reason: `${summary(action)}: ${action.reason}`,
    error,
    details: detailsOf(action),
  };
}

/** What would have been done, once each time that it changes. */
export function noteWithheld(decision: PoolDecision, entries: NewEntry[]): PoolDecision {
  // Taking nodes out of scheduling is only the first half of removing them.
  const actions = decision.withheld.map((action): Action =>
    action.kind === 'disableScheduling'
      ? { ...action, kind: 'removeNodes', deallocation: 'taskcompletion' }
      : action,
  );
  const lastWithheld = actions.map(summary).join('; ') || undefined;
  if (lastWithheld === decision.state.lastWithheld) return decision;
  for (const action of actions) {
    const entry = actionEntry(decision.state.id, action, []);
    entries.push({ ...entry, outcome: 'observed', reason: `would ${entry.reason}` });
  }
  return { ...decision, state: { ...decision.state, lastWithheld } };
}

export function conditionEntries(
  pool: string | undefined,
  before: readonly Condition[],
  after: readonly Condition[],
): NewEntry[] {
  const twinIn = (others: readonly Condition[], condition: Condition): Condition | undefined =>
    others.find((other) => conditionKey(other) === conditionKey(condition));
  const raised = after.filter((one) => !twinIn(before, one) || twinIn(before, one)?.stage !== one.stage);
  const cleared = before.filter((one) => !twinIn(after, one));
  return [
    ...raised.map(({ code, message, needsPerson }) => ({
      pool,
      kind: 'condition',
      reason: message,
      details: { code, needsPerson },
    })),
    ...cleared.map(({ code }) => ({
      pool,
      kind: 'conditionCleared',
      reason: `${code} has cleared`,
      details: { code },
    })),
  ];
}
