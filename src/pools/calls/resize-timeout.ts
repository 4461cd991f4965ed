// A resize or a removal that names no timeout gets 15 minutes, and the pool forgets the one that it had.
import type { PoolConfig } from '../../config/config.js';
import type { NodeCounts, PoolInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { parseIsoDuration } from '../../core/duration.js';
import { total } from '../../core/node-counts.js';

/** Microsoft's advice. */
const LARGE_POOLS = { timeoutMs: 30 * MINUTE, marketplaceNodes: 1000, customNodes: 300 };

/** The definition's, or else the pool's own, lengthened for a large pool. */
export function resizeTimeoutOf(
  { image, resizeTimeoutMs }: PoolInfo,
  to: NodeCounts,
  config?: PoolConfig,
): number | undefined {
  const defined = config?.definition?.scaleSettings?.fixedScale?.resizeTimeout;
  if (defined !== undefined) return parseIsoDuration(defined);
  const isLarge = total(to) > (image?.publisher ? LARGE_POOLS.marketplaceNodes : LARGE_POOLS.customNodes);
  return isLarge ? Math.max(resizeTimeoutMs ?? 0, LARGE_POOLS.timeoutMs) : resizeTimeoutMs;
}
