// Plays a pool's past work on the model of Batch, without holding up the instance that does it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { FillType, NodeCounts } from '../../core/batch.js';
import { SECOND } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { InputError } from '../../core/errors.js';
import { replay } from '../../model/replay/replay.js';
import type { FormulaRuns, Policy, Stage } from '../../model/replay/scaler.js';
import { DEFAULT_WORLD, vmSizeWith } from '../../model/replay/world.js';
import { roundTo, type Row } from './series.js';
import { asTrace, type PastTask } from './workload.js';

/** In real time: how long an estimate works before passes and requests get their turn. */
const SLICE_MS = 5;

/** In real time. A formula can be made as slow as one likes, and a request must end. */
const LONGEST_RUN = 40 * SECOND;

interface Scenario {
  from: number;
  until: number;
  slotsPerNode: number;
  fill: FillType;
  /** Ready at `from`. */
  nodes: NodeCounts;
}

export interface Estimate {
  /** One column: the nodes paid for. */
  rows: Row[];
  /** Tasks that have not started count with their wait so far. */
  meanWait: number;
  unstarted: number;
  formulaRuns?: FormulaRuns;
}

/** However many estimates are under way, only one works in each turn of the event loop. */
const oneAtATime = pLimit(1);

/** To be called often. It gives a promise to wait for once a slice is used up. */
export function timeSlices(longestRun = LONGEST_RUN): () => Promise<void> | undefined {
  const began = performance.now();
  let sliceEnds = began;
  const nextSlice = async (): Promise<void> => {
    await oneAtATime(() => nextTurn());
    sliceEnds = performance.now() + SLICE_MS;
    if (sliceEnds - began <= longestRun) return;
    throw new InputError(
      `The estimate takes longer than the limit of ${formatDuration(longestRun)}. Choose a shorter period, or use \`poolkeeper trace\` and \`poolkeeper simulate\`.`,
    );
  };
  return () => (performance.now() < sliceEnds ? undefined : nextSlice());
}

/** Notes the mean number of nodes paid for between one step and the next. */
class PaidNodes {
  readonly rows: Row[] = [];
  private last?: { at: number; nodeSeconds: number };

  note({ model }: Stage): void {
    const { last, rows } = this;
    const { dedicated, spot } = model.figures().paidNodeSeconds;
    this.last = { at: model.now, nodeSeconds: dedicated + spot };
    if (!last) return;
    const paid = roundTo(((dedicated + spot - last.nodeSeconds) * SECOND) / (model.now - last.at), 3);
    if (rows.at(-1)?.[1] !== paid) rows.push([last.at, paid]);
  }
}

/** Plays `tasks`, which are in order of submission, on a pool that `policy` sizes. */
export async function estimate(
  tasks: readonly PastTask[],
  policy: Policy,
  { from, until, slotsPerNode, fill, nodes }: Scenario,
): Promise<Estimate> {
  const vmSize = vmSizeWith(slotsPerNode);
  const world = {
    ...DEFAULT_WORLD,
    start: from,
    end: until,
    vmSize,
    slotsPerNode,
    fill,
    nodesAtStart: nodes,
  };
  const paid = new PaidNodes();
  const giveWay = timeSlices();
  const { summary, formulaRuns } = await replay(asTrace(tasks, from), policy, world, {
    onStep(stage) {
      paid.note(stage);
      return giveWay();
    },
  });
  const unstarted = tasks.slice(summary.tasks);
  const waited = unstarted.reduce(
    (sum, { submittedAt }) => sum + until - submittedAt,
    summary.meanWaitSeconds * summary.tasks * SECOND,
  );
  const meanWait = waited / Math.max(1, tasks.length);
  return { rows: paid.rows, meanWait, unstarted: unstarted.length, formulaRuns };
}
