import type {
  Deallocation,
  JobInfo,
  JobNodeStatus,
  NodeInfo,
  PoolInfo,
  SupportedImage,
  TaskCounts,
  TaskInfo,
  TaskState,
} from '../../core/batch.js';
import type { AddTaskResult, PoolPatch, WireResource } from '../../core/ports/batch.js';
import type { Changes, DisableTasks, JobBody, PoolBody, ResizeOptions, ResizeRequest } from './bodies.js';
import { advance } from './engine.js';
import * as faults from './faults.js';
import * as jobs from './job-calls.js';
import { sumFigures } from './ledger.js';
import * as native from './native-autoscale.js';
import * as nodes from './node-calls.js';
import * as inspection from './node-inspection.js';
import type { AccountLimits, ModelOptions, Quirks } from './options.js';
import * as pools from './pool-calls.js';
import type {
  AutoScaleRun,
  Breakage,
  Figures,
  JobRecord,
  ModelEvent,
  NodeRecord,
  PoolNodeCounts,
  PoolRecord,
  TaskRecord,
} from './records.js';
import * as spot from './spot.js';
import * as tasks from './task-calls.js';
import * as views from './views.js';
import { World } from './world.js';

/**
 * One Batch account. Time moves only in `advanceTo`; every other call takes effect at `now` and refuses
 * with `BatchRefusal`. What it returns never changes, and is the same object until the thing itself does.
 */
export class BatchModel {
  private readonly world: World;

  constructor(options: ModelOptions = {}) {
    this.world = new World(options);
  }

  get now(): number {
    return this.world.now;
  }

  /**
   * Plays everything up to `time`; an earlier time does nothing. The native autoscaler's sample and
   * evaluation at `time` itself wait until time moves on, so they see the tasks that arrive at `time`.
   */
  advanceTo(time: number): void {
    advance(this.world, time);
  }

  // Pools

  listPools(): PoolInfo[] {
    return views.poolList(this.world);
  }

  getPool(poolId: string): PoolInfo {
    return views.poolInfo(pools.readablePool(this.world, poolId));
  }

  poolRecord(poolId: string): PoolRecord {
    return views.poolRecord(this.world.pool(poolId));
  }

  /** `body` is a `PoolBody`. */
  addPool(body: WireResource): void {
    this.settle(pools.addPool(this.world, body));
  }

  /** A property that is fixed once a node exists, such as `vmSize`, needs an empty pool. */
  updatePool(poolId: string, changes: Changes<PoolBody>, etag?: string): void {
    pools.updatePool(this.world, poolId, changes, etag);
  }

  patchPool(poolId: string, patch: PoolPatch, etag?: string): void {
    const { clearCertificateReferences, ...changes } = patch;
    this.updatePool(
      poolId,
      { ...changes, ...(clearCertificateReferences && { certificateReferences: [] }) },
      etag,
    );
  }

  deletePool(poolId: string, etag?: string): void {
    this.settle(pools.deletePool(this.world, poolId, etag));
  }

  resize(poolId: string, target: ResizeRequest, options: ResizeOptions = {}): void {
    this.settle(pools.resize(this.world, poolId, target, options));
  }

  stopResize(poolId: string, etag?: string): void {
    this.settle(pools.stopResize(this.world, poolId, etag));
  }

  removeNodes(poolId: string, nodeIds: readonly string[], options: ResizeOptions = {}): void {
    this.settle(pools.removeNodes(this.world, poolId, nodeIds, options));
  }

  /** Evaluates at once and then at every `interval` (ISO 8601). What is left out is kept as it was. */
  enableAutoScale(poolId: string, formula?: string, interval?: string, etag?: string): void {
    this.settle(pools.enableAutoScale(this.world, poolId, { formula, interval }, etag));
  }

  disableAutoScale(poolId: string): void {
    this.settle(pools.disableAutoScale(this.world, poolId));
  }

  /** Runs a formula without applying it. */
  evaluateAutoScale(poolId: string, formula: string): AutoScaleRun {
    return native.tryFormula(this.world, this.world.pool(poolId), formula);
  }

  listSupportedImages(): SupportedImage[] {
    return [...this.world.images];
  }

