// Checks for what Azure is about to retire, by the conditions that the app would raise.
import pLimit from 'p-limit';
import { type AccountConfig, configOfPool } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import type { VmSize } from '../../core/ports/accounts.js';
import type { PoolCalls } from '../../core/ports/batch.js';
import { sameName } from '../../core/text.js';
import { isRefusedForCertificates } from '../../pools/certificates/retired-store.js';
import { apiVersionConditions, sizeCondition } from '../../pools/nodes/retirements.js';
import type { Check } from './examination.js';
import { quote } from './shell.js';

const READS_AT_ONCE = 8;

/** The size that each pool has, or is to be created with. */
export function checkSizes(
  account: AccountConfig,
  pools: readonly PoolInfo[],
  sizes: readonly VmSize[],
  now: number,
): Check[] {
  const present = pools.filter(({ id }) => configOfPool(account, id));
  const toCreate = [...account.pools.values()].flatMap(({ id, definition }) =>
    definition?.vmSize && !pools.some((pool) => sameName(pool.id, id))
      ? { id, vmSize: definition.vmSize }
      : [],
  );
  return [...present, ...toCreate].flatMap(({ id, vmSize }): Check | [] => {
    const condition = sizeCondition(vmSize, sizes.find(({ name }) => sameName(name, vmSize))?.endOfLife, now);
    return condition ? { status: 'warning', kind: 'pool', subject: id, message: condition.message } : [];
  });
}

/** Today's API shows old certificates only by refusing the pool, so each is read. */
export async function checkApiVersions(
  batch: Pick<PoolCalls, 'getPool'>,
  account: AccountConfig,
  pools: readonly PoolInfo[],
  now: number,
): Promise<Check[]> {
  const ids = pools.map(({ id }) => id).filter((id) => configOfPool(account, id));
  const answers = await pLimit(READS_AT_ONCE).map(ids, (id) =>
    batch.getPool(id).then(() => false, isRefusedForCertificates),
  );
  const refused = ids.filter((_, index) => answers[index]);
  return [
    ...refused.map((id): Check => ({
      status: 'warning',
      kind: 'pool',
      subject: id,
      message: "refers to Batch's retired certificate store, so Batch refuses every change to it",
      fix: `poolkeeper certificate migrate ${quote(id)}`,
    })),
    ...apiVersionConditions(refused, now).map(({ message }): Check => ({
      status: 'warning',
      kind: 'account',
      subject: account.name,
      message,
    })),
  ];
}
