/**
 * Where a formula is to run: `anywhere` allows all that the engine knows, `pool` is a pool in poolkeeper's
 * config, `target` a resource that is not a Batch pool, and `native` Batch's own autoscaler.
 */
export type FormulaUse = 'anywhere' | 'pool' | 'target' | 'native';

export interface CheckOptions {
  /** The default is `anywhere`. */
  use?: FormulaUse;
  /** The names that `$Queue_<name>` may have. Without it, `anywhere` allows any and the other uses none. */
  queues?: readonly string[];
  /** The same, for `$Signal_<name>`. */
  signals?: readonly string[];
  /** Something outside the formula caps the pool, so it needs no upper bound of its own. */
  bounded?: boolean;
  /** The pool's task slots per node, where they are known. */
  slotsPerNode?: number;
}
