// Sends a pool its new revision, with the secrets that it refers to filled in.
import type { PoolInfo } from '../../core/batch.js';
import type { Clock } from '../../core/clock.js';
import { errorWithoutEchoes } from '../../core/echoes.js';
import { AzureError } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import type { VaultsPort } from '../../core/ports/vaults.js';
import { hiddenIn } from '../../core/secret-places.js';
import type { NodeRevision } from '../nodes/actions.js';
import { patchFor } from './revision.js';
import { expiredLink, referencesIn } from './secrets.js';

export interface PatchServices {
  vaults: Pick<VaultsPort, 'readSecret'>;
  clock: Clock;
}

export function readSecret({ vaults }: Pick<PatchServices, 'vaults'>, reference: string): Promise<string> {
  const { origin, pathname } = new URL(reference);
  const [, , name = '', version] = pathname.split('/');
  return vaults.readSecret({ vault: origin, name }, version || undefined);
}

/** The only place where a start task's secrets are in memory, and only for the length of the call. */
export async function patchPool(
  batch: BatchPort,
  pool: PoolInfo,
  revision: NodeRevision,
  services: PatchServices,
): Promise<void> {
  const references = [...new Set(referencesIn(revision.startTask))];
  const secrets = new Map(
    await Promise.all(
      references.map(async (reference) => [reference, await readSecret(services, reference)] as const),
    ),
  );
  const patch = patchFor(revision, pool, (reference) => secrets.get(reference) ?? '');
  const expired = expiredLink(patch.startTask ?? undefined, services.clock.now());
  if (expired) throw new AzureError('invalid', `The start task was not sent, because ${expired}`);
  try {
    await batch.patchPool(pool.id, patch, pool.etag);
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    throw errorWithoutEchoes(error, [...secrets.values(), ...hiddenIn(revision.startTask)]);
  }
}
