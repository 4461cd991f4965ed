/** The hosts and token scopes that differ between Azure's clouds. */
export interface Cloud {
  authorityHost: string;
  armUrl: string;
  armScope: string;
  batchScope: string;
  serviceBusSuffix: string;
  storageSuffix: string;
  keyVaultSuffix: string;
  prometheusSuffix: string;
}

export const CLOUDS = {
  public: {
    authorityHost: 'https://login.microsoftonline.com',
    armUrl: 'https://management.azure.com',
    armScope: 'https://management.azure.com/.default',
    batchScope: 'https://batch.core.windows.net//.default',
    serviceBusSuffix: 'servicebus.windows.net',
    storageSuffix: 'core.windows.net',
    keyVaultSuffix: 'vault.azure.net',
    prometheusSuffix: 'prometheus.monitor.azure.com',
  },
  usgovernment: {
    authorityHost: 'https://login.microsoftonline.us',
    armUrl: 'https://management.usgovcloudapi.net',
    armScope: 'https://management.usgovcloudapi.net/.default',
    batchScope: 'https://batch.core.usgovcloudapi.net//.default',
    serviceBusSuffix: 'servicebus.usgovcloudapi.net',
    storageSuffix: 'core.usgovcloudapi.net',
    keyVaultSuffix: 'vault.usgovcloudapi.net',
    prometheusSuffix: 'prometheus.monitor.azure.us',
  },
  china: {
    authorityHost: 'https://login.chinacloudapi.cn',
    armUrl: 'https://management.chinacloudapi.cn',
    armScope: 'https://management.chinacloudapi.cn/.default',
    batchScope: 'https://batch.chinacloudapi.cn//.default',
    serviceBusSuffix: 'servicebus.chinacloudapi.cn',
    storageSuffix: 'core.chinacloudapi.cn',
    keyVaultSuffix: 'vault.azure.cn',
    prometheusSuffix: 'prometheus.monitor.azure.cn',
  },
} as const satisfies Record<string, Cloud>;

export type CloudName = keyof typeof CLOUDS;
