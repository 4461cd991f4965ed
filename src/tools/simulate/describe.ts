import { isoTime, SECOND } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { plural } from '../../core/text.js';
import { LIST_PRICE_TERMS } from '../../core/vm-sizes.js';
import { configured } from '../../model/replay/subject.js';
import { figure } from '../../model/replay/summary.js';
import { splitOverNodes } from '../../model/replay/trace-task.js';
import { DEFAULT_WORLD, type World } from '../../model/replay/world.js';
import { formatTitle, type Trace } from '../traces/index.js';
import type { LineUp, Question } from './comparison.js';

export type Setting = [name: string, value: string];

/** One pool of a simulation. */
export interface SimulatedPool extends LineUp {
  question: Question;
}

const tasksInWords = (count: number): string => `${figure(count)} ${count === 1 ? 'task' : 'tasks'}`;

const timeInWords = (time: number): string => isoTime(time).replace('.000', '');

function spotRisks({ preemptionPerHour, spotOutage, seed }: World): string | undefined {
  if (preemptionPerHour === 0 && !spotOutage) return undefined;
  const outage = spotOutage
    ? `; none for ${formatDuration(spotOutage.lengthMs)} after ${formatDuration(spotOutage.afterMs)}`
    : '';
  return `${figure(preemptionPerHour * 100, 1)}% of nodes preempted an hour, seed ${seed}${outage}`;
}

function kindsInWords(spotShare: number): string {
  if (spotShare === 0) return 'dedicated nodes';
  return spotShare === 1 ? 'Spot nodes' : `${figure(spotShare * 100)}% Spot nodes`;
}

function kindsSetting({ spotShares: { ours, native } }: SimulatedPool): string | undefined {
  return ours === native && ours > 0 ? `both sides run on ${kindsInWords(ours)}` : undefined;
}

function poolSetting({ question: { subject, world, queue }, caps }: SimulatedPool): string {
  const { min } = configured(subject).pool.scale;
  const fill = world.slotsPerNode > 1 ? `, filled by ${world.fill}` : '';
  const start = timeInWords(world.start);
  return `${queue === undefined ? '' : `${queue}: `}${min} to ${plural(caps.ours, 'node')} of ${plural(world.slotsPerNode, 'slot')}${fill}, from ${start}`;
}

function capSetting({ question: { subject }, caps }: SimulatedPool): string | undefined {
  return subject.maxIsDefault && caps.ours === caps.formula
    ? "the formula's own, on both sides; --max sets another"
    : undefined;
}

function startSetting({ question: { world, formulaDate } }: SimulatedPool): string | undefined {
  return world.start === formulaDate && world.start !== DEFAULT_WORLD.start
    ? 'the date that the formula measures its age from; --start sets another'
    : undefined;
}

function capWarning({ ours, formula = ours }: LineUp['caps']): string | false {
  if (formula === ours) return false;
  return formula < ours
    ? `Not like with like: the formula stops at ${plural(formula, 'node')}, and poolkeeper at ${ours}.`
    : `The formula allows ${plural(formula, 'node')}, but both sides are held to ${ours}.`;
}

function sizeSetting({ question: { node, tasks } }: SimulatedPool): string | undefined {
  const { from, vmSize, memoryGiB } = node;
  if (from === 'default') return undefined;
  if (from === 'slots') {
    const matters = node.slotsPerNode > 1 && tasks.some((task) => task.memoryGiB);
    return matters ? `${memoryGiB} GB a node is assumed; --vm-size sets it` : undefined;
  }
  const memory = memoryGiB === undefined ? 'whose memory is not known' : `with ${memoryGiB} GB`;
  return `${vmSize}, ${memory}${from === 'tasks' ? ', chosen to fit the tasks; --vm-size sets another' : ''}`;
}

