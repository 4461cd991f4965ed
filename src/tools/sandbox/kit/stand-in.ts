export type Service = 'batch' | 'arm' | 'serviceBus' | 'keyVault' | 'storageQueue' | 'prometheus';

export type BatchApi = 'batch' | 'batchManagement';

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
  /** Of a call to Batch, on either plane. */
  api?: { name: BatchApi; version: string; userAgent?: string | null };
  /** How long the service works on it before it gives up. */
  timeoutMs?: number;
}

/** 401 for a bad token, 403 for a missing right, or an injected fault. */
export interface Refusal {
  status: number;
  retryAfterSeconds?: number;
  timedOut?: boolean;
}

/** Fields that Batch leaves out of one item, as its specification allows. */
export interface Omission {
  kind: 'pool' | 'node' | 'job';
  id: string;
  fields: readonly string[];
}

/**
 * Every stand-in asks the gate before it serves a request, and words a refusal as its service would.
 * The gate counts the call, checks token and rights, and plays the faults that were asked for.
 */
export interface Gate {
  readonly omissions?: readonly Omission[];
  admit(call: Call): Promise<Refusal | undefined>;
}
