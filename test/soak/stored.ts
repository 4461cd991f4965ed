import { gunzipSync } from 'node:zlib';
import { stateBlobName } from '../../src/engine/states.js';
import { accountId, type Rig } from '../support/rig.js';

/** The account's state as storage has it. */
export function storedState(rig: Rig) {
  const blob = rig.blobs.stored.get(stateBlobName(accountId()));
  return blob ? JSON.parse(gunzipSync(blob.bytes).toString()) : { pools: [] };
}

export const storedHolds = (rig: Rig, pool: string) =>
  storedState(rig).pools.find(({ id }) => id === pool)?.holds ?? [];
