// Every Azure API version that poolkeeper names. The SDKs choose those of Storage and of Key Vault's data plane.

interface ApiVersion {
  version: string;
  /** The day from which Azure may refuse it, where that has been announced. */
  retires?: string;
}

export const API_VERSIONS = {
  batch: { version: '2025-06-01' },
  batchManagement: { version: '2025-06-01' },
  /** The last that shows a pool's references to Batch's own certificate store. The date is a year from the notice. */
  batchCertificates: { version: '2024-07-01.20.0', retires: '2027-05-15' },
  keyVaultManagement: { version: '2026-02-01' },
  serviceBusManagement: { version: '2021-11-01' },
  subscriptions: { version: '2022-12-01' },
  resourceList: { version: '2021-04-01' },
  resources: { version: '2024-03-01' },
  authorization: { version: '2022-04-01' },
  managedIdentity: { version: '2023-01-31' },
  web: { version: '2023-12-01' },
  eventGrid: { version: '2022-06-15' },
  metrics: { version: '2018-01-01' },
  monitorWorkspaces: { version: '2023-04-03' },

  // Targets
  serviceFabric: { version: '2026-02-01' },
  discovery: { version: '2026-06-01' },
  networkCloud: { version: '2025-02-01' },
  autoscaleSettings: { version: '2022-10-01' },

  // Only in the templates
  /** Bicep chooses it. */
  modules: { version: '2022-09-01' },
  serviceBusNamespaces: { version: '2022-10-01-preview' },
  storageManagement: { version: '2023-05-01' },
  network: { version: '2023-11-01' },
  privateDns: { version: '2020-06-01' },
  logAnalytics: { version: '2023-09-01' },
  applicationInsights: { version: '2020-02-02' },
  actionGroups: { version: '2023-01-01' },
  metricAlerts: { version: '2018-03-01' },
  logAlerts: { version: '2022-06-15' },
} as const satisfies Record<string, ApiVersion>;

export type Api = keyof typeof API_VERSIONS;

/** For a URL's query. */
export function apiVersionQuery(api: Api): string {
  return `api-version=${API_VERSIONS[api].version}`;
}

export interface Retirement {
  api: Api;
  version: string;
  at: number;
}

export const RETIREMENTS: readonly Retirement[] = Object.entries<ApiVersion>(API_VERSIONS).flatMap(
  ([api, { version, retires }]) => (retires ? { api: api as Api, version, at: Date.parse(retires) } : []),
);
