import type { NodeCounts } from '../../core/batch.js';
import { HOUR, PASS_INTERVAL, SECOND } from '../../core/clock.js';
import { InputError } from '../../core/errors.js';
import { plural, printable } from '../../core/text.js';
import { BatchModel, type Figures, type ModelEvent } from '../batch/index.js';
import { Watchdog } from './progress-check.js';
import type { FormulaRuns, Policy, Scaler, Stage } from './scaler.js';
import { summarise, type Summary } from './summary.js';
import { type Timeline, TimelineRecorder } from './timeline.js';
import { MAX_SPAN, splitOverNodes, type TraceTask } from './trace-task.js';
import type { World } from './world.js';

const JOB_ID = 'trace';
const AMPLE_CORES = 1e9;
const PASSES_PER_PROGRESS = 1000;

/** A resize or removal, `t` seconds from the start. */
export interface ScalingEvent {
  t: number;
  type: 'resize' | 'removal';
  from: NodeCounts;
  to: NodeCounts;
  nodeIds?: readonly string[];
}

export interface ReplayOptions {
  timeline?: boolean;
  onEvent?(event: ScalingEvent): void;
  /** Called now and then with the share of the replay that is done. */
  onProgress?(share: number): void;
  /** Called before each pass, and at the end. The replay waits for the promise, if it is given one. */
  onStep?(stage: Stage): Promise<void> | undefined;
}

export interface Outcome {
  name: string;
  summary: Summary;
  /** Of each task that started. */
  waitSeconds: readonly number[];
  /** The part of `paidNodeHours` that was on Spot nodes. */
  spotNodeHours: number;
  nodesPreempted: number;
  /** Spent on runs that were cut short. */
  lostNodeHours: number;
  /** How long tasks waited again after losing their node, as a mean over all tasks. */
  meanRewaitSeconds: number;
  /** Calls that took a node out of scheduling, or put one back. */
  schedulingCalls: number;
  warnings: string[];
  formulaRuns?: FormulaRuns;
  timeline?: Timeline;
}

/** The policy leaves tasks unfinished for ever. */
export class NeverFinishes extends InputError {
  override readonly name = 'NeverFinishes';
}

function setStage(policy: Policy, world: World): Stage {
  const { timings, seed, preemptionPerHour, vmSize, slotsPerNode, nodesAtStart } = world;
  const start = world.start - (nodesAtStart ? timings.allocateMs + timings.bootMs : 0);
  const quota = { dedicatedCores: AMPLE_CORES, spotCores: AMPLE_CORES, hidden: true };
  const model = new BatchModel({ start, timings, seed, preemptionPerHour, quota, keepFinishedTasks: false });
  model.addPool({
    id: policy.poolId,
    vmSize,
    taskSlotsPerNode: slotsPerNode,
    taskSchedulingPolicy: { nodeFillType: world.fill },
  });
  if (nodesAtStart) model.resize(policy.poolId, nodesAtStart);
  model.advanceTo(world.start);
  model.addJob({ id: JOB_ID, poolInfo: { poolId: policy.poolId } });
  return { model, poolId: policy.poolId, jobId: JOB_ID, world };
}

function refuseEndlessWork(tasks: readonly TraceTask[], policy: Policy, world: World): void {
  const workMs =
    tasks.reduce((sum, task) => sum + task.count * (task.slots ?? 1) * task.durationSeconds, 0) * SECOND;
  if (workMs <= MAX_SPAN * policy.maxNodes * world.slotsPerNode) return;
  const outcome = policy.maxNodes === 0 ? 'can never finish' : 'would run past the limit of 2 years';
  throw new NeverFinishes(
    `On at most ${plural(policy.maxNodes, 'node')} this workload ${outcome}. Raise the maximum.`,
  );
}

class Replay {
  private readonly stage: Stage;
  private readonly scaler: Scaler;
  private readonly recorder?: TimelineRecorder;
  private nextArrival = 0;
  private outageAt: number;
  private watchdog?: Watchdog;
  private end: number;
  /** What it took to have the first nodes ready is no part of the outcome. */
  private readonly beforeStart: Figures;

  constructor(
    private readonly tasks: readonly TraceTask[],
    private readonly policy: Policy,
    private readonly world: World,
    private readonly options: ReplayOptions,
  ) {
    this.stage = setStage(policy, world);
    this.beforeStart = this.stage.model.figures();
    this.end = world.end ?? Infinity;
    this.scaler = policy.start(this.stage);
    this.outageAt = world.start + (world.spotOutage?.afterMs ?? Infinity);
    if (options.timeline) this.recorder = new TimelineRecorder();
    if (options.timeline || options.onEvent) this.stage.model.onEvent((event) => this.hear(event));
  }

