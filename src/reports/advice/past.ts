// The question that a pool's history asks.
import { isGlob } from '../../config/config.js';
import { watchesAny } from '../../config/watched.js';
import { DAY, HOUR, isoTime, MINUTE } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { InputError } from '../../core/errors.js';
import { plural } from '../../core/text.js';
import { listedVmSize } from '../../core/vm-sizes.js';
import { vmSizeOf } from '../../model/batch/index.js';
import { inQueueOrder, type TraceTask } from '../../model/replay/trace-task.js';
import { DEFAULT_WORLD } from '../../model/replay/world.js';
import { spotShareOf } from '../../pools/ownership/entries.js';
import { NO_WIDTHS, Period, type PoolPast } from '../history/period.js';
import { MAX_TASKS } from '../history/record.js';
import { COLUMN, resample, roundTo } from '../history/series.js';
import { asTrace } from '../history/workload.js';
import type { Advice, PoolAdvice } from '../schemas/advice.js';
import { advise, noAdvice, type Player } from './advise.js';
import { FEWEST_TASKS, mostOf, type Question, type Wishes } from './question.js';

const SHORTEST_HISTORY = HOUR;

export type Pricing = Pick<Question, 'priceOf' | 'prices'>;

/** What the history does not tell. */
interface Setting extends Pricing {
  /** The entry as it is written has a `scale.max`. */
  hasMax: boolean;
}

/** Exactly as `simulate` reads what `poolkeeper trace` prints. */
function traceOf({ tasks, from }: Period): TraceTask[] {
  return asTrace(tasks, from)
    .map((task) => ({
      ...task,
      submitSeconds: Math.floor(roundTo(task.submitSeconds, 1)),
      durationSeconds: Math.max(1, Math.round(roundTo(task.durationSeconds, 1))),
    }))
    .sort(inQueueOrder);
}

/** Tasks that could not be told apart share their mean width, and one of them may have had all the excess. */
function widestPossible({ pool, from, slotsPerNode }: Period): number {
  const sharers = new Map<number, number>();
  for (const [endedAt, , slots = 1] of pool.history.tasks)
    if (endedAt > from && !Number.isInteger(slots)) sharers.set(slots, (sharers.get(slots) ?? 0) + 1);
  const widest = [...sharers].reduce((most, [mean, count]) => Math.max(most, 1 + count * (mean - 1)), 1);
  return Math.min(slotsPerNode, Math.ceil(roundTo(widest, 1)));
}

function questionOf(
  period: Period,
  vmSize: string,
  cores: number,
  { hasMax, ...pricing }: Setting,
): Question {
  const { pool, from, until, slotsPerNode, fill } = period;
  const { config, state, history } = pool;
  const { knownMs = 0, peak = 0 } =
    resample(history.rows, COLUMN.nodes, { from, until, step: until - from || 1 })[0] ?? {};
  const [tasks, mayTakeSlots] = [traceOf(period), widestPossible(period)];
  const max = config.lacksMax ? Math.max(1, Math.ceil(peak), config.scale.min) : config.scale.max;
  const share = spotShareOf(config);
  const spot = share > 0 ? { fallback: 0, ...config.scale.spot, share } : undefined;
  const length = formatDuration(knownMs - (knownMs % MINUTE));
  const glob = isGlob(config.id) ? config.id : undefined;
  const notes = [
    knownMs < DAY && `This rests on only ${length} of history. Ask again after a day of usual work.`,
    config.lacksMax &&
      `The pool has no \`scale.max\`, so the most that it had stands in: ${plural(max, 'node')}.`,
    (config.policy.kind !== 'demand' || state.history?.watching) &&
      "All figures, the current ones too, are those of poolkeeper's demand policy.",
    mayTakeSlots > mostOf(tasks, ({ slots }) => slots) &&
      `Some tasks' widths could not be told apart, so a node must have ${plural(mayTakeSlots, 'slot')}. A submitter's own trace tells more.`,
  ];
  const isTooShort = knownMs < SHORTEST_HISTORY || tasks.length < FEWEST_TASKS;
  return {
    ...pricing,
    entry: {
      key: glob ? state.id : config.name,
      poolId: state.id,
      glob,
      policy: config.policy.kind,
      hasImage: config.definition?.deploymentConfiguration !== undefined,
      machine: state.status,
      maker: state.status?.maker,
      hasMax,
      hasPrice: config.price !== undefined,
      isWatched: state.history?.watching,
    },
    workloads: [tasks],
    world: {
      ...DEFAULT_WORLD,
      start: config.scale.schedules.length > 0 ? from : DEFAULT_WORLD.start,
      vmSize,
      slotsPerNode,
      fill,
      memoryGiB: listedVmSize(vmSize)?.memoryGiB,
    },
    cores,
    scale: { ...config.scale, max, spot },
    mayTakeSlots,
    spanMs: knownMs,
    tooShort: isTooShort
      ? `The history is too short to tell: ${plural(tasks.length, 'task')} in ${length}. Advice needs ${FEWEST_TASKS} tasks and ${formatDuration(SHORTEST_HISTORY)}.`
      : undefined,
    notes: isTooShort ? [] : notes.filter((note) => typeof note === 'string'),
  };
}

async function adviceFor(period: Period, setting: Setting, wishes: Wishes, player: Player): Promise<Advice> {
  const none = (verdict: Advice['verdict'], why: string): Advice =>
    noAdvice({ ...setting, notes: [], workloads: [asTrace(period.tasks, period.from)] }, verdict, why);
  const { config, state } = period.pool;
  if (!state.status)
    return none('tooShort', 'The history is too short to tell: the pool has not been seen yet.');
  if (!period.hasWidths) return none('tooShort', `The history is too short to tell. ${NO_WIDTHS}`);
  if (watchesAny(config.scale))
    return none('unknown', 'It follows a queue or a signal, which a replay of its tasks cannot show.');
  const size = vmSizeOf(state.status.vmSize);
  if (!size) return none('unknown', `The cores of ${state.status.vmSize} are not known.`);
  try {
    return await advise(questionOf(period, size.name, size.cores, setting), wishes, player);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return none('unknown', `Its tasks could not be replayed. ${error.message}`);
  }
}

export async function adviseOnPast(
  pool: PoolPast,
  { from, until }: { from: number; until: number },
  setting: Setting,
  wishes: Wishes,
  player: Player,
): Promise<PoolAdvice> {
  // Before the oldest task that is still kept, widths are only a guess.
  const oldestKept = pool.history.tasks.length >= MAX_TASKS ? pool.history.tasks[0]?.[0] : undefined;
  const period = new Period(pool, Math.max(from, oldestKept ?? from), until);
  await player.giveWay?.();
  const advice = await adviceFor(period, setting, wishes, player);
  return { ...advice, from: isoTime(period.from), until: isoTime(until) };
}
