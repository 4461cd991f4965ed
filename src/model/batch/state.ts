// The model's mutable insides. Callers see only the snapshots that views.ts makes of them.
import type {
  Deallocation,
  JobInfo,
  JobNodeStatus,
  JobState,
  NodeCounts,
  NodeInfo,
  NodeState,
  PoolInfo,
  RecentTask,
  ServiceError,
  StartTaskRun,
  TaskCounts,
  TaskState,
} from '../../core/batch.js';
import type { VmSize } from '../../core/ports/accounts.js';
import type { FormulaRun } from '../../formula/language/run-types.js';
import type { JobBody, PoolBody, TaskBody } from './bodies.js';
import type { Script } from './command.js';
import type { Heap } from './heap.js';
import type { LaggingCounts } from './lagging-counts.js';
import type { Ledger } from './ledger.js';
import type { Breakage, NodeSetup } from './records.js';
import type { Sample, SampleLog } from './samples.js';

export type NodeKind = keyof NodeCounts;

export const NODE_KINDS: readonly NodeKind[] = ['dedicated', 'spot'];

/** A resize under way. It ends when nothing in it is outstanding. */
export interface Resize {
  readonly orders: Set<NodeCounts>;
  readonly leaving: Set<Node>;
  /** What the native autoscaler will still take away, as nodes come free. */
  readonly owed: NodeCounts;
  /** Where nodes have several slots, those chosen to settle `owed`. They take no new tasks. */
  readonly closed: Set<Node>;
  deallocation: Deallocation;
  readonly errors: ServiceError[];
  /** It waits for its timeout or for the end of `stopping`. */
  held: boolean;
}

export interface AutoScale {
  readonly formula: string;
  readonly interval: string;
  readonly enabledAt: number;
  readonly samples: SampleLog;
  last?: { at: number; run: FormulaRun };
}

export interface Pool {
  readonly key: string;
  readonly createdAt: number;
  readonly ledger: Ledger;
  body: PoolBody;
  size: VmSize;
  slots: number;
  etag: string;
  lastModified: number;
  state: PoolInfo['state'];
  stateSince: number;
  allocation: PoolInfo['allocation'];
  allocationSince: number;
  target: NodeCounts;
  readonly current: NodeCounts;
  resize?: Resize;
  resizeTimeoutMs: number;
  resizeErrors: readonly ServiceError[];
  autoScale?: AutoScale;
  /** When a call last turned autoscale on, even if it is off again. */
  autoScaleAskedAt?: number;
  newNodeFault?: Breakage;
  readonly nodes: Map<string, Node>;
  /** Empty nodes that can take a task, the longest idle first. */
  readonly idle: Set<Node>;
  /** Busy nodes that can take another. */
  readonly partlyFree: Set<Node>;
  readonly draining: Set<Node>;
  info?: PoolInfo;
  nodeList?: NodeInfo[];
  /** The autoscaler's last sample, for as long as nothing has changed. */
  sample?: Sample;
}

/** A node that takes no new tasks, and leaves, reboots or stops once it is empty. */
export interface Drain {
  readonly goal: 'remove' | 'reboot' | 'deallocate';
  readonly keepsData: boolean;
  wakeAt?: number;
}

export interface Node {
  readonly id: string;
  readonly pool: Pool;
  readonly kind: NodeKind;
  readonly allocatedAt: number;
  readonly joinedBroken: boolean;
  /** `ready` shows as idle, running or offline. */
  phase: Exclude<NodeState, 'idle' | 'running' | 'offline'> | 'ready';
  /** Goes up at each change of phase, which cancels the steps that were due. */
  epoch: number;
  state: NodeState;
  stateSince: number;
  /** When it became ready, or last ran out of tasks. */
  emptiedAt?: number;
  billedSince?: number;
  bootedAt?: number;
  schedulingEnabled: boolean;
  drain?: Drain;
  fault?: Breakage;
  errors: readonly ServiceError[];
  setup?: NodeSetup;
  startTaskRun?: StartTaskRun;
  runs: readonly Run[];
  usedSlots: number;
  readonly endedTasks: RecentTask[];
  totalTasksRun: number;
  totalTasksSucceeded: number;
  reboots: number;
  /** Until when each ended task's files are kept here; `undefined` stands for all forgotten tasks. */
  readonly retained: Map<Task | undefined, number>;
  readonly visits: Map<Job, Visit>;
  info?: NodeInfo;
}

/** A job's preparation and release on one node. */
export interface Visit extends Pick<JobNodeStatus, 'preparation' | 'release'> {
  /** The node has rebooted since, so the next task prepares it again. */
  stale: boolean;
}

/** Tasks added in bulk that have no objects of their own yet. */
export interface Lot {
  readonly spec: TaskSpec;
  readonly createdAt: number;
  nextSerial: number;
  left: number;
  next?: Lot;
}

export interface Dependencies {
  /** The ids, in lower case, of the tasks whose dependents may run. */
  readonly satisfied: Set<string>;
  readonly satisfiedNumbers: Set<number>;
  readonly waitingOnId: Map<string, Task[]>;
  readonly waitingOnRange: Set<{ start: number; end: number; missing: number; task: Task }>;
}

export interface Job {
  readonly key: string;
  readonly createdAt: number;
  body: JobBody;
  poolId: string;
  ledger: Ledger;
  etag: string;
  lastModified: number;
  state: JobState;
  stateSince: number;
  endedAt?: number;
  terminateReason?: string;
  /** What a task's end asks of the job. */
  verdict?: { action: 'terminate' | 'disable'; reason: string };
  readonly tasks: Map<string, Task>;
  /** Tasks that could start, oldest first, in one lane for each kind of place that they need. */
  readonly lanes: Map<string, Heap<Task>>;
  /** How many could start, a multi-instance task counting once per instance. */
  ready: number;
  readonly runs: Set<Run>;
  /** For each lane that has any, its chain of lots. */
  readonly lots: Map<Heap<Task>, { first: Lot; last: Lot }>;
  bulkTasksNamed: number;
  readonly dependencies: Dependencies;
  readonly visits: Map<Node, Visit>;
  readonly counts: LaggingCounts;
  wrongCounts?: { counts: TaskCounts; until: number };
  info?: JobInfo;
}

/** What a task's body means to the model. Tasks added in bulk share one. */
export interface TaskSpec extends Script {
  readonly body: TaskBody;
  readonly lane: string;
  readonly slots: number;
  readonly instances: number;
  readonly exclusive: boolean;
  readonly allowsSpot: boolean;
  readonly endsJob: boolean;
  readonly maxRetries: number;
  readonly maxWallClockMs: number;
  readonly retentionMs: number;
}

export interface Outcome {
  exitCode?: number;
  failure?: ServiceError;
}

export interface Task {
  readonly id: string;
  readonly job: Job;
  readonly spec: TaskSpec;
  /** Its place in the account's order of arrival. */
  readonly serial: number;
  readonly createdAt: number;
  state: TaskState;
  stateSince: number;
  queued: boolean;
  unmetDependencies: number;
  run?: Run;
  lastRun?: Run;
  outcome?: Outcome;
  runs: number;
  retryCount: number;
  requeueCount: number;
}

export interface Run {
  readonly task: Task;
  /** More than one for a multi-instance task; the first is the primary. */
  readonly nodes: readonly [Node, ...Node[]];
  readonly startedAt: number;
}
