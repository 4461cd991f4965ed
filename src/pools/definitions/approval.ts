import type { PoolConfig } from '../../config/config.js';
import { digestOf } from '../../core/digest.js';
import { needsNewNodes } from './diff/fields.js';

/** Changes with whatever an approval is about: the parts that need new nodes, and the way to get them. */
export function approvalDigestOf({ definition = {}, replacement }: PoolConfig): string {
  const { timeouts, stopPendingResizeOperation, ...pool } = definition;
  return digestOf(
    [Object.entries(pool).filter(([field]) => needsNewNodes(field)), replacement.keepId ?? false],
    16,
  );
}

export interface Approval {
  type: 'replace';
  change: string;
  shape: string;
  keepId: boolean;
  /** The pool that the plan was made for. */
  batchId: string;
}
