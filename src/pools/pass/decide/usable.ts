// How much of its desired size a pool could order now. It claims no more quota, so that others can use the rest.
import type { NodeCounts } from '../../../core/batch.js';
import { MINUTE } from '../../../core/clock.js';
import { countKinds, KINDS, total } from '../../../core/node-counts.js';
import { without } from '../../../scaling/facts/bounds.js';
import { quotaNamedBy, resizeTrouble } from '../../../scaling/resize-errors.js';
import { failingCall } from '../../state/failing-calls.js';
import { sizeAfterReview } from './plan-pool.js';
import type { SizedPool } from './size-pool.js';

/** A pool keeps its claim on quota through a delay this short, such as between two resizes. */
const BRIEF_DELAY = 3 * MINUTE;

/** Allows one node more than the pool has, so that it goes on trying and notices when the cause is gone. */
function asProbe(nodes: NodeCounts, have: NodeCounts, failing: readonly (keyof NodeCounts)[]): NodeCounts {
  const probed = { ...nodes };
  for (const kind of failing) probed[kind] = Math.min(nodes[kind], have[kind] + 1);
  return probed;
}

/** `why` completes "because ...", and is absent where nothing holds the pool back. */
export function usableNow(pool: SizedPool, held: NodeCounts): { nodes: NodeCounts; why?: string } {
  const { situation, state, desired } = pool;
  const { config, info, inventory, now } = situation;
  const broken = countKinds(inventory?.broken ?? []);
  const have = without(held, broken);
  let [nodes, why]: [NodeCounts, string | undefined] = [desired.nodes, undefined];
  if (KINDS.every((kind) => nodes[kind] <= have[kind])) return { nodes };
  const holdTo = (most: NodeCounts, cause: string): void => {
    const lowered = {
      dedicated: Math.min(nodes.dedicated, most.dedicated),
      spot: Math.min(nodes.spot, most.spot),
    };
    if (total(lowered) < total(nodes)) [nodes, why] = [lowered, cause];
  };

  const room = Math.max(0, config.scale.max - total(held));
  if (!config.repair.enabled && total(broken) > 0)
    holdTo(
      { dedicated: have.dedicated + room, spot: have.spot + room },
      'broken nodes take up its room under max',
    );
  holdTo(sizeAfterReview(pool), state.repair?.halt ? 'its repair is halted' : 'its rollout needs no more');
  const { failures, short } = resizeTrouble(info, desired.nodes, state.resizeFailures, now);
  const error = failures?.error;
  // A refusal for quota is handled by the learned limits instead.
  if (error && !quotaNamedBy(error)) {
    holdTo(
      asProbe(nodes, info.allocation === 'steady' ? have : info.current, short),
      `its resizes fail with ${error.code}`,
    );
  }
  const refusedSince = failingCall(state.failing, 'resize')?.since ?? now;
  if (now - refusedSince >= BRIEF_DELAY)
    holdTo(asProbe(nodes, have, KINDS), 'Batch does not take its resizes');
  if (info.allocation !== 'steady' && now - info.allocationSince >= BRIEF_DELAY)
    holdTo(have, `Batch is still ${info.allocation} it`);
  return { nodes, why };
}
