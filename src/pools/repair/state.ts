/** A node that broke. Its evidence has been journalled. */
export interface Case {
  /** As `keyOf` gives it. */
  key: string;
  nodeId: string;
  openedAt: number;
  why: string;
  /** It came back by itself. */
  curedAt?: number;
}

/** While repair is halted the pool buys only one node at a time, as a probe. */
export interface Halt {
  failedProbes: number;
  probeAt: number;
}

export interface RepairState {
  cases: readonly Case[];
  /** Nodes allocated after this are replacements. */
  since: number;
  lastBreakAt: number;
  /** Replacements that failed in a row. */
  failures: number;
  /** What the last of them failed with. */
  error?: string;
  halt?: Halt;
}

/** Gives new nodes a fresh chance. */
export function withFailuresReset(state: RepairState, now: number): RepairState {
  return { cases: state.cases, lastBreakAt: state.lastBreakAt, since: now, failures: 0 };
}

declare module '../state/state.js' {
  interface PoolState {
    repair?: RepairState;
  }
}
