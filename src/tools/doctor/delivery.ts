// Checks that each certificate of a pool can reach its nodes, by the conditions that the app would raise.
import { type AccountConfig, configOfPool, type PoolConfig } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import { AzureError } from '../../core/errors.js';
import type { NodeCalls } from '../../core/ports/batch.js';
import { sameName } from '../../core/text.js';
import { identityCondition, noWayCondition } from '../../pools/certificates/conditions.js';
import { deliveriesOf, type Delivery, versionNamedIn } from '../../pools/certificates/delivery.js';
import { ranStartTask } from '../../pools/certificates/status.js';
import { accountRights } from '../onboarding/rights.js';
import { type Check, type Examination, failureCheck } from './examination.js';
import { giveIdentity } from './fixes.js';

type CountNodes = (pool: PoolInfo) => Promise<number | AzureError>;

async function checkDelivery(
  account: AccountConfig,
  pool: PoolInfo,
  delivery: Delivery,
  countStarted: CountNodes,
): Promise<Check[]> {
  const about = { kind: 'pool', subject: pool.id } as const;
  const { entry, way, extension } = delivery;
  if (way === 'none') return [{ ...about, status: 'failed', message: noWayCondition(entry).message }];
  // A start task may have a credential of its own, which shows once a node has run it with this certificate.
  const needsProof = way === 'startTask' && pool.identities.length === 0;
  const started = needsProof && versionNamedIn(pool.startTask, entry) ? await countStarted(pool) : 0;
  if (started instanceof AzureError) return [failureCheck(about, started)];
  const checks = identityCondition(delivery, pool, started).map(({ message }): Check => ({
    ...about,
    status: 'failed',
    message: `${message} Batch takes a new identity only while the pool has no nodes.`,
    fix: giveIdentity(account, pool.id),
  }));
  if (!extension?.pinned) return checks;
  const message = `will never get a new version of certificate ${entry.name}, because its Key Vault extension names version ${extension.pinned}. Take the version out of its URL.`;
  return [...checks, { ...about, status: 'warning', message }];
}

/** A pool that is yet to be created has only what its definition gives it. */
function checkDefinition({ id, definition }: PoolConfig): Check[] {
  if (!definition?.vmSize || definition.identity?.type === 'UserAssigned') return [];
  const message =
    'would be created with no identity to fetch its certificates with. Under `definition.identity`, give it a user-assigned one that has Key Vault Secrets User on the vault.';
  return [{ status: 'failed', kind: 'pool', subject: id, message }];
}

export async function checkDeliveries(
  exam: Examination,
  batch: Pick<NodeCalls, 'listNodes'>,
  account: AccountConfig,
  pools: readonly PoolInfo[],
): Promise<Check[]> {
  const countStarted: CountNodes = async ({ id }) => {
    const nodes = await exam.try(accountRights.readPools(account), () => batch.listNodes(id));
    return nodes instanceof AzureError ? nodes : nodes.filter(ranStartTask).length;
  };
  const checks = [...account.pools.values()]
    .filter(({ id, certificates }) => certificates.length > 0 && !pools.some((pool) => sameName(pool.id, id)))
    .flatMap(checkDefinition);
  for (const pool of pools) {
    const config = configOfPool(account, pool.id);
    for (const delivery of config && pool.unreadable === undefined ? deliveriesOf(config, pool) : [])
      checks.push(...(await checkDelivery(account, pool, delivery, countStarted)));
  }
  return checks;
}
