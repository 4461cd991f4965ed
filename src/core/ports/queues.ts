/** Where a source of demand is read. It is plain data, and each source adds its own fields. */
export interface SignalAddress {
  kind: string;
}

/** `namespace` is a host name or a Resource Manager id. */
export type BusAddress =
  | { kind: 'queue'; namespace: string; queue: string }
  | { kind: 'subscription'; namespace: string; topic: string; subscription: string };

export interface StorageAddress {
  kind: 'storage';
  /** The queue service's URL. */
  storageAccount: string;
  queue: string;
}

export type QueueAddress = BusAddress | StorageAddress;

export interface QueueDepth {
  /** Messages that wait or are being worked on. Never scheduled or dead-lettered ones. Of a signal, its value. */
  active: number;
  /** The entity's status where it hands out no messages, such as `ReceiveDisabled`. */
  blockedBy?: string;
  requiresSession?: boolean;
}

/** What queues are counted through. Fails with `AzureError`. */
export interface QueuesPort {
  /** Asks the queue's own host. A reply that holds no count is a failure, never zero. */
  depth(address: QueueAddress): Promise<QueueDepth>;
  /** The JSON at a path of Resource Manager, query included. `what` finishes the sentence "Could not ...". */
  getResource(what: string, path: string): Promise<unknown>;
}
