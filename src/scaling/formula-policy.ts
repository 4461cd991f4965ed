// Sizes a pool or a target by the user's autoscale formula.
import type { Policy, PoolConfig } from '../config/config.js';
import type { Deallocation, NodeCounts } from '../core/batch.js';
import { DAY, HOUR, MINUTE } from '../core/clock.js';
import { formatDuration } from '../core/duration.js';
import type { Condition } from '../core/journal.js';
import { describeNodes, total } from '../core/node-counts.js';
import { seededRandom } from '../core/random.js';
import { withoutFullStop } from '../core/text.js';
import { type Formula, runFormula } from '../formula/index.js';
import { isWatchedMetric } from '../formula/language/names.js';
import type { FormulaEnvironment, FormulaRun } from '../formula/language/run-types.js';
import { type Backlog, labelOf } from '../signals/backlog.js';
import { atMost, raisedTo } from './facts/bounds.js';
import type { Situation, DesiredSize } from './facts/desired-size.js';
import { presentSize } from './facts/inventory.js';
import { type OwnSize, pace, type Step } from './pace.js';
import { type SampleHistory, seriesOf } from './samples.js';
import { usableSize } from './spot.js';

export interface FormulaMemory {
  /** The formula's last answer, which it reads back as its targets even while busy nodes have yet to leave. */
  target: NodeCounts;
  step?: Step;
  deallocation?: Deallocation;
}

/** Samples are kept for every pool, so that a formula can be tried on them before it is saved. */
export function sampleRetention(policy: Policy): number {
  const needed = policy.kind === 'formula' ? (policy.formula.historyMs ?? DAY) : 0;
  return Math.min(7 * DAY, Math.max(HOUR, needed + MINUTE));
}

/** What a formula sees of a pool. `rand()` gives the same numbers throughout one interval. */
export function formulaEnvironment(
  pool: { size: OwnSize; slotsPerNode: number; samples: SampleHistory; keepFor: number; interval: number },
  now: number,
): FormulaEnvironment {
  const { target, current } = pool.size;
  return {
    now,
    pool: {
      targetDedicatedNodes: target.dedicated,
      targetLowPriorityNodes: target.spot,
      currentDedicatedNodes: current.dedicated,
      currentLowPriorityNodes: current.spot,
      taskSlotsPerNode: pool.slotsPerNode,
    },
    samples: (metric) => seriesOf(pool.samples, metric, now, pool.keepFor),
    random: seededRandom(Math.floor(now / pool.interval)),
  };
}

/** The queues and signals that a formula reads, and that could not be read. */
export function unknownParts(formula: Formula, { parts }: Backlog): string[] {
  return parts.filter(({ metric, amount }) => amount === null && formula.metrics.has(metric)).map(labelOf);
}

function unknownInputs(formula: Formula, { work, backlog }: Situation): string[] {
  const readsBatch = [...formula.metrics].some((metric) => !isWatchedMetric(metric));
  return [...(readsBatch ? work.unknown : []), ...unknownParts(formula, backlog)];
}

function failure(run: FormulaRun): { reason: string; condition: Condition } {
  const lacksSamples = run.error?.code === 'InsufficientSampleData';
  const detail = run.error?.values[0]?.value ?? run.error?.message;
  const reason = `the formula ${lacksSamples ? 'lacks samples' : 'failed'} (${detail}), so the size is left as it is`;
  const message = `The formula ${lacksSamples ? 'lacks samples' : 'failed'}: ${withoutFullStop(detail ?? '')}. The pool keeps its size, within min and max.`;
  return { reason, condition: { code: lacksSamples ? 'FormulaLacksSamples' : 'FormulaFailed', message } };
}

/** As in Batch, a target that a formula does not set stays as it is, and so does its bill. */
function leftAlone({ assigned }: FormulaRun, answer: NodeCounts): string[] {
  if (assigned.dedicated === assigned.lowPriority) return [];
  const [target, nodes] = assigned.dedicated
    ? ['$TargetLowPriorityNodes', answer.spot]
    : ['$TargetDedicatedNodes', answer.dedicated];
  return nodes > 0
    ? [`The formula does not set ${target}, so it stays at ${nodes}. Set it to 0 to let those nodes go.`]
    : [];
}

