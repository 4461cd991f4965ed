export interface CoreQuota {
  dedicatedCores: number;
  spotCores: number;
  /** Dedicated cores by VM family in lower case. Absent where families are not enforced. */
  perFamily?: Record<string, number>;
}

export interface AccountInfo {
  /** The data plane's origin, with its scheme. */
  batchUrl: string;
  location: string;
  /** Absent in user-subscription mode, where the account has no core quota of its own. */
  quota?: CoreQuota;
  poolQuota: number;
  jobQuota: number;
}

/** Name and family are in lower case. */
export interface VmSize {
  name: string;
  family: string;
  cores: number;
  /** When Batch's support for it ends, where that has been announced. */
  endOfLife?: number;
}

/** Batch accounts as Resource Manager shows them. Fails only with `AzureError`. */
export interface AccountsPort {
  getAccount(accountId: string): Promise<AccountInfo>;
  listVmSizes(accountId: string, location: string): Promise<VmSize[]>;
}
