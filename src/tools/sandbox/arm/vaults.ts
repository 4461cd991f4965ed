import { type Config, entriesOf } from '../../../config/config.js';
import { SANDBOX_ACCOUNT_ID } from '../kit/config-source.js';
import type { ArmProvider, ArmResource } from './kit.js';

const TYPE = 'Microsoft.KeyVault/vaults';

/** Lists the vaults of a config's certificates and of `secretUrls` in the first account's group, so that their ids can be found. */
export function vaultsProvider(config: Config, secretUrls: readonly string[] = []): ArmProvider {
  const accounts = [...config.accounts.values()];
  const group = (accounts[0]?.id ?? SANDBOX_ACCOUNT_ID).split('/', 5).join('/');
  const certificates = accounts.flatMap(entriesOf).flatMap((pool) => pool.certificates);
  const urls = [...certificates.map(({ vault }) => vault), ...secretUrls];
  const names = new Set(urls.map((url) => new URL(url).hostname.split('.', 1).join('')));
  const resourceOf = (name: string): ArmResource => ({
    id: `${group}/providers/${TYPE}/${name}`,
    name,
    type: TYPE,
    location: 'eastus',
  });
  return { routes: [], resources: () => [...names].map(resourceOf) };
}