  async run(): Promise<Outcome> {
    const { model, jobId } = this.stage;
    const total = this.tasks.reduce((sum, task) => sum + splitOverNodes(task, this.world).count, 0);
    for (let pass = 0, now = this.world.start; ; pass++, now += PASS_INTERVAL) {
      this.advanceTo(Math.min(now, this.end));
      if (this.end === Infinity && this.nextArrival === this.tasks.length) this.lookForEnd();
      if (this.options.onStep) await this.options.onStep(this.stage);
      if (now >= this.end) return this.outcome();
      await this.scaler.pass();
      if (this.recorder) this.sample(this.recorder);
      if (pass % PASSES_PER_PROGRESS === 0) {
        this.options.onProgress?.(model.exactTaskCounts(jobId).tasks.succeeded / Math.max(1, total));
      }
    }
  }

  private advanceTo(time: number): void {
    const { model, jobId, world } = this.stage;
    if (this.outageAt <= time) {
      const from = this.outageAt;
      this.outageAt = Infinity;
      this.advanceTo(from);
      model.startSpotOutage(world.spotOutage?.lengthMs ?? 0);
    }
    for (let task; (task = this.tasks[this.nextArrival]); this.nextArrival++) {
      const submittedAt = world.start + Math.round(task.submitSeconds * SECOND);
      if (submittedAt > time) break;
      model.advanceTo(submittedAt);
      const { count, slots } = splitOverNodes(task, world);
      model.addBulkTasks(jobId, count, task.durationSeconds * SECOND, slots);
    }
    model.advanceTo(time);
  }

  private lookForEnd(): void {
    const { model, jobId, world } = this.stage;
    const counts = model.exactTaskCounts(jobId).tasks;
    if (counts.active + counts.running === 0) {
      this.end = (model.figures().lastTaskEndedAt ?? model.now) + world.tailMs;
      return;
    }
    const { allocateMs, bootMs, removeMs } = world.timings;
    const delayMs = allocateMs + bootMs + removeMs + (world.spotOutage?.lengthMs ?? 0);
    this.watchdog ??= new Watchdog(this.tasks, model.now, delayMs);
    const trouble = this.watchdog.check(model.now, counts);
    if (!trouble) return;
    throw new NeverFinishes(
      printable(
        `Under "${this.policy.name}" the workload never finishes: ${trouble}. The last decision: ${this.scaler.reason()}`,
      ),
    );
  }

  private sample(recorder: TimelineRecorder): void {
    const { model, jobId, poolId, world } = this.stage;
    const { active, running } = model.exactTaskCounts(jobId).slots;
    const nodes = model
      .listNodes(poolId)
      .filter(({ state }) => state !== 'preempted' && state !== 'creating');
    recorder.sample(model.now - world.start, (active + running) / world.slotsPerNode, nodes.length);
  }

  private hear(event: ModelEvent): void {
    const elapsedMs = event.at - this.world.start;
    if (event.type === 'taskStarted') this.recorder?.taskStarted(elapsedMs, event.waitMs / SECOND);
    if (event.type !== 'resize' && event.type !== 'removal') return;
    const { type, from, to } = event;
    const named = event.type === 'removal' && { nodeIds: event.nodeIds };
    this.options.onEvent?.({ t: elapsedMs / SECOND, type, from, to, ...named });
  }

  private outcome(): Outcome {
    const { model } = this.stage;
    const { paidNodeSeconds: paid, busyNodeSeconds: busy, ...figures } = model.figures();
    const { paidNodeSeconds: paidBefore, resizes: resizesBefore } = this.beforeStart;
    const paidSpot = paid.spot - paidBefore.spot;
    const waitSeconds = model.waitsSeconds();
    return {
      name: this.policy.name,
      waitSeconds,
      summary: summarise({
        waitSeconds,
        paidNodeSeconds: paid.dedicated - paidBefore.dedicated + paidSpot,
        // A run that was cut short is waste.
        busyNodeSeconds: busy.dedicated + busy.spot - figures.lostNodeSeconds,
        resizes: figures.resizes - resizesBefore,
        tasksInterrupted: figures.tasksInterrupted,
      }),
      spotNodeHours: (paidSpot * SECOND) / HOUR,
      nodesPreempted: figures.nodesPreempted,
      lostNodeHours: (figures.lostNodeSeconds * SECOND) / HOUR,
      meanRewaitSeconds: figures.rewaitSeconds / Math.max(1, figures.tasksAdded),
      schedulingCalls: figures.schedulingCalls,
      warnings: this.scaler.warnings(),
      formulaRuns: this.scaler.formulaRuns,
      timeline: this.recorder?.finish(),
    };
  }
}

/** Plays `tasks`, which are in order of submission, on one pool. It does no I/O and reads no clock. */
export async function replay(
  tasks: readonly TraceTask[],
  policy: Policy,
  world: World,
  options: ReplayOptions = {},
): Promise<Outcome> {
  if (world.end === undefined) refuseEndlessWork(tasks, policy, world);
  return new Replay(tasks, policy, world, options).run();
}