function priceSetting({ question: { price, isListPrice }, spotShares }: SimulatedPool): string | undefined {
  if (!price) return undefined;
  const terms = isListPrice ? ` in US dollars (list price: ${LIST_PRICE_TERMS})` : '';
  const asDedicated = spotShares.ours + spotShares.native > 0 ? ', Spot the same; --spot-price sets it' : '';
  return `${price.dedicated} a node-hour${terms}${price.spot === price.dedicated ? asDedicated : `, Spot ${price.spot}`}`;
}

function formulaSetting({ question: { formula, subject } }: SimulatedPool): string {
  if (formula) return formula.file;
  return configured(subject).pool.scale.formula
    ? "the config's"
    : "built in: Nextflow's default, buying for the tasks' mean width";
}

/** What was simulated, for the head of the table and the foot of the report. */
export function describeSimulation(trace: Trace, pools: readonly SimulatedPool[]): Setting[] {
  const span = formatDuration((trace.tasks.at(-1)?.submitSeconds ?? 0) * SECOND);
  const count = pools.reduce(
    (sum, { question: { tasks, world } }) =>
      tasks.reduce((more, task) => more + splitOverNodes(task, world).count, sum),
    0,
  );
  const ofEachPool = pools.flatMap((pool): [string, string | undefined][] => [
    ['Pool', poolSetting(pool)],
    ['Cap', capSetting(pool)],
    ['Start', startSetting(pool)],
    ['Size', sizeSetting(pool)],
    ['Kind', kindsSetting(pool)],
    ['Price', priceSetting(pool)],
  ]);
  const ofAll = pools.slice(0, 1).flatMap(({ question: { world } }): [string, string | undefined][] => {
    const { allocateMs, bootMs, removeMs } = world.timings;
    return [
      [
        'Nodes',
        `${formatDuration(allocateMs)} to allocate, ${formatDuration(bootMs)} to boot, ${formatDuration(removeMs)} to remove`,
      ],
      ['Spot', spotRisks(world)],
    ];
  });
  const settings: [string, string | undefined][] = [
    ['Workload', `${tasksInWords(count)} submitted within ${span} (${formatTitle(trace.format)})`],
    ...ofEachPool,
    ...ofAll,
    ['Formula', [...new Set(pools.map(formulaSetting))].join('; ')],
  ];
  return settings.filter((setting): setting is Setting => setting[1] !== undefined);
}

const ofQueue = (queue: string | undefined, warnings: (string | false)[]): string[] =>
  warnings
    .filter((warning) => warning !== false)
    .map((warning) => (queue === undefined ? warning : `${queue}: ${warning}`));

/** About tasks that one node cannot hold. */
export function fitWarnings({ tasks, world, queue, node }: Question): string[] {
  const { slotsPerNode, memoryGiB = Infinity } = world;
  const count = (some: typeof tasks): number => some.reduce((sum, task) => sum + task.count, 0);
  const wide = count(tasks.filter(({ slots = 1 }) => slots > slotsPerNode));
  const large =
    slotsPerNode > 1 || node.cores ? count(tasks.filter((task) => (task.memoryGiB ?? 0) > memoryGiB)) : 0;
  return ofQueue(queue, [
    wide > 0 &&
      `Wider than a node, and so run as one task on each of several whole nodes: ${plural(wide, 'job')}.`,
    large > 0 &&
      `In need of more memory than a node has, and so given a whole node: ${plural(large, 'task')}.`,
  ]);
}

/** What makes the figures other than the user may expect. */
export function poolWarnings({ question, caps, spotShares: { ours, native } }: SimulatedPool): string[] {
  const { world, queue, formulaDate = -Infinity } = question;
  const unlike = ofQueue(queue, [
    ours !== native &&
      `Not like with like: poolkeeper runs on ${kindsInWords(ours)}, and the formula under Batch on ${kindsInWords(native)}. Leave out scale.spot, and poolkeeper follows the formula.`,
    capWarning(caps),
    world.start < formulaDate &&
      `The formula measures its age from ${timeInWords(formulaDate)}, so its age is negative at --start. Leave --start out.`,
  ]);
  return [...unlike, ...fitWarnings(question)];
}
