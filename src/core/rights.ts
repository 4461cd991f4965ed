/** Azure's built-in roles that poolkeeper may need, with their ids, which are the same in every cloud. */
export const ROLE_IDS = {
  Reader: 'acdd72a7-3385-48ef-bd42-f606fba81ae7',
  'Azure Batch Account Reader': '11076f67-66f6-4be0-8f6b-f0609fd05cc9',
  'Azure Batch Data Contributor': '6aaa78f1-f7de-44ca-8722-c64a23943cae',
  'Azure Batch Job Submitter': '48e5e92e-a480-4e71-aa9c-2778f4c13781',
  'Azure Service Bus Data Owner': '090c5cfd-751d-490a-894a-3ce6f1109419',
  'Storage Queue Data Reader': '19e7f393-937e-4f77-808e-94535e297925',
  'Key Vault Reader': '21090545-7ca7-4776-b22c-e363652d74d2',
  'Key Vault Secrets User': '4633458b-17de-408a-b874-0445c86b69e6',
  'Key Vault Certificates Officer': 'a4417e6f-fecd-4de8-b567-7b0420556985',
  'Monitoring Reader': '43d0d8ad-25c7-4714-9337-8ba259a9fe05',
  'Monitoring Data Reader': 'b0d8363b-8ddd-447d-831f-62ca05bff136',
  'Managed Identity Operator': 'f1a07417-d97a-45cb-824c-7a7467783830',
  'Network Contributor': '4d97b98b-1d4f-4787-a291-c67834d212e7',
  'Service Fabric Managed Cluster Contributor': '83f80186-3729-438c-ad2d-39e94d718838',
  Contributor: 'b24988ac-6180-42a0-ab88-20f7382dd24c',
} as const;

export type Role = keyof typeof ROLE_IDS;

export interface Right {
  /** Azure's name for the operation, such as `Microsoft.Batch/batchAccounts/pools/write`. */
  action: string;
  /** A Resource Manager id or, where the config names a resource by its host alone, that host's origin. */
  scope: string;
  /** The path below `scope` of the one queue, secret or certificate that it is needed on. */
  within?: string;
  /** The smallest built-in role that allows it. */
  role: Role;
  /** Finishes the sentence "It is needed to ...". */
  why: string;
  write: boolean;
  /** Without it poolkeeper still works, only less well. */
  optional?: true;
}

/** What to add to the id of a right's `scope`, to grant it no more widely than it is needed. */
export function pathWithin({ within }: Right): string {
  return within === undefined ? '' : `/${within}`;
}
