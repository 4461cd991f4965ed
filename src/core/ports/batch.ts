// All that poolkeeper asks of Batch's data plane.
import type {
  Deallocation,
  JobInfo,
  JobNodeStatus,
  NameValue,
  NodeCounts,
  NodeInfo,
  PoolInfo,
  ServiceError,
  StartTask,
  SupportedImage,
  TaskCounts,
  TaskInfo,
  TaskState,
} from '../batch.js';

export const MAX_NODES_PER_REMOVAL = 100;
export const MAX_TASKS_PER_CALL = 100;

/** A job or task as Batch's REST API spells it. */
export interface WireResource {
  id: string;
  [field: string]: unknown;
}

export interface AddTaskResult {
  taskId: string;
  /** `exists`: added earlier. `refused`: can never be added. `failed`: worth another try. */
  outcome: 'added' | 'exists' | 'refused' | 'failed';
  error?: ServiceError;
}

export interface PoolPatch {
  /** `null` removes it. */
  startTask?: StartTask | null;
  metadata?: NameValue[];
  applicationPackageReferences?: { applicationId: string; version?: string }[];
  /** Sent at the old API version, so it goes alone. */
  clearCertificateReferences?: true;
}

export interface PoolCalls {
  listPools(): Promise<PoolInfo[]>;
  getPool(poolId: string): Promise<PoolInfo>;
  resize(
    poolId: string,
    target: NodeCounts,
    deallocation: Deallocation,
    etag?: string,
    timeoutMs?: number,
  ): Promise<void>;
  stopResize(poolId: string): Promise<void>;
  removeNodes(
    poolId: string,
    nodeIds: readonly string[],
    deallocation: Deallocation,
    timeoutMs?: number,
  ): Promise<void>;
  /** Changes what nodes take on when they next boot. Each part named is replaced whole. */
  patchPool(poolId: string, patch: PoolPatch, etag?: string): Promise<void>;
  /** Bookkeeping that no node sees. It replaces the whole list, others' entries too, hence the ETag. */
  setMetadata(poolId: string, metadata: NameValue[], etag: string): Promise<void>;
  enableAutoScale(poolId: string, formula: string, interval: string, etag?: string): Promise<void>;
  disableAutoScale(poolId: string): Promise<void>;
  listSupportedImages(): Promise<SupportedImage[]>;
  /** The pools that refer to Batch's retired store. It takes an API version that is retiring, so expect it to fail. */
  listCertificateReferences(): Promise<{ poolId: string; thumbprints: string[] }[]>;
}

export interface NodeCalls {
  listNodes(poolId: string): Promise<NodeInfo[]>;
  /** Always with `taskcompletion`. */
  disableScheduling(poolId: string, nodeId: string): Promise<void>;
  enableScheduling(poolId: string, nodeId: string): Promise<void>;
  /** Always with `taskcompletion`. Batch takes it only for a node that is idle or running. */
  rebootNode(poolId: string, nodeId: string): Promise<void>;
  /** The end of a file on the node, such as `startup/stderr.txt`. */
  readFileTail(poolId: string, nodeId: string, path: string, bytes: number): Promise<string>;
}

export interface JobCalls {
  /** `open` is every job that is not completed. */
  listJobs(which: 'open' | 'all'): Promise<JobInfo[]>;
  getJob(jobId: string): Promise<JobInfo>;
  taskCounts(jobId: string): Promise<TaskCounts>;
  /** Stops after `limit` tasks; `complete` says whether that was all of them. */
  listTasks(
    jobId: string,
    query: { states?: readonly TaskState[]; limit: number },
  ): Promise<{ tasks: TaskInfo[]; complete: boolean }>;
  /** Only for a job that has a preparation task. */
  listJobNodes(jobId: string): Promise<JobNodeStatus[]>;
  addJob(job: WireResource): Promise<void>;
  /** One call: at most `MAX_TASKS_PER_CALL` tasks and under 1 MB. */
  addTasks(jobId: string, tasks: readonly WireResource[]): Promise<AddTaskResult[]>;
  /** Always with `wait`, so running tasks finish. */
  disableJob(jobId: string): Promise<void>;
  enableJob(jobId: string): Promise<void>;
  /** The job must be disabled. */
  moveJob(jobId: string, poolId: string): Promise<void>;
}

/**
 * One account's data plane. Lists follow every page. Each call is tried once and fails only with
 * `AzureError`: the next pass is the retry.
 */
export type BatchPort = PoolCalls & NodeCalls & JobCalls;
