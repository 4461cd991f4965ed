// `azd down` deletes the installation's resource group with all that is in it, even if the group was there before.
import { InputError } from '../../core/errors.js';
import type { DeploymentsPort } from '../../core/ports/deployments.js';
import { listSome, sameName } from '../../core/text.js';
import { partsOf } from './finder.js';

const KEPT_TYPES = ['Microsoft.Batch/batchAccounts', 'Microsoft.KeyVault/vaults'];

/** Refuses a group that holds a Batch account or a vault, or will hold one of `planned`. */
export async function requireDisposable(
  { subscription, group, planned = [] }: { subscription: string; group: string; planned?: readonly string[] },
  remedy: string,
  azure: DeploymentsPort,
): Promise<void> {
  const found = await Promise.all(KEPT_TYPES.map((type) => azure.resourceIds(subscription, type)));
  const inside = [...found.flat(), ...planned]
    .map(partsOf)
    .filter((one) => sameName(one.subscription, subscription) && sameName(one.group, group));
  if (inside.length === 0) return;
  const names = listSome(inside.map(({ name }) => name));
  throw new InputError(`"azd down" would delete resource group ${group}, and with it ${names}. ${remedy}`);
}
