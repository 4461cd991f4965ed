// Reading a pool out of Resource Manager's JSON.
import { type AccountConfig, configOfPool, isGlob, type PoolConfig } from '../../config/config.js';
import type { NameValue } from '../../core/batch.js';
import { at, listAt, textAt } from '../../core/plain-data.js';
import type { ArmJson } from '../../core/ports/definitions.js';
import { holdersOfNames } from '../lineage/names.js';
import { lineageOf, type Lineages } from '../lineage/state.js';
import { nameOf } from '../state/metadata.js';

export interface LivePool {
  id: string;
  etag: string;
  createdAt: number;
  metadata: NameValue[];
  nodes: number;
  /** Zero under Batch's own autoscaler. */
  target: number;
  /** `steady`, `resizing` or `stopping`. */
  allocation?: string;
  deleting: boolean;
  /** Resource Manager says too little of it to compare it, or to change it. */
  unreadable: boolean;
  json: ArmJson;
}

export function livePool(json: ArmJson): LivePool {
  const { properties } = json;
  const sum = (holder: unknown, ...fields: string[]): number =>
    fields.reduce((total, field) => total + Number(at(holder, field) ?? 0), 0);
  const fixedScale = at(properties, 'scaleSettings', 'fixedScale');
  return {
    id: textAt(json, 'name') ?? textAt(json, 'id')?.split('/').at(-1) ?? '',
    etag: textAt(json, 'etag') ?? '',
    createdAt: Date.parse(textAt(properties, 'creationTime') ?? ''),
    metadata: listAt(properties, 'metadata').map((entry) => ({
      name: textAt(entry, 'name') ?? '',
      value: textAt(entry, 'value'),
    })),
    nodes: sum(properties, 'currentDedicatedNodes', 'currentLowPriorityNodes'),
    target: sum(fixedScale, 'targetDedicatedNodes', 'targetLowPriorityNodes'),
    allocation: textAt(properties, 'allocationState')?.toLowerCase(),
    deleting: textAt(properties, 'provisioningState')?.toLowerCase() === 'deleting',
    unreadable: !textAt(json, 'etag') || !textAt(properties, 'vmSize'),
    json,
  };
}

export interface Governed {
  /** The id that the config gives or, for a glob, the pool's own. */
  name: string;
  config: PoolConfig;
  /** Absent where Batch has no such pool. */
  live?: LivePool;
}

/** Each entry with the pool that has its name now, and each glob with the pools that it governs. */
export function governedPools(
  account: AccountConfig,
  listed: readonly ArmJson[],
  lineages: Lineages,
): Governed[] {
  const pools = listed.map(livePool);
  const byId = new Map(pools.map((pool) => [pool.id.toLowerCase(), pool]));
  const holders = holdersOfNames(pools.filter(({ deleting }) => !deleting));
  const named = [...account.pools].map(([key, config]) => {
    const candidates = [lineageOf(lineages, key)?.batchId, holders.get(key), key];
    return {
      name: config.id,
      config,
      live: candidates.map((id) => byId.get(id?.toLowerCase() ?? '')).find(Boolean),
    };
  });
  const matched = pools.flatMap((live) => {
    const config = configOfPool(account, nameOf(live.metadata) ?? live.id);
    return config && isGlob(config.id) && !live.deleting ? { name: live.id, config, live } : [];
  });
  return [...named, ...matched];
}
