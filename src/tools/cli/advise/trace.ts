// Advice on a trace. The flags are read as `simulate` reads them, so that the two agree.
import { DAY, MINUTE, SECOND } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { InputError } from '../../../core/errors.js';
import { listSome, plural, printable } from '../../../core/text.js';
import { LIST_PRICE_TERMS, OFFLINE_PRICES } from '../../../core/vm-sizes.js';
import { configured } from '../../../model/replay/subject.js';
import { advise } from '../../../reports/advice/advise.js';
import {
  FEWEST_TASKS,
  mostOf,
  type Question,
  relativeTo,
  taskCount,
} from '../../../reports/advice/question.js';
import type { Advice } from '../../../reports/schemas/advice.js';
import { listPriceOf } from '../../../scaling/facts/node-prices.js';
import { fitWarnings } from '../../simulate/describe.js';
import { readTraceText } from '../../terminal/trace-file.js';
import { readTrace, type Trace, traceWarnings } from '../../traces/index.js';
import { poolsToSimulate } from '../simulate/run.js';
import type { AdviseFlags } from './flags.js';
import { ReplayThreads } from './threads.js';

/** In less, a node has hardly come and gone. */
const SHORTEST_TRACE = 10 * MINUTE;

const listed: Question['priceOf'] = (vmSize) => listPriceOf({ vmSize }, { currency: 'USD' }, OFFLINE_PRICES);

function onlyQueue(trace: Trace, queue: string | undefined): Trace {
  if (queue === undefined) return trace;
  const tasks = trace.tasks.filter((task) => task.queue === queue);
  if (tasks.length > 0) return { ...trace, tasks, taskCount: taskCount(tasks) };
  const names = listSome([...new Set(trace.tasks.flatMap((task) => task.queue ?? []))], 8);
  throw new InputError(printable(`The trace has no queue "${queue}". It has ${names || 'none'}.`));
}

async function questionOf(file: string, flags: AdviseFlags): Promise<Question> {
  const name = file === '-' ? 'standard input' : file;
  const trace = onlyQueue(
    readTrace(await readTraceText(file), { ...flags, slots: undefined, name }),
    flags.queue,
  );
  const pools = (await poolsToSimulate(trace, { ...flags, trace: file })).map(({ question }) => question);
  const [first] = pools;
  if (!first) throw new InputError(printable(`${name} has no tasks.`));
  const { world, node, price, subject } = first;
  const { scale, policy } = configured(subject).pool;
  const queue = pools.length === 1 ? trace.tasks[0]?.queue : undefined;
  const poolId = queue?.match(/^[\w-]{1,64}$/)?.[0] ?? 'my_pool';
  const began = trace.tasks[0]?.submitSeconds ?? 0;
  const spanMs = (mostOf(trace.tasks, (task) => task.submitSeconds + task.durationSeconds) - began) * SECOND;
  const notes = [
    ...traceWarnings(trace),
    ...pools.flatMap(fitWarnings),
    pools.length > 1 &&
      `The trace has ${pools.length} queues, and the figures are their totals. --queue advises on one.`,
    policy.kind !== 'demand' && "All figures, the current ones too, are those of poolkeeper's demand policy.",
  ];
  return {
    entry: { key: poolId, poolId, policy: policy.kind, hasPrice: flags.price !== undefined },
    workloads: pools.map(({ tasks }) => tasks),
    world,
    cores: node.cores ?? node.slotsPerNode,
    scale,
    // One run of a pipeline says nothing about how often it runs.
    spanMs: spanMs >= DAY ? spanMs : undefined,
    tooShort:
      trace.taskCount < FEWEST_TASKS || spanMs < SHORTEST_TRACE
        ? `The trace is too short to tell: ${plural(trace.taskCount, 'task')} in ${formatDuration(spanMs)}. Advice needs ${FEWEST_TASKS} tasks and ${formatDuration(SHORTEST_TRACE)}.`
        : undefined,
    priceOf: price ? relativeTo(price, world.vmSize, listed) : listed,
    prices: {
      currency: 'USD',
      note:
        flags.price === undefined
          ? `at list prices (${LIST_PRICE_TERMS})`
          : 'at your price, scaled to other sizes as list prices are',
    },
    notes: notes.filter((note) => note !== false),
  };
}

export async function adviseOnTrace(
  file: string,
  flags: AdviseFlags,
  onProgress: (share: number) => void,
): Promise<Advice> {
  const question = await questionOf(file, flags);
  const threads = new ReplayThreads();
  try {
    const wishes = { extras: flags.try ?? [], all: flags.all };
    return await advise(question, wishes, { play: (...args) => threads.play(...args), onProgress });
  } finally {
    await threads.close();
  }
}
