// A small model of one pool, quick enough to run within a request. `simulate` has the full one.
import { SECOND } from '../core/clock.js';
import { SAMPLE_PERIOD } from '../scaling/samples.js';
import type { Row } from './series.js';
import type { PastTask } from './workload.js';

/** Typical of Batch. Allocation is free; booting and removal are paid for. */
const TIMINGS = { allocate: 75 * SECOND, boot: 120 * SECOND, remove: 90 * SECOND };

const STEP = SAMPLE_PERIOD;

/** What a sizer sees of the modelled pool. */
export interface ModelledState {
  now: number;
  waiting: number;
  running: number;
  finished: number;
  nodes: number;
  usable: number;
  idle: number;
  target: number;
}

/** Asked every 30 seconds for the number of nodes. */
export type Sizer = (pool: ModelledState) => number;

interface Scenario {
  from: number;
  until: number;
  slotsPerNode: number;
  /** Ready at `from`. */
  nodes: number;
}

export interface Estimate {
  /** One column: the nodes paid for. */
  rows: Row[];
  /** Tasks that have not started count with their wait so far. */
  meanWait: number;
  unstarted: number;
}

interface Node {
  paidFrom: number;
  readyAt: number;
  /** When each slot is next free. */
  freeAt: number[];
  /** When its last task ends. */
  busyUntil: number;
  goneAt: number;
}

class ModelledPool {
  private nodes: Node[] = [];
  private leaving: Node[] = [];
  private target: number;
  private submitted = 0;
  private started = 0;
  private waited = 0;

  constructor(
    private readonly tasks: readonly PastTask[],
    private readonly scenario: Scenario,
  ) {
    this.target = scenario.nodes;
    this.grow(scenario.from, scenario.from);
  }

  view(now: number): ModelledState {
    const { nodes, started, target } = this;
    while ((this.tasks[this.submitted]?.submittedAt ?? Infinity) <= now) this.submitted++;
    let [running, usable, idle] = [0, 0, 0];
    for (const { readyAt, busyUntil, freeAt } of nodes) {
      if (readyAt > now) continue;
      usable++;
      if (busyUntil <= now) idle++;
      else for (const time of freeAt) if (time > now) running++;
    }
    const [waiting, finished] = [this.submitted - started, started - running];
    return { now, waiting, running, finished, nodes: nodes.length, usable, idle, target };
  }

  /** Plays one step at this size, and gives the mean number of nodes paid for. */
  step(now: number, target: number): number {
    const end = now + STEP;
    this.target = target;
    this.grow(now + TIMINGS.allocate, now + TIMINGS.allocate + TIMINGS.boot);
    this.schedule(this.shrink(now), now, end);
    const share = ({ paidFrom, goneAt }: Node): number =>
      Math.max(0, Math.min(end, goneAt) - Math.max(now, paidFrom)) / STEP;
    if (this.leaving.length > 0) this.leaving = this.leaving.filter(({ goneAt }) => goneAt > now);
    let paid = 0;
    for (const node of this.nodes) paid += share(node);
    for (const node of this.leaving) paid += share(node);
    return paid;
  }

  waits(): Omit<Estimate, 'rows'> {
    const unstarted = this.tasks.slice(this.started);
    const soFar = unstarted.reduce((sum, task) => sum + this.scenario.until - task.submittedAt, 0);
    return { meanWait: (this.waited + soFar) / Math.max(1, this.tasks.length), unstarted: unstarted.length };
  }

  private grow(paidFrom: number, readyAt: number): void {
    while (this.nodes.length < this.target) {
      const freeAt = Array<number>(this.scenario.slotsPerNode).fill(readyAt);
      this.nodes.push({ paidFrom, readyAt, freeAt, busyUntil: 0, goneAt: Infinity });
    }
  }

  /** Nodes beyond the target finish their tasks and leave. Gives those that stay. */
  private shrink(now: number): readonly Node[] {
    if (this.nodes.length <= this.target) return this.nodes;
    const staying = this.nodes.sort((a, b) => b.busyUntil - a.busyUntil).slice(0, this.target);
    for (const node of this.nodes.slice(this.target)) {
      if (node.busyUntil >= now + STEP) continue;
      node.goneAt = node.paidFrom > now ? now : Math.max(now, node.busyUntil) + TIMINGS.remove;
      this.leaving.push(node);
    }
    this.nodes = this.nodes.filter(({ goneAt }) => goneAt === Infinity);
    return staying;
  }

  /** Deals tasks out in rounds, one to each free slot, since short ones follow each other within a step. */
  private schedule(nodes: readonly Node[], now: number, end: number): void {
    let startedBefore: number;
    do {
      startedBefore = this.started;
      for (const node of nodes) {
        for (const [slot, freeAt] of node.freeAt.entries()) {
          const task = this.tasks[this.started];
          if (!task || task.submittedAt >= end) return;
          if (freeAt >= end) continue;
          const start = Math.max(now, freeAt, task.submittedAt);
          node.freeAt[slot] = start + task.length;
          node.busyUntil = Math.max(node.busyUntil, start + task.length);
          this.waited += start - task.submittedAt;
          this.started++;
        }
      }
    } while (this.started > startedBefore);
  }
}

/** Plays `tasks`, which are in order of submission, on a pool that `sizer` sizes. No task is interrupted. */
export function estimate(tasks: readonly PastTask[], sizer: Sizer, scenario: Scenario): Estimate {
  const pool = new ModelledPool(tasks, scenario);
  const rows: Row[] = [];
  for (let now = scenario.from; now < scenario.until; now += STEP) {
    const paid = pool.step(now, sizer(pool.view(now)));
    if (rows.at(-1)?.[1] !== paid) rows.push([now, paid]);
  }
  return { rows, ...pool.waits() };
}
