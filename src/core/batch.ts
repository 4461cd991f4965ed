// What Batch tells us about pools, nodes, jobs and tasks, in our own words.

/** How Batch places tasks on nodes of several slots: on the emptiest node, or on the fullest. */
export const FILL_TYPES = ['spread', 'pack'] as const;
export type FillType = (typeof FILL_TYPES)[number];

export type Deallocation = 'requeue' | 'terminate' | 'taskcompletion' | 'retaineddata';

/** The code with which Batch refuses a pool that refers to its retired certificate store. */
export const CERTIFICATE_RETIRED = 'CertificateRetired';

export interface NodeCounts {
  dedicated: number;
  spot: number;
}

export interface NameValue {
  name: string;
  value?: string;
}

export interface ServiceError {
  code: string;
  message: string;
}

/** Batch's own shape. Fields that we do not look into are carried along untouched. */
export interface StartTask {
  commandLine: string;
  environmentSettings?: NameValue[];
  resourceFiles?: { httpUrl?: string; storageContainerUrl?: string; [field: string]: unknown }[];
  maxTaskRetryCount?: number;
  waitForSuccess?: boolean;
  [field: string]: unknown;
}

export interface ImageReference {
  publisher?: string;
  offer?: string;
  sku?: string;
  version?: string;
  virtualMachineImageId?: string;
  sharedGalleryImageId?: string;
  communityGalleryImageId?: string;
}

export interface VmExtension {
  name: string;
  publisher: string;
  type: string;
  settings?: unknown;
}

/** An item of a list. One that Batch describes badly is still listed, so that it never passes for gone. */
interface Listed {
  /** What is wrong with it. The other fields are then only guesses, and nothing may be done to it. */
  unreadable?: string;
}

export interface PoolInfo extends Listed {
  id: string;
  /** Changes with settings and targets, but not when a resize ends or a node changes. */
  etag: string;
  createdAt: number;
  state: 'active' | 'deleting';
  allocation: 'steady' | 'resizing' | 'stopping';
  allocationSince: number;
  /** Lower case, as the data plane gives it. */
  vmSize: string;
  slotsPerNode: number;
  fill: FillType;
  target: NodeCounts;
  /** Spot includes preempted nodes. */
  current: NodeCounts;
  /** As it was created, or as its last resize set it. */
  resizeTimeoutMs?: number;
  /** Of the last resize. They stay until the next one. */
  resizeErrors: readonly ServiceError[];
  /** Present while Batch's own autoscaler is on. `interval` is ISO 8601, as Batch gave it. */
  autoScale?: { formula: string; interval: string };
  startTask?: StartTask;
  metadata: readonly NameValue[];
  image?: ImageReference;
  nodeAgentSku?: string;
  extensions: readonly VmExtension[];
  /** Batch gives the ids back in lower case. */
  applicationPackages: readonly { applicationId: string; version?: string }[];
  /**
   * Batch's list does not show this. A pass adds it once Batch has refused the pool for referring to its retired
   * certificate store: the thumbprints, or none where they could not be read.
   */
  certificateReferences?: readonly string[];
  /** The pool's user-assigned identities. */
  identities: readonly { resourceId: string; clientId?: string }[];
}

export type NodeState =
  | 'creating'
  | 'starting'
  | 'waitingforstarttask'
  | 'starttaskfailed'
  | 'idle'
  | 'running'
  | 'rebooting'
  | 'reimaging'
  | 'offline'
  | 'unusable'
  | 'unknown'
  | 'leavingpool'
  | 'preempted'
  | 'upgradingos'
  | 'deallocating'
  | 'deallocated';

export interface StartTaskRun {
  state: 'running' | 'completed';
  startedAt: number;
  endedAt?: number;
  exitCode?: number;
  result?: 'success' | 'failure';
  failure?: ServiceError;
}

export interface RecentTask {
  jobId: string;
  taskId: string;
  startedAt: number;
  /** Absent while it runs. */
  endedAt?: number;
}

export interface NodeInfo extends Listed {
  id: string;
  /** Batch reuses ids, so a node is identified by its id and this time together. */
  allocatedAt: number;
  state: NodeState;
  stateSince: number;
  bootedAt?: number;
  dedicated: boolean;
  schedulingEnabled: boolean;
  runningTasks: number;
  runningSlots: number;
  /** Tasks that have ended on this node. */
  totalTasksRun: number;
  /** The running tasks and the last few that ended. Batch does not say how many it keeps. */
  recentTasks: readonly RecentTask[];
  startTaskRun?: StartTaskRun;
  errors: readonly ServiceError[];
}

export type JobState =
  'active' | 'disabling' | 'disabled' | 'enabling' | 'terminating' | 'completed' | 'deleting';

export interface JobInfo extends Listed {
  id: string;
  etag: string;
  createdAt: number;
  state: JobState;
  stateSince: number;
  /** The pool that it runs on, an auto pool included. */
  poolId?: string;
  priority: number;
  /** Absent where there is no cap. */
  maxParallelTasks?: number;
  usesTaskDependencies: boolean;
  hasPreparationTask: boolean;
  hasReleaseTask: boolean;
  metadata?: readonly NameValue[];
  /** `exclusive` where no other task may share the manager's node. */
  manager?: { taskId: string; exclusive: boolean; allowSpot: boolean };
}

export interface StateCounts {
  active: number;
  running: number;
  succeeded: number;
  failed: number;
}

/** Batch's aggregate, which lags. `active` includes tasks that wait on dependencies. */
export interface TaskCounts {
  tasks: StateCounts;
  slots: StateCounts;
}

export type TaskState = 'active' | 'preparing' | 'running' | 'completed';

export interface TaskInfo {
  id: string;
  state: TaskState;
  createdAt: number;
  requiredSlots: number;
  /** Nodes that a multi-instance task needs at once; 1 for any other. */
  instances: number;
  dependsOn?: { taskIds: string[]; taskIdRanges: { start: number; end: number }[] };
  nodeId?: string;
  startedAt?: number;
  endedAt?: number;
  result?: 'success' | 'failure';
  /** For a failed task: its exit conditions let the tasks that depend on it run all the same. */
  satisfiesDependents?: boolean;
  /** How long its files stay on the node after it ends. */
  retentionMs: number;
}

/** Where a job's preparation and release tasks stand on one node that the job has used. */
export interface JobNodeStatus {
  poolId: string;
  nodeId: string;
  preparation: 'running' | 'succeeded' | 'failed';
  release: 'notStarted' | 'running' | 'completed';
}

export interface SupportedImage {
  nodeAgentSku: string;
  image: ImageReference;
  os: 'linux' | 'windows';
  endOfLife?: number;
}
