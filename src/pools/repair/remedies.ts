// Broken nodes are removed, since Batch reboots only a node that is idle or running. Scaling buys the replacements.
import { nodesAllowed } from '../../config/lifecycle.js';
import type { NodeInfo } from '../../core/batch.js';
import { total } from '../../core/node-counts.js';
import { MAX_NODES_PER_REMOVAL } from '../../core/ports/batch.js';
import { listSome, plural } from '../../core/text.js';
import { cordonOn, idsOf } from '../../scaling/facts/cordons.js';
import { isUp } from '../../scaling/facts/node-states.js';
import type { ChangeAtHand } from '../../scaling/worker-waits.js';
import { type StepContext, keyOf, mayRemove, type CallPlan } from '../nodes/context.js';
import { repairChange, waitsForDaemon } from '../nodes/workers.js';
import type { Case, RepairState } from './state.js';

function isDue(node: NodeInfo, entry: Case | undefined, context: StepContext): boolean {
  const { config, now } = context;
  // Wait one pass, so that the evidence is in the journal before the node is touched.
  if (!entry || entry.openedAt === now || waitsForDaemon(node, repairChange(node), context)) return false;
  return node.runningTasks === 0 || now - node.stateSince >= config.repair.startTimeout;
}

export function repairsAtHand(context: StepContext): ChangeAtHand[] {
  const { config, inventory } = context;
  if (!config.repair.enabled) return [];
  return inventory.broken
    .filter((node) => !context.isProtected(node))
    .map((node) => {
      const change = repairChange(node);
      return { ...change, waits: waitsForDaemon(node, change, context) };
    });
}

/** Puts back the nodes that a rollout left to repair, once they work again. */
export function releaseCured({ nodes }: StepContext, plan: CallPlan): CallPlan {
  const cured = nodes.filter(
    (node) =>
      isUp(node) &&
      !node.schedulingEnabled &&
      cordonOn(plan.cordons, node)?.purpose === 'repair' &&
      !plan.going.has(node),
  );
  if (cured.length === 0) return plan;
  return {
    ...plan,
    actions: [...plan.actions, { kind: 'enableScheduling', nodeIds: idsOf(cured), reason: 'it works again' }],
  };
}

export function planRepairs(context: StepContext, state: RepairState, plan: CallPlan): CallPlan {
  const { config, inventory, nodes, desired } = context;
  const cases = new Map(state.cases.map((entry) => [entry.key, entry]));
  const caseOf = (node: NodeInfo): Case | undefined => cases.get(keyOf(node));
  const ours = inventory.broken.filter(
    (node) => !context.isProtected(node) && cordonOn(plan.cordons, node)?.purpose !== 'rollout',
  );
  // Pacing limits the harm of a wrong diagnosis. Once repair has halted, broken nodes only cost money.
  const allowed = state.halt
    ? Infinity
    : nodesAllowed(config.repair.maxAtOnce, Math.max(nodes.length, total(desired.nodes)));
  const room = mayRemove(context, plan) ? Math.max(0, allowed - inventory.leaving.filter(caseOf).length) : 0;
  const removed = ours
    .filter((node) => isDue(node, caseOf(node), context))
    .slice(0, Math.min(room, MAX_NODES_PER_REMOVAL));

  const delays = [...plan.delays];
  const waiting = ours.length - removed.length;
  if (waiting > 0) delays.push(`${plural(waiting, 'broken node')} still to be repaired`);
  if (state.halt) delays.push('repair is halted, so only one new node at a time is tried');
  if (removed.length === 0) return { ...plan, delays };
  const reason = `broken: ${listSome([...new Set(removed.flatMap((node) => caseOf(node)?.why ?? []))])}`;
  const removal = {
    kind: 'removeNodes',
    nodeIds: idsOf(removed),
    deallocation: 'taskcompletion',
    reason,
  } as const;
  return { ...plan, actions: [...plan.actions, removal], delays };
}
