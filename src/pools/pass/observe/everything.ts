// All the reads of a pass, made side by side.
import type { AccountConfig } from '../../../config/config.js';
import { messageOf } from '../../../core/errors.js';
import type { BatchPort } from '../../../core/ports/batch.js';
import { retryAfter } from '../../../core/throttling.js';
import type { Pass } from '../../../engine/pass.js';
import { type SignalObserver, watchedIn } from '../../../signals/observer.js';
import { type CertificateObserver, certificatesOf } from '../../certificates/observer.js';
import type { DefinitionObserver } from '../../definitions/observe-definitions.js';
import { isUnderWay, lineageOf } from '../../lineage/state.js';
import { inProgress } from '../../rollout/state.js';
import { type AccountState, type PoolState, withProblem } from '../../state/state.js';
import type { ImageObserver } from './images.js';
import type { PoolObserver, PoolsObserved } from './pools.js';

export interface Observers {
  pools: PoolObserver;
  queues: Pick<SignalObserver, 'read'>;
  certificates: Pick<CertificateObserver, 'read'>;
  images: ImageObserver;
  definitions: Pick<DefinitionObserver, 'read'>;
}

/**
 * Gives the pools, and puts the readings that are kept between passes into the state. Where the pools cannot
 * be listed it gives undefined, and the state says why.
 */
export async function observeEverything(
  observers: Observers,
  batch: BatchPort,
  account: AccountConfig,
  pass: Pass<AccountState>,
): Promise<PoolsObserved | undefined> {
  const { state, now } = pass;
  const eager = [...state.pools.values()].some(
    (pool) => pool.recount !== undefined || actsOnQuiet(pool, state),
  );
  const [pools, queues, certificates, images, definitions] = await Promise.all([
    observers.pools.read(batch, account, state, now).catch((error: unknown) => ({ error })),
    observers.queues.read(watchedIn(account), state.queues, now, eager),
    observers.certificates.read(certificatesOf(account), state.certificates, now),
    observers.images.read(batch, state.images, now),
    observers.definitions.read(account, state, now),
  ]);
  pass.update({
    queues: queues.readings,
    certificates,
    images,
    definitions,
    throttled: { batch: state.throttled.batch, queues: state.throttled.queues + queues.throttled },
  });
  if (!('error' in pools)) return pools;
  const wait = retryAfter(pools.error);
  pass.state = withProblem(pass.state, messageOf(pools.error), now, wait > 0 ? now + wait : undefined);
  return undefined;
}

/** Workers are about to be stopped because their queues were empty, so the count must be fresh. */
function actsOnQuiet({ id, quietSince, rollout, pause }: PoolState, account: AccountState): boolean {
  if (quietSince === undefined || (pause ?? account.pause ?? rollout?.latest?.pause)) return false;
  return inProgress(rollout) || isUnderWay(lineageOf(account.lineages, id));
}