  /** What only the old API versions show. */
  listCertificateReferences(): { poolId: string; thumbprints: string[] }[] {
    return [...this.world.pools.values()].flatMap(({ body: { id, certificateReferences = [] } }) =>
      certificateReferences.length > 0
        ? { poolId: id, thumbprints: certificateReferences.map(({ thumbprint }) => thumbprint) }
        : [],
    );
  }

  // Nodes

  listNodes(poolId: string): NodeInfo[] {
    return views.nodeList(this.world.pool(poolId));
  }

  nodeRecord(poolId: string, nodeId: string): NodeRecord {
    return inspection.nodeRecord(this.world, this.world.node(poolId, nodeId));
  }

  nodeCounts(): PoolNodeCounts[] {
    return [...this.world.pools.values()].map(views.nodeCounts);
  }

  disableScheduling(poolId: string, nodeId: string, option: Deallocation = 'requeue'): void {
    this.settle(nodes.disableScheduling(this.world, this.world.node(poolId, nodeId), option));
  }

  deallocateNode(poolId: string, nodeId: string, option: Deallocation = 'requeue'): void {
    this.settle(nodes.deallocateNode(this.world, this.world.node(poolId, nodeId), option));
  }

  startNode(poolId: string, nodeId: string): void {
    this.settle(nodes.startNode(this.world, this.world.node(poolId, nodeId)));
  }

  enableScheduling(poolId: string, nodeId: string): void {
    this.settle(nodes.enableScheduling(this.world, this.world.node(poolId, nodeId)));
  }

  rebootNode(poolId: string, nodeId: string, option: Deallocation = 'requeue'): void {
    this.settle(nodes.rebootNode(this.world, this.world.node(poolId, nodeId), option));
  }

  /** A node has `startup/stdout.txt` and `startup/stderr.txt` once its start task has begun. */
  readFile(poolId: string, nodeId: string, path: string): string {
    return inspection.readFile(this.world.node(poolId, nodeId), path);
  }

  // Jobs

  listJobs(which: 'open' | 'all' = 'all'): JobInfo[] {
    return views.jobList(this.world, which);
  }

  getJob(jobId: string): JobInfo {
    return views.jobInfo(this.world.job(jobId));
  }

  jobRecord(jobId: string): JobRecord {
    return views.jobRecord(this.world.job(jobId));
  }

  /** `body` is a `JobBody`. Its pool need not exist yet. */
  addJob(body: WireResource): void {
    this.settle(jobs.addJob(this.world, body));
  }

  /** Another `poolInfo` needs a disabled job. */
  patchJob(jobId: string, changes: Changes<JobBody>, etag?: string): void {
    this.settle(jobs.patchJob(this.world, jobId, changes, etag));
  }

  disableJob(jobId: string, running: DisableTasks = 'wait', etag?: string): void {
    this.settle(jobs.disableJob(this.world, jobId, running, etag));
  }

  enableJob(jobId: string, etag?: string): void {
    this.settle(jobs.enableJob(this.world, jobId, etag));
  }

  terminateJob(jobId: string, reason = 'UserTerminate', etag?: string): void {
    this.settle(jobs.terminateJob(this.world, jobId, reason, etag));
  }

  deleteJob(jobId: string, etag?: string): void {
    this.settle(jobs.deleteJob(this.world, jobId, etag));
  }

  /** As Batch gives them: `timings.countsLagMs` old. */
  taskCounts(jobId: string): TaskCounts {
    return views.reportedCounts(this.world, this.world.job(jobId));
  }

  /** As they really are. */
  exactTaskCounts(jobId: string): TaskCounts {
    return this.world.job(jobId).counts.exact();
  }

  listJobNodes(jobId: string): JobNodeStatus[] {
    return jobs.listJobNodes(this.world.job(jobId));
  }

  // Tasks

  /** `body` is a `TaskBody`. */
  addTask(jobId: string, body: WireResource): void {
    this.settle(tasks.addTask(this.world, jobId, body));
  }

  addTasks(jobId: string, bodies: readonly WireResource[]): AddTaskResult[] {
    return this.settle(tasks.addTasks(this.world, jobId, bodies));
  }