/** What a formula is told of the pool or the target that it sizes. */
export type FormulaView = (formula: Formula) => Pick<Subject, 'config' | 'actual' | 'current' | 'unknown'>;

export function formulaViewOfPool(situation: Situation, formula: Formula): ReturnType<FormulaView> {
  const { config, info, inventory } = situation;
  const { spot } = config.scale;
  // Under `spot` the formula says how many nodes, and poolkeeper of which kind. It sees them as one kind.
  const whole = (nodes: NodeCounts): NodeCounts => ({ dedicated: total(nodes), spot: 0 });
  const actual = spot ? whole(usableSize(situation)) : presentSize(info, inventory);
  const current = spot?.share === undefined ? info.current : whole(info.current);
  return { config, actual, current, unknown: unknownInputs(formula, situation) };
}

/** Anything that a formula sizes: a pool, or a target. */
interface Subject {
  config: Pick<PoolConfig, 'scale' | 'policy' | 'addedSpotShare'>;
  /** The size that it has been asked to have, and the one that it has. */
  actual: NodeCounts;
  current: NodeCounts;
  slotsPerNode: number;
  unknown: readonly string[];
  now: number;
}

export function followFormula(
  formula: Formula,
  { config, actual, current, slotsPerNode, unknown, now }: Subject,
  samples: SampleHistory,
  memory: FormulaMemory | undefined,
): { desired: DesiredSize; memory: FormulaMemory } {
  const { interval, min, max, spot } = config.scale;
  const pool = {
    slotsPerNode,
    samples,
    keepFor: sampleRetention(config.policy),
    interval,
  };
  const runFrom = (size: OwnSize): FormulaRun =>
    runFormula(formula, formulaEnvironment({ ...pool, size }, now));
  const answerOf = ({ assigned, targetDedicatedNodes, targetLowPriorityNodes }: FormulaRun): NodeCounts => {
    const unassigned = spot && assigned.lowPriority ? { dedicated: 0, spot: 0 } : actual;
    return {
      dedicated: assigned.dedicated ? targetDedicatedNodes : unassigned.dedicated,
      spot: assigned.lowPriority ? targetLowPriorityNodes : unassigned.spot,
    };
  };
  // The formula reads back what min and max made of its answer, or it would wind up beyond them.
  const bounded = (nodes: NodeCounts): NodeCounts => atMost(raisedTo(nodes, min, config.addedSpotShare), max);

  const present = { target: memory?.target ?? actual, current };
  const run = runFrom(present);
  if (!run.ok) {
    const { reason, condition } = failure(run);
    const deallocation = memory?.deallocation === 'retaineddata' ? memory.deallocation : undefined;
    return {
      desired: {
        nodes: actual,
        reason,
        drainAbove: Infinity,
        unknown,
        deallocation,
        conditions: [condition],
      },
      memory: { target: bounded(actual), step: memory?.step, deallocation },
    };
  }

  const answer = answerOf(run);
  const rerun = (size: OwnSize): NodeCounts | undefined => {
    const other = runFrom(size);
    return other.ok ? bounded(answerOf(other)) : undefined;
  };
  const paced = pace(present, bounded(answer), rerun, {
    step: memory?.step,
    interval,
    now,
    mayStep: unknown.length === 0,
  });
  const nodes = paced.waiting ? paced.nodes : answer;
  const { deallocation } = run;
  const next = paced.waiting
    ? `, and takes one step from its own size every ${formatDuration(interval)}`
    : '';
  const warnings = [...run.warnings, ...leftAlone(run, answer)];
  const conditions = warnings.map((message): Condition => ({ code: 'FormulaWarning', message }));
  const target =
    unknown.length > 0 && total(paced.nodes) < total(present.target) ? present.target : paced.nodes;
  return {
    desired: {
      nodes,
      reason: `the formula asks for ${describeNodes(nodes)}${next}`,
      drainAbove: total(nodes),
      unknown,
      deallocation,
      conditions,
    },
    memory: { target, step: paced.step, deallocation },
  };
}
