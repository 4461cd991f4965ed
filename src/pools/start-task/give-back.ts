import { withheldSecrets } from '../../config/definition/withheld.js';
import type { PoolInfo, StartTask } from '../../core/batch.js';
import { errorWithoutEchoes } from '../../core/echoes.js';
import { AzureError } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { hiddenIn } from '../../core/secret-places.js';
import { startTaskOn, withAddition } from './addition.js';

/** Takes what we have added out of the pool's start task, and says whether it did. No node is rebooted for that. */
export async function giveStartTaskBack(batch: BatchPort, pool: PoolInfo): Promise<boolean> {
  const found = startTaskOn(pool);
  // Batch does not return a registry's password, so sending the start task back would lose it.
  if (found === pool.startTask || withheldSecrets({ startTask: found }).length > 0) return false;
  const own = withAddition(found, undefined) as StartTask | undefined;
  try {
    await batch.patchPool(pool.id, { startTask: own ?? null }, pool.etag);
    return true;
  } catch (error) {
    throw error instanceof AzureError ? errorWithoutEchoes(error, hiddenIn(own)) : error;
  }
}
