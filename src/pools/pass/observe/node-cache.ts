import type { NodeInfo, PoolInfo } from '../../../core/batch.js';
import { SECOND } from '../../../core/clock.js';
import { sameCounts, total } from '../../../core/node-counts.js';
import { isBusy } from '../../../scaling/facts/node-states.js';

const REFRESH_AFTER = 30 * SECOND;
/** One pass in this many refreshes nothing, so that with the rare reads a pass still averages three requests. */
const SKIP_REFRESH_EVERY = 4;
const AT_REST = new Set<NodeInfo['state']>(['idle', 'offline', 'unusable', 'starttaskfailed', 'preempted']);

function unchanged(before: PoolInfo, info: PoolInfo): boolean {
  return (
    before.etag === info.etag &&
    before.allocationSince === info.allocationSince &&
    sameCounts(before.current, info.current)
  );
}

/**
 * The nodes of pools where nothing is going on, so that a quiet account costs the same few requests
 * however many pools it has. Nothing is ever done to a pool on the strength of these.
 */
export class NodeCache {
  private readonly entries = new Map<
    string,
    { info: PoolInfo; nodes: readonly NodeInfo[]; readAt: number }
  >();
  private passes = 0;

  remember(info: PoolInfo, nodes: readonly NodeInfo[], now: number): void {
    // A list that is shorter than the pool's own count is stale.
    const resting =
      info.allocation === 'steady' &&
      nodes.length >= total(info.current) &&
      nodes.every((node) => AT_REST.has(node.state) && !isBusy(node));
    if (resting) this.entries.set(info.id, { info, nodes, readAt: now });
    else this.forget(info.id);
  }

  forget(poolId: string): void {
    this.entries.delete(poolId);
  }

  /** The nodes of those `quiet` pools that need no reading. The one read longest ago takes its turn. */
  reusable(quiet: readonly PoolInfo[], now: number): Map<string, readonly NodeInfo[]> {
    const infos = new Map(quiet.map((info) => [info.id, info]));
    for (const [id, entry] of this.entries) {
      const info = infos.get(id);
      if (info?.allocation !== 'steady' || !unchanged(entry.info, info)) this.entries.delete(id);
    }
    const skipsRefresh =
      ++this.passes % SKIP_REFRESH_EVERY === 0 && this.entries.size >= SKIP_REFRESH_EVERY - 1;
    if (!skipsRefresh) this.forgetStalest(now);
    return new Map([...this.entries].map(([id, { nodes }]) => [id, nodes]));
  }

  private forgetStalest(now: number): void {
    const [stalest] = [...this.entries.values()].sort((a, b) => a.readAt - b.readAt);
    if (stalest && now - stalest.readAt >= REFRESH_AFTER) this.forget(stalest.info.id);
  }
}
