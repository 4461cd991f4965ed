import type { PoolInfo } from './batch.js';
import { NO_NODES } from './node-counts.js';

/** Stands in a list for a pool that could not be read. `legible` is whatever could. */
export function unreadablePool(id: string, why: string, legible: Partial<PoolInfo> = {}): PoolInfo {
  return {
    createdAt: 0,
    state: 'active',
    allocation: 'resizing',
    allocationSince: 0,
    vmSize: '',
    slotsPerNode: 1,
    fill: 'spread',
    target: NO_NODES,
    current: NO_NODES,
    resizeErrors: [],
    metadata: [],
    extensions: [],
    applicationPackages: [],
    identities: [],
    ...legible,
    id,
    // It matches no pool, so a write that rests on these guesses fails.
    etag: '0x0',
    unreadable: why,
  };
}
