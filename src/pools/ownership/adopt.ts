// Takes a pool over: from Batch's own autoscaler, from a fixed size, or from another installation.
import type { PoolInfo } from '../../core/batch.js';
import { AzureError } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { listSome } from '../../core/text.js';
import { putBack } from './cordoned-nodes.js';
import { type Marks, ownerOf, readMarks, type Terms } from './marks.js';
import { type Origin, originOf, type Remembered } from './origin.js';
import { updateMarks } from './update-marks.js';

interface AdoptOptions {
  installation: string;
  now: number;
  terms: Terms | undefined;
  force?: boolean;
  remembered?: Remembered;
}

type Adoption = { adopted: true; origin: Origin } | { adopted: false; owner: string };

/**
 * Saves the formula or the fixed size on the pool, and only then turns the autoscaler off. It can be repeated
 * after a failure at any point. Turning it off leaves the pool's targets as they are.
 */
export async function adopt(batch: BatchPort, seen: PoolInfo, options: AdoptOptions): Promise<Adoption> {
  const { installation, now, terms, force, remembered } = options;
  const mayTake = (owner = installation): boolean => owner === installation || force === true;
  const earlier = readMarks(seen.metadata);
  if (earlier.owner !== installation && mayTake(earlier.owner)) {
    // Uncordons the previous owner's nodes, since that installation may be gone for good.
    const { left } = await putBack(batch, seen.id, earlier.held);
    if (left.length > 0)
      throw new AzureError('conflict', `${listSome(left)} cannot yet be put back in scheduling`);
  }

  let origin: Origin = {};
  const pool = await updateMarks(batch, seen, (marks, latest): Marks | undefined => {
    if (!mayTake(marks.owner)) return undefined;
    origin = originOf(latest, remembered);
    const held = marks.owner === installation ? marks.held : [];
    // Turning the autoscaler off takes no ETag. This write checks it instead, and makes a release wait for that call.
    const adoptingAt = latest.autoScale && now;
    return { ...origin, owner: installation, terms, held, lent: marks.lent, adoptingAt };
  });
  const owner = ownerOf(pool.metadata);
  if (owner && !mayTake(owner)) return { adopted: false, owner };
  if (pool.autoScale) await batch.disableAutoScale(pool.id);
  // The `lent` mark is removed last, so that an adoption that stops halfway is tried again.
  if (readMarks(pool.metadata).lent)
    await updateMarks(batch, await batch.getPool(pool.id), (marks) => ({
      ...marks,
      lent: false,
      adoptingAt: undefined,
    }));
  return { adopted: true, origin };
}
