// What is stored about a target from one pass to the next.
import type { DeclaredExtension } from '../../config/targets.js';
import type { Condition } from '../../core/journal.js';
import type {
  Change,
  Extension,
  Labels,
  Monitor,
  TargetInfo,
  ProtectedSettings,
} from '../../core/ports/targets.js';
import type { CertificateReading } from '../../pools/certificates/reading.js';
import type { Pause } from '../../pools/state/state.js';
import type { FormulaMemory } from '../../scaling/formula-policy.js';
import type { ReservationState } from '../../scaling/reservations.js';
import type { SampleHistory } from '../../scaling/samples.js';
import type { SignalReading } from '../../signals/reading.js';

export interface ExtensionRollout {
  /** A digest of the extensions that were declared. */
  revision: string;
  state: 'running' | 'succeeded' | 'rollingBack' | 'rolledBack';
  /** For a rollback: what the changed extensions were, and which ones are new. */
  before: readonly Extension[];
  added: readonly string[];
  failure?: string;
}

/** One call that changes a target. It holds references to secrets, never their values. */
export interface Write {
  change: Change;
  /** Such as `resize from 3 to 5 nodes`. */
  summary: string;
  reason: string;
  vouched?: readonly ProtectedSettings[];
  /** The rollout that it starts or carries on. */
  rollout?: ExtensionRollout;
  by?: string;
}

/** Stored before its write is sent, so it may lack a monitor although Azure has taken it. */
export interface Operation {
  write: Write;
  startedAt: number;
  pollAt: number;
  /** Azure has said that it took the write. */
  accepted?: boolean;
  monitor?: Monitor;
  failedPolls?: number;
}

/** A write that failed. Its kind of change waits until `retryAt`, and the others go on. */
export interface Setback {
  write: Write;
  code: 'WriteRefused' | 'OperationFailed';
  why: string;
  failures: number;
  /** When the first of these failures happened. */
  since?: number;
  retryAt: number;
  lasting: boolean;
}

export interface NodeRequest {
  change: Change & { kind: 'nodes' };
  by: string;
  at: number;
}

/** Plain JSON. As in an account's state, a change to an `asOf` alone is no reason to store it again. */
export interface TargetState extends ReservationState {
  lastCommand: number;
  /** The digest of the config entry that the last pass went by. */
  configDigest?: string;
  /** The last good read. Nothing is written from one that is `outdated`. */
  seen?: { info: TargetInfo; asOf: number; outdated?: boolean };
  unreadable?: { why: string; inARow: number; retryAt: number; lasting: boolean };
  /** Resource Manager asked for no calls until then. */
  quietUntil?: number;
  /** The size when the resource was last seen at rest. */
  nodes?: number;
  firstFixed?: Labels;
  operation?: Operation;
  /** A write that Azure reports as done, kept until a read confirms it. */
  unconfirmed?: Write;
  setbacks?: Partial<Record<Change['kind'], Setback>>;
  queues?: readonly SignalReading[];
  samples?: SampleHistory;
  formula?: FormulaMemory;
  /** Since when it has had more nodes than it needs. */
  spareSince?: number;
  /** Since when its queues have been empty. */
  quietSince?: number;
  /** Since when it has kept spare nodes for their workers' sake. */
  keptSince?: number;
  /** Since when each of its sizing's conditions has lasted, by code. */
  troubledSince?: Record<string, number>;
  certificates?: readonly CertificateReading[];
  /** Since when the nodes have had each certificate's current version. */
  installed?: readonly { key: string; version: string; since: number }[];
  /** The declared extensions that the nodes were last seen to have. */
  extensions?: readonly DeclaredExtension[];
  rollout?: ExtensionRollout;
  nodeRequests?: readonly NodeRequest[];
  pause?: Pause;
  /** Set by pausing everything. It is separate from the target's own pause. */
  fleetPause?: Pause;
  adopted?: boolean;
  lastWithheld?: string;
  status?: { wanted?: number; reason: string; conditions: readonly Condition[] };
  asOf?: number;
}

export const NEW_TARGET: TargetState = { lastCommand: 0 };

/** What one concern, such as size or certificates, makes of a target. */
export interface Plan {
  write?: Write;
  conditions?: readonly Condition[];
  remember?: Partial<TargetState>;
}
