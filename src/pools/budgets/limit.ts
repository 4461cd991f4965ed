import type { NodeCounts } from '../../core/batch.js';
import { total } from '../../core/node-counts.js';
import { withinBounds } from '../../scaling/facts/bounds.js';
import { withoutInterrupting } from '../../scaling/facts/desired-size.js';
import type { Bounded } from '../../scaling/pipeline.js';
import type { Standing } from './standing.js';

/** A monthly budget that is spent is one more ceiling. Nodes above it leave only as their work ends. */
export function withinSpentBudget(size: Bounded, budget: Standing | undefined, present: NodeCounts): Bounded {
  if (!budget) return size;
  const { desired } = size;
  // What could not be read never shrinks a pool.
  const nodes = budget.whenSpent === 'drain' && desired.unknown.length === 0 ? 0 : total(present);
  if (total(desired.nodes) <= nodes) return size;
  const why = `the monthly budget of ${budget.name}`;
  const message = `The pool is short of nodes, because ${why} is spent. Raise its budget.perMonth in the config.`;
  return {
    desired: {
      ...withinBounds(desired, [], { nodes, why }),
      deallocation: withoutInterrupting(desired.deallocation),
      conditions: [...desired.conditions, { code: 'OverBudget', message }],
    },
    minimum: Math.min(size.minimum, nodes),
    limit: Math.min(size.limit, nodes),
  };
}