  /** Any number of tasks of one length and width, named `task-<n>`. They take no memory while they wait. */
  addBulkTasks(jobId: string, count: number, durationMs: number, slots = 1): void {
    this.settle(tasks.addBulkTasks(this.world, jobId, count, durationMs, slots));
  }

  listTasks(
    jobId: string,
    query: { states?: readonly TaskState[]; limit?: number } = {},
  ): { tasks: TaskInfo[]; complete: boolean } {
    return tasks.listTasks(this.world, jobId, query.states, query.limit ?? Infinity);
  }

  taskRecord(jobId: string, taskId: string): TaskRecord {
    return views.taskRecord(tasks.findTask(this.world, jobId, taskId));
  }

  terminateTask(jobId: string, taskId: string, etag?: string): void {
    this.settle(tasks.terminateTask(this.world, tasks.findTask(this.world, jobId, taskId, etag)));
  }

  reactivateTask(jobId: string, taskId: string, etag?: string): void {
    this.settle(tasks.reactivateTask(this.world, tasks.findTask(this.world, jobId, taskId, etag)));
  }

  deleteTask(jobId: string, taskId: string, etag?: string): void {
    this.settle(tasks.deleteTask(this.world, tasks.findTask(this.world, jobId, taskId, etag)));
  }

  // Quota and faults

  get quota(): Readonly<AccountLimits> {
    return this.world.limits;
  }

  /** Nodes that exist stay, even above a lowered quota. */
  setQuota(changes: Partial<AccountLimits>): void {
    this.world.setLimits(changes);
  }

  setQuirks(changes: Quirks): void {
    Object.assign(this.world.quirks, changes);
  }

  /** Takes up to `count` Spot nodes and returns their ids. */
  preempt(poolId: string, count: number, restoreAfterMs = this.world.timings.spotRestoreMs): string[] {
    return this.settle(spot.preemptSome(this.world, this.world.pool(poolId), count, restoreAfterMs));
  }

  /** Preempts every Spot node of the account now. None can be had until the outage ends. */
  startSpotOutage(durationMs: number): void {
    this.settle(spot.startOutage(this.world, durationMs));
  }

  /** Breaks the nodes named, or up to that many working ones, and returns their ids. */
  breakNodes(poolId: string, which: number | readonly string[], how: Breakage = {}): string[] {
    return this.settle(faults.breakNodes(this.world, poolId, which, how));
  }

  upgradeOs(poolId: string, nodeId: string, durationMs: number): void {
    this.settle(nodes.upgradeOs(this.world, this.world.node(poolId, nodeId), durationMs));
  }

  /** Until it is cleared, nodes that join the pool break at every boot. */
  setNewNodeFault(poolId: string, how: Breakage | undefined): void {
    this.world.pool(poolId).newNodeFault = how;
  }

  /** Makes a pool look as if it dated from before Batch retired its certificate store. */
  seedCertificateReferences(poolId: string, thumbprints: readonly string[]): void {
    faults.seedCertificateReferences(this.world, poolId, thumbprints);
  }

  /** For a while the job reports these counts, whatever its tasks do. `slots` defaults to `tasks`. */
  overrideTaskCounts(jobId: string, counts: faults.WrongCounts, durationMs: number): void {
    faults.overrideTaskCounts(this.world, jobId, counts, durationMs);
  }

  // Figures

  /** Of one pool, even a deleted one, or of the whole account. */
  figures(poolId?: string): Figures {
    return sumFigures(this.world.ledgersOf(poolId), this.world.now);
  }

  /** Every started task's time from being added to its first start. */
  waitsSeconds(poolId?: string): number[] {
    return this.world.ledgersOf(poolId).reduce<number[]>((all, { waits }) => all.concat(waits), []);
  }

  /** The listener must not call the model. */
  onEvent(listener: (event: ModelEvent) => void): void {
    this.world.listeners.push(listener);
  }

  /** Lets what a call set off at this instant happen, such as a new task's start. */
  private settle<Result>(result: Result): Result {
    advance(this.world, this.world.now);
    return result;
  }
}
