export type Service = 'batch' | 'arm' | 'serviceBus' | 'keyVault' | 'storageQueue' | 'prometheus';

/** One request, as role-based access control sees it. */
export interface Call {
  service: Service;
  /** The `Authorization` header. */
  authorization: string | undefined;
  /** Azure's name for the operation, such as `Microsoft.Batch/batchAccounts/pools/write`. */
  action: string;
  /** The Resource Manager id of what is acted on. */
  scope: string;
  write: boolean;
}

/** 401 for a bad token, 403 for a missing right, or an injected fault. */
export interface Refusal {
  status: number;
  retryAfterSeconds?: number;
}

/**
 * Every stand-in asks the gate before it serves a request, and words a refusal as its service would.
 * The gate counts the call, checks token and rights, and plays the faults that were asked for.
 */
export interface Gate {
  admit(call: Call): Promise<Refusal | undefined>;
}
