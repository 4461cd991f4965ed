// How a rollout counts the nodes that it has lost, and what its cordons mean for the pool's size.
import type { NodeInfo } from '../../core/batch.js';
import { countKinds, KINDS, total } from '../../core/node-counts.js';
import type { DesiredSize } from '../../scaling/facts/desired-size.js';
import { isBusy } from '../../scaling/facts/node-states.js';
import type { StepContext } from '../nodes/context.js';
import { outOfService, rebooting } from '../nodes/disruption-budget.js';
import { type RolloutState, withRollout } from './state.js';

/** Nodes that work, or are away for a reason that is accounted for elsewhere. */
function accountedFor(context: StepContext): NodeInfo[] {
  const { ready, preempted, foreign } = context.inventory;
  return [...ready, ...rebooting(context), ...preempted, ...foreign];
}

/** Notes that nodes have failed or are being removed: they count as out until others stand in for them. */
export function withLoss(context: StepContext, state: RolloutState, lost: readonly NodeInfo[]): RolloutState {
  if (lost.length === 0) return state;
  const size = new Set([...accountedFor(context), ...lost]).size;
  return withRollout(state, {
    loss: { size: Math.max(size, state.latest?.loss?.size ?? 0), at: context.now },
  });
}

/** Lost nodes that the pool still needs. */
export function lostNodes(context: StepContext, { latest }: RolloutState): number {
  if (!latest?.loss) return 0;
  const { desired, info, nodes } = context;
  const needed = Math.min(latest.loss.size, Math.max(total(desired.nodes), total(info.target), nodes.length));
  return Math.max(0, needed - accountedFor(context).length);
}

export function withoutReplacedLoss(context: StepContext, state: RolloutState): RolloutState {
  const stillToGo = state.latest?.loss?.at === context.now;
  const replaced = !stillToGo && context.info.allocation === 'steady' && lostNodes(context, state) === 0;
  return replaced ? withRollout(state, { loss: undefined }) : state;
}

/**
 * An empty node that is cordoned for the rollout looks like surplus. Shedding a node for it would mean
 * buying one back a minute later, wave after wave.
 */
export function keepingRolloutNodes(context: StepContext, desired: DesiredSize): DesiredSize {
  const { inventory, config } = context;
  const out = countKinds(outOfService(context).filter((node) => !isBusy(node)));
  const nodes = { ...desired.nodes };
  for (const kind of KINDS) {
    const extra = Math.min(out[kind], inventory.counted[kind] - nodes[kind], config.scale.max - total(nodes));
    nodes[kind] += Math.max(0, extra);
  }
  return { ...desired, nodes };
}
