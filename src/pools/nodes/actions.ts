import type { PoolInfo } from '../../core/batch.js';
import type { JournalEntry } from '../../core/journal.js';
import type { Fields } from '../../core/plain-data.js';

export type LifecycleAction =
  /** Its Key Vault references are resolved only as the call is made. */
  | { kind: 'patchPool'; revision: NodeRevision; reason: string }
  /** Batch reboots no node that is out of scheduling, so those that are `cordoned` are put back just before. */
  | { kind: 'rebootNodes'; nodeIds: string[]; cordoned: string[]; reason: string };

/** Something for the journal that is not a call to Azure. */
export type Note = Pick<JournalEntry, 'kind' | 'reason' | 'by' | 'details'>;

export interface NodeRevision {
  /** The same for revisions that mean the same. */
  id: string;
  /**
   * In Batch's shape, but a Key Vault reference stays one, and a `ConfigPointer` may stand for a secret that
   * is written out in the config. Absent for none.
   */
  startTask?: Fields;
  /** Absent where the config leaves them to others. */
  packages?: PoolInfo['applicationPackages'];
  /** When one of them last came to stand for another zip, which the pool itself does not show. */
  packagesChangedAt?: number;
}
