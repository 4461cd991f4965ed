// Describes actions for the journal.
import { describeNodes, total } from '../../../core/node-counts.js';
import { plural } from '../../../core/text.js';
import type { NewEntry } from '../../../engine/storage/journal.js';
import type { Action, ActionFailure } from '../../nodes/failures.js';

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

function errorOf(failures: readonly ActionFailure[]): string | undefined {
  const [first] = failures;
  if (!first?.nodeId) return first?.error.message;
  return `${plural(failures.length, 'node')}, such as ${first.nodeId}: ${first.error.message}`;
}

function actionEntry(pool: string, action: Action, failures: readonly ActionFailure[]): NewEntry {
  return {
    pool,
    kind: action.kind,
    outcome: failures.length > 0 ? 'failed' : 'done',
    reason: `${summary(action)}: ${action.reason}`,
    error: errorOf(failures),
    details: detailsOf(action),
  };
}

/** A reboot first puts cordoned nodes back, and that call has its own entry. */
export function actionEntries(pool: string, action: Action, failures: readonly ActionFailure[]): NewEntry[] {
  const entry = actionEntry(pool, action, failures);
  if (action.kind !== 'rebootNodes' || action.cordoned.length === 0) return [entry];
  const reason = 'Batch reboots no node that is out of scheduling';
  const putBack: Action = { kind: 'enableScheduling', nodeIds: action.cordoned, reason };
  return [
    actionEntry(
      pool,
      putBack,
      failures.filter(({ beforehand }) => beforehand),
    ),
    entry,
  ];
}

/** What would have been done. The summary leaves out the reasons, which change far more often. */
export function withheldEntries(
  pool: string,
  withheld: readonly Action[],
): { summary?: string; entries: NewEntry[] } {
  // Taking nodes out of scheduling is only the first half of removing them.
  const actions = withheld.map((action): Action =>
    action.kind === 'disableScheduling'
      ? { ...action, kind: 'removeNodes', deallocation: 'taskcompletion' }
      : action,
  );
  const entries = actions.map((action): NewEntry => {
    const entry = actionEntry(pool, action, []);
    return { ...entry, outcome: 'observed', reason: `would ${entry.reason}` };
  });
  return { summary: actions.map(summary).join('; ') || undefined, entries };
}
