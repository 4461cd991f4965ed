// Pools, jobs and tasks in Batch's REST shape. Fields that the model does not read are kept as given.
import type { Deallocation, ImageReference, NameValue, StartTask, VmExtension } from '../../core/batch.js';
import type { WireResource } from '../../core/ports/batch.js';

export interface PackageReference {
  applicationId: string;
  version?: string;
}

export interface PoolBody extends WireResource {
  vmSize: string;
  taskSlotsPerNode?: number;
  taskSchedulingPolicy?: { nodeFillType?: string };
  targetDedicatedNodes?: number;
  targetLowPriorityNodes?: number;
  resizeTimeout?: string;
  enableAutoScale?: boolean;
  autoScaleFormula?: string;
  autoScaleEvaluationInterval?: string;
  startTask?: StartTask;
  metadata?: NameValue[];
  applicationPackageReferences?: PackageReference[];
  certificateReferences?: { thumbprint: string; [field: string]: unknown }[];
  identity?: { type?: string; userAssignedIdentities?: { resourceId: string; clientId?: string }[] };
  virtualMachineConfiguration?: {
    imageReference?: ImageReference;
    nodeAgentSKUId?: string;
    extensions?: VmExtension[];
    [field: string]: unknown;
  };
}

/** Each property named is replaced whole, and `null` removes it. */
export type Changes<Body> = { [Field in keyof Body]?: Body[Field] | null };

export interface ResizeRequest {
  dedicated?: number;
  spot?: number;
}

export interface ResizeOptions {
  /** Batch's default is `requeue`. */
  deallocation?: Deallocation;
  /** ISO 8601. */
  resizeTimeout?: string;
  etag?: string;
}

interface Constraints {
  maxTaskRetryCount?: number;
  maxWallClockTime?: string;
  retentionTime?: string;
}

export interface ExitOptions {
  jobAction?: string;
  dependencyAction?: string;
}

export interface TaskBody extends WireResource {
  commandLine: string;
  requiredSlots?: number;
  constraints?: Constraints;
  dependsOn?: { taskIds?: string[]; taskIdRanges?: { start: number; end: number }[] };
  multiInstanceSettings?: { numberOfInstances?: number; [field: string]: unknown };
  exitConditions?: {
    exitCodes?: { code: number; exitOptions?: ExitOptions }[];
    exitCodeRanges?: { start: number; end: number; exitOptions?: ExitOptions }[];
    default?: ExitOptions;
  };
}

export interface ManagerBody extends TaskBody {
  runExclusive?: boolean;
  allowLowPriorityNode?: boolean;
  killJobOnCompletion?: boolean;
}

export interface JobBody extends WireResource {
  poolInfo: {
    poolId?: string;
    autoPoolSpecification?: {
      autoPoolIdPrefix?: string;
      keepAlive?: boolean;
      pool?: { vmSize: string; [field: string]: unknown };
      [field: string]: unknown;
    };
  };
  priority?: number;
  maxParallelTasks?: number;
  usesTaskDependencies?: boolean;
  metadata?: NameValue[];
  onAllTasksComplete?: string;
  onTaskFailure?: string;
  constraints?: Constraints;
  jobManagerTask?: ManagerBody;
  jobPreparationTask?: { commandLine: string; waitForSuccess?: boolean; [field: string]: unknown };
  jobReleaseTask?: { commandLine: string; [field: string]: unknown };
}

/** What becomes of a job's running tasks when it is disabled. */
export type DisableTasks = 'requeue' | 'terminate' | 'wait';
