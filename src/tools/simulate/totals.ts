// What one policy did on all the pools of a workload.
import { HOUR, SECOND } from '../../core/clock.js';
import type { Price } from '../../core/money.js';
import type { Outcome } from '../../model/replay/replay.js';
import { rounded, summarise, type Summary } from '../../model/replay/summary.js';
import type { Timeline } from '../../model/replay/timeline.js';
import { costOf } from '../../scaling/facts/node-prices.js';
import type { Role } from './comparison.js';

export interface PlayedPool {
  /** Where the workload has several. */
  queue?: string;
  outcome: Outcome;
  price?: Price;
}

export interface Run extends Pick<
  Outcome,
  'name' | 'summary' | 'spotNodeHours' | 'nodesPreempted' | 'meanRewaitSeconds' | 'warnings'
> {
  role: Role;
  /** Only where every pool has a price. */
  cost?: number;
  pools: { queue?: string; summary: Summary; cost?: number; timeline?: Timeline }[];
}

export interface SweptRun extends Run {
  speed: number;
}

export function runOf(name: string, role: Role, played: readonly PlayedPool[]): Run {
  const sum = (figure: (outcome: Outcome) => number): number =>
    played.reduce((total, { outcome }) => total + figure(outcome), 0);
  const seconds = (hours: number): number => (hours * HOUR) / SECOND;
  const summary = summarise({
    waitSeconds: played.flatMap(({ outcome }) => outcome.waitSeconds),
    paidNodeSeconds: seconds(sum((each) => each.summary.paidNodeHours)),
    busyNodeSeconds: seconds(sum((each) => each.summary.busyNodeHours)),
    resizes: sum((each) => each.summary.resizes),
    tasksInterrupted: sum((each) => each.summary.tasksInterrupted),
  });
  summary.wastedNodeHours = rounded(
    sum((each) => each.summary.wastedNodeHours),
    6,
  );
  const pools = played.map(({ queue, outcome: { summary, spotNodeHours, timeline }, price }) => {
    const cost = price && rounded(costOf(price, summary.paidNodeHours, spotNodeHours), 4);
    return { queue, summary, cost, timeline };
  });
  const cost = pools.reduce((total, pool) => total + (pool.cost ?? NaN), 0);
  return {
    name,
    role,
    summary,
    pools,
    cost: Number.isNaN(cost) ? undefined : rounded(cost, 4),
    spotNodeHours: sum((each) => each.spotNodeHours),
    nodesPreempted: sum((each) => each.nodesPreempted),
    meanRewaitSeconds:
      sum((each) => each.meanRewaitSeconds * each.summary.tasks) / Math.max(1, summary.tasks),
    warnings: [...new Set(played.flatMap(({ outcome }) => outcome.warnings))],
  };
}
