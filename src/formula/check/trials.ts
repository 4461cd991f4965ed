/**
 * Runs a formula on made-up pools. A trap is reported only where such a run falls into it, so a formula
 * that avoids the trap in any way at all draws no warning.
 */
import { DAY, HOUR } from '../../core/clock.js';
import type { Analysis } from '../compile/compile.js';
import { SAMPLE_PERIOD } from '../language/methods.js';
import { isWatchedMetric } from '../language/names.js';
import { parseTime } from '../language/parse-time.js';
import { TOO_MUCH_WORK } from '../language/problems.js';
import type { FormulaEnvironment, SampleSeries } from '../language/run-types.js';
import { millisecondsOf } from '../language/time.js';
import type { RunOptions } from '../run/interpreter.js';
import { execute, type Outcome } from '../run/run.js';
import { START } from '../syntax/findings.js';
import { MAX_WORK } from '../syntax/limits.js';
import { timeTexts } from './errors.js';

/** A pool that has been just so for as long as it has samples. Counts default to 0. */
export interface Situation {
  waiting?: number;
  running?: number;
  /** Messages on each queue. */
  queued?: number;
  dedicated?: number;
  spot?: number;
  /** How many samples there are. The default is plenty. */
  samples?: number;
  now?: number;
}

/** Trials take from it one for each expression, vector element and character that they handle. */
export interface TrialBudget {
  workLeft: number;
}

const PLENTY_OF_SAMPLES = (31 * DAY) / SAMPLE_PERIOD;
const WEEK = 7 * DAY;
const A_SUNDAY = Date.UTC(2030, 0, 6);

function levelOf(metric: string, situation: Situation): number {
  const { waiting = 0, running = 0, queued = 0, dedicated = 0, spot = 0 } = situation;
  if (isWatchedMetric(metric)) return queued;
  if (metric.startsWith('ActiveTask')) return waiting;
  if (metric.startsWith('RunningTask')) return running;
  if (metric.startsWith('PendingTask')) return waiting + running;
  if (metric === 'CPUPercent') return running > 0 ? 100 : 0;
  if (metric === 'CurrentDedicatedNodes') return dedicated;
  if (metric === 'CurrentLowPriorityNodes') return spot;
  if (metric === 'IdleNodeCount') return Math.max(0, dedicated + spot - running);
  return metric === 'UsableNodeCount' || metric === 'SampleNodeCount' ? dedicated + spot : 0;
}

function flatSeries(level: number, length: number, now: number): SampleSeries {
  const since = (time: number): number =>
    Math.min(length, Math.max(0, Math.ceil((now - time) / SAMPLE_PERIOD)));
  const filled = (count: number): number[] => new Array<number>(count).fill(level);
  return {
    between: (after, until) => filled(since(after) - since(until)),
    // Only windows are on trial: the newest sample is there on all but the very first run.
    newest: (count) => filled(Math.min(count, Math.max(1, length))),
    count: () => length,
    beginTime: () => (length === 0 ? undefined : now - (length - 1) * SAMPLE_PERIOD),
  };
}

/** The whole nodes that a run asks for, in the targets that it sets. */
export function nodesOf({ dedicated, lowPriority }: Outcome): number {
  return Math.max(0, Math.trunc(dedicated?.value ?? 0)) + Math.max(0, Math.trunc(lowPriority?.value ?? 0));
}

export class Trials {
  /** The latest date that the formula names. By custom that is when its pool was made. */
  readonly namedTime: number | undefined;
  /** Midnight on a Sunday, well after any date that the formula names. */
  readonly sunday: number;
  /** A working day, a night and a weekend, where the formula can tell them apart. */
  readonly times: readonly number[];
  /** All trials together may do as much as one run. */
  private workLeft = MAX_WORK;

  constructor(
    private readonly analysis: Analysis,
    private readonly slotsPerNode: number,
    private readonly budget: TrialBudget,
  ) {
    const named = timeTexts(analysis).flatMap(({ text }) => parseTime(text) ?? []);
    this.namedTime = named.map(millisecondsOf).sort((a, b) => b - a)[0];
    this.sunday = A_SUNDAY + WEEK * Math.max(0, Math.ceil(((this.namedTime ?? 0) - A_SUNDAY) / WEEK) + 52);
    const hours = analysis.expressions.some(({ kind }) => kind === 'member')
      ? [3 * 24 + 13, 3 * 24 + 2, 6 * 24 + 13]
      : [0];
    this.times = hours.map((hour) => this.sunday + hour * HOUR);
  }

  run(situation: Situation, options: RunOptions = {}): Outcome {
    if (this.workLeft < 0) return { failure: { ...TOO_MUCH_WORK, at: START } };
    const { dedicated = 0, spot = 0, samples = PLENTY_OF_SAMPLES, now = this.sunday } = situation;
    const env: FormulaEnvironment = {
      now,
      pool: {
        targetDedicatedNodes: dedicated,
        targetLowPriorityNodes: spot,
        currentDedicatedNodes: dedicated,
        currentLowPriorityNodes: spot,
        taskSlotsPerNode: this.slotsPerNode,
      },
      samples: (metric) => flatSeries(levelOf(metric, situation), samples, now),
      random: () => 0.5,
    };
    const outcome = execute(this.analysis.formula, env, { ...options, maxWork: this.workLeft });
    this.workLeft -= outcome.work ?? 0;
    this.budget.workLeft -= (outcome.work ?? 0) + this.analysis.expressions.length;
    return outcome;
  }

  /** The first thing that `attempt` finds, at any of the times. */
  find<Found>(attempt: (now: number) => Found | undefined): Found | undefined {
    for (const now of this.times) {
      const found = attempt(now);
      if (found !== undefined) return found;
    }
    return undefined;
  }
}
