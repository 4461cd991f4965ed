// The policies that an estimate can play.
import type { NodeCounts } from '../core/batch.js';
import { DAY, MINUTE } from '../core/clock.js';
import { type Formula, runFormula } from '../formula/index.js';
import { formulaEnvironment } from '../scaling/formula-policy.js';
import { type OwnSize, pace, type Step } from '../scaling/pace.js';
import { recordSample, type SampleHistory } from '../scaling/samples.js';
import type { ModelledState, Sizer } from './estimate.js';
import { COLUMN, type Row } from './series.js';

export interface Bounds {
  min: number;
  max: number;
  slotsPerNode: number;
}

interface FormulaSettings extends Bounds {
  formula: Formula;
  interval: number;
  /** Batch runs a formula once per interval. poolkeeper runs it all the time, and paces only its steps. */
  runBy: 'batch' | 'poolkeeper';
}

const METRICS: Record<string, (pool: ModelledState, slotsPerNode: number) => number> = {
  ActiveTasks: (pool) => pool.waiting,
  ActiveTaskSlots: (pool) => pool.waiting,
  RunningTasks: (pool) => pool.running,
  RunningTaskSlots: (pool) => pool.running,
  PendingTasks: (pool) => pool.waiting + pool.running,
  PendingTaskSlots: (pool) => pool.waiting + pool.running,
  SucceededTasks: (pool) => pool.finished,
  FailedTasks: () => 0,
  IdleNodeCount: (pool) => pool.idle,
  UsableNodeCount: (pool) => pool.usable,
  PreemptedNodeCount: () => 0,
  CurrentDedicatedNodes: (pool) => pool.nodes,
  CurrentLowPriorityNodes: () => 0,
  // There are no processors here, so the share of slots in use stands in.
  CPUPercent: (pool, slotsPerNode) => pool.running / Math.max(1, pool.nodes * slotsPerNode),
};

/** What a formula reads and history does not hold. Such a metric reads as 0. */
export function unrecordedMetrics(formula: Formula): string[] {
  return [...formula.metrics].filter((metric) => !Object.hasOwn(METRICS, metric));
}

/** Sizes a pool by a formula. A run that fails leaves the size as it is. */
export class FormulaSizer {
  runs = 0;
  failures = 0;
  lastFailure?: string;
  private readonly metrics: string[];
  private readonly keepFor: number;
  private samples?: SampleHistory;
  private target?: NodeCounts;
  private step?: Step;
  private dueAt = -Infinity;

  constructor(private readonly settings: FormulaSettings) {
    this.metrics = [...settings.formula.metrics];
    this.keepFor = Math.min(DAY, (settings.formula.historyMs ?? DAY) + MINUTE);
  }

  readonly size: Sizer = (pool) => {
    const { interval, runBy, slotsPerNode, min, max } = this.settings;
    const { metrics, keepFor } = this;
    const { now } = pool;
    const values = metrics.map((metric) => METRICS[metric]?.(pool, slotsPerNode) ?? 0);
    const samples = (this.samples = recordSample(this.samples, { metrics, values }, now, keepFor));
    if (now < this.dueAt) return pool.target;
    if (runBy === 'batch') this.dueAt = now + interval;

    const target = this.target ?? { dedicated: pool.target, spot: 0 };
    const spot = Math.min(target.spot, pool.nodes);
    const present = { target, current: { dedicated: pool.nodes - spot, spot } };
    const run = (size: OwnSize): NodeCounts | undefined => this.run(size, samples, now);
    let nodes = run(present);
    this.runs++;
    if (!nodes) this.failures++;
    else if (runBy === 'poolkeeper') {
      const paced = pace(present, nodes, run, { step: this.step, interval, now, mayStep: true });
      nodes = paced.nodes;
      this.step = paced.step;
    }
    this.target = nodes ?? target;
    return Math.max(min, Math.min(max, this.target.dedicated + this.target.spot));
  };

  private run(size: OwnSize, samples: SampleHistory, now: number): NodeCounts | undefined {
    const { formula, slotsPerNode, interval, max } = this.settings;
    const pool = { size, slotsPerNode, samples, keepFor: this.keepFor, interval };
    const run = runFormula(formula, formulaEnvironment(pool, now));
    if (!run.ok) {
      this.lastFailure = run.error?.values[0]?.value ?? run.error?.message;
      return undefined;
    }
    const dedicated = Math.min(max, Math.floor(run.targetDedicatedNodes));
    return { dedicated, spot: Math.min(max - dedicated, Math.floor(run.targetLowPriorityNodes)) };
  }
}

/**
 * poolkeeper on a pool that it only watched: the sizes that it chose, and more while tasks wait, because
 * they would have had to wait for nodes that the real pool already had.
 */
export function watchedSizer(rows: readonly Row[], { max, slotsPerNode }: Bounds): Sizer {
  let index = 0;
  return ({ now, waiting, running }) => {
    while ((rows[index + 1]?.[0] ?? Infinity) <= now) index++;
    const chosen = Math.round(rows[index]?.[COLUMN.target] ?? 0);
    return Math.min(max, Math.max(chosen, Math.ceil((waiting + running) / slotsPerNode)));
  };
}
