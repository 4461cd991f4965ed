// Releasing pools through the app.
import type { PoolView, VerbReply } from '../../api/schemas/pool.js';
import { messageOf } from '../../core/errors.js';
import type { ReleasePlan, ReleaseResult, ReleaseStep } from '../../onboarding/release-pools.js';
import { getPool, listPools, postToPool, unreadAccounts, type Where, whyStateUnknown } from './pools.js';

function resultOf(pool: PoolView): ReleaseResult {
  const { id, account, custody } = pool;
  const about = { pool: id, account };
  const unknown = whyStateUnknown(pool);
  if (unknown !== undefined) return { ...about, outcome: 'waiting', detail: unknown };
  if (!custody) return { ...about, outcome: 'unmanaged', detail: 'poolkeeper does not manage it' };
  if (custody.stage === 'released')
    return { ...about, outcome: 'released', detail: 'the app has let go of it' };
  return { ...about, outcome: 'waiting', detail: custody.waiting ?? 'the next pass will take the request' };
}

/** The first try asks for the release, and later ones see how far the app has got. */
function stepFor(where: Where, pool: string): ReleaseStep {
  let asked = false;
  return async () => {
    try {
      if (asked) return resultOf(await getPool(where, pool));
      const reply = await postToPool<VerbReply>(where, pool, 'release');
      asked = true;
      return resultOf(reply.applied ? reply.pool : { ...reply.pool, custody: { stage: 'releasing' } });
    } catch (error) {
      return { pool, account: where.account ?? '', outcome: 'failed', detail: messageOf(error) };
    }
  };
}

/** With no `names`: every pool that the app holds. */
export async function planRemoteRelease(where: Where, names: readonly string[]): Promise<ReleasePlan> {
  // Asked even where pools are named, so that an app which is down is reported once.
  const pools = await listPools(where);
  if (names.length > 0)
    return { steps: names.map((name) => stepFor(where, name)), unread: [], passedOver: [] };
  const steps = pools
    .filter(({ custody }) => custody && custody.stage !== 'released')
    .map(({ id, account }) => stepFor({ ...where, account }, id));
  return { steps, unread: await unreadAccounts(where), passedOver: [] };
}
