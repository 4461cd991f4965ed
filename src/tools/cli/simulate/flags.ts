import { type Command, InvalidArgumentError, Option } from 'commander';
import { FILL_TYPES, type FillType } from '../../../core/batch.js';
import { DAY, HOUR, MINUTE, PASS_INTERVAL, SECOND } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { DEFAULT_MAX_NODES, DEFAULT_WORLD, type World } from '../../../model/replay/world.js';
import type { ChosenNode } from '../../simulate/nodes.js';
import { durationFlag, numberFlag } from '../../terminal/flags.js';
import { FORMAT_NAMES, type FormatName } from '../../traces/names.js';

export interface WorldFlags {
  vmSize?: string;
  slots?: number;
  fill?: FillType;
  allocate: number;
  boot: number;
  remove: number;
  countsLag: number;
  tail: number;
  start?: number;
  preemption: number;
  outage?: World['spotOutage'];
  seed: number;
}

export interface ScaleFlags {
  max?: number;
  min?: number;
  speed?: number;
  set?: [path: string, value: unknown][];
}

export interface SimulateFlags extends WorldFlags, ScaleFlags {
  trace: string;
  format?: FormatName;
  cpusPerSlot?: number;
  config?: string;
  pool?: string;
  formula?: string;
  native?: boolean;
  interval?: number;
  price?: number;
  spotPrice?: number;
  json?: boolean;
  events?: string;
  report?: string;
}

function lengthFlag(least: number, most: number): (text: string) => number {
  return (text) => {
    const ms = durationFlag(text);
    if (ms >= least && ms <= most && ms % SECOND === 0) return ms;
    throw new InvalidArgumentError(
      `Give whole seconds from ${formatDuration(least)} to ${formatDuration(most)}.`,
    );
  };
}

function timing(flag: string, description: string, fallback: number, most = DAY): Option {
  return new Option(`${flag} <time>`, description)
    .argParser(lengthFlag(0, most))
    .default(fallback, formatDuration(fallback));
}

function startFlag(text: string): number {
  const time = /^\d{4}-\d\d-\d\d(T[\d:]+(Z|[-+][\d:]+))?$/.test(text) ? Date.parse(text) : NaN;
  if (!(time >= 0)) throw new InvalidArgumentError('Give a time such as 2024-01-01T08:00:00Z.');
  return time;
}

function shareFlag(text: string): number {
  const share = /\d/.test(text) ? Number(text.replace(/%$/, '')) / (text.endsWith('%') ? 100 : 1) : NaN;
  if (share >= 0 && share < 1) return share;
  throw new InvalidArgumentError('Give a share below 1, such as 0.1 or 10%.');
}

function outageFlag(text: string): World['spotOutage'] {
  const [length = '', after, ...rest] = text.split('@');
  if (after === undefined || rest.length > 0)
    throw new InvalidArgumentError('Give a length and a start, such as 2h@6h.');
  return { lengthMs: lengthFlag(SECOND, 30 * DAY)(length), afterMs: durationFlag(after) };
}

function settingFlag(text: string, earlier: ScaleFlags['set'] = []): ScaleFlags['set'] {
  const [, path, value] = /^(?:scale\.)?(\w+(?:\.\w+){0,4})=(.+)$/s.exec(text) ?? [];
  if (!path || !value)
    throw new InvalidArgumentError('Give a setting and its value, such as demand.headroom=2.');
  try {
    return [...earlier, [path, JSON.parse(value)]];
  } catch {
    return [...earlier, [path, value]];
  }
}

export function addScaleFlags(command: Command): Command {
  const nodes = numberFlag({ min: 0, max: 100_000, whole: true });
  return command
    .optionsGroup('Policy:')
    .option(
      '--max <nodes>',
      `most nodes (default: the config's, the formula's cap, or ${DEFAULT_MAX_NODES})`,
      nodes,
    )
    .option('--min <nodes>', "fewest nodes (default: the config's, or 0)", nodes)
    .option('--speed <0..1>', 'scale.demand.speed: 0 is thrift, 1 is speed', numberFlag({ min: 0, max: 1 }))
    .option('--set <key=value>', 'any other setting under scale; may be repeated', settingFlag);
}

export function addWorldFlags(command: Command): Command {
  const { timings, tailMs, seed } = DEFAULT_WORLD;
  return command
    .optionsGroup('The simulated pool:')
    .option(
      '--vm-size <name>',
      "gives slots, memory and price (default: the config's, or one that fits the tasks)",
    )
    .option(
      '--slots <count>',
      'task slots per node (default: one for each core)',
      numberFlag({ min: 1, max: 256, whole: true }),
    )
    .addOption(
      new Option('--fill <type>', "how tasks are placed on nodes (default: the config's, or spread)").choices(
        FILL_TYPES,
      ),
    )
    .addOption(timing('--allocate', 'to allocate a node; not billed', timings.allocateMs))
    .addOption(timing('--boot', 'to boot and run the start task; billed', timings.bootMs))
    .addOption(timing('--remove', 'to remove a node; billed', timings.removeMs))
    .addOption(timing('--counts-lag', 'how old the task counts are', timings.countsLagMs, 30 * MINUTE))
    .addOption(timing('--tail', 'to go on after the last task', tailMs, 30 * DAY))
    .option(
      '--start <date>',
      "when the pool starts (default: 2024-01-01, or the formula's own date)",
      startFlag,
    )
    .option('--preemption <share>', 'Spot nodes preempted in an hour, such as 10%', shareFlag, 0)
    .option('--outage <length@start>', 'a time without Spot nodes, such as 2h@6h', outageFlag)
    .option('--seed <number>', 'for preemption and rand()', numberFlag({ min: 0, whole: true }), seed);
}

export const TRACE_HELP = 'our CSV, a Nextflow trace, sacct output, SWF or a Batch task list; - for stdin';

/** How a trace is read. */
export function addTraceFlags(command: Command): Command {
  return command
    .addOption(new Option('--format <name>', 'where it is not recognised').choices(FORMAT_NAMES))
    .option(
      '--cpus-per-slot <count>',
      'a job of n CPUs takes n / count slots (default: cores / slots, or 1)',
      numberFlag({ min: 1, whole: true }),
    );
}

export const priceFlag = numberFlag({ min: 0, max: 1e9 });

export function addSimulateFlags(command: Command): Command {
  addTraceFlags(command.optionsGroup('Workload:').requiredOption('--trace <file>', TRACE_HELP));
  addScaleFlags(command)
    .option('--config <file>', "take a pool's settings from this config")
    .option('--pool <name>', 'which pool, where the config has several')
    .option('--formula <file>', 'an autoscale formula, for poolkeeper to run and as the baseline')
    .option('--native', "ask about Batch's own autoscaler, not poolkeeper")
    .option(
      '--interval <time>',
      "the formula's evaluation interval (default: 5m)",
      lengthFlag(PASS_INTERVAL, 168 * HOUR),
    );
  return addWorldFlags(command)
    .optionsGroup('Output:')
    .option('--price <amount>', "of one node for an hour (default: the size's list price)", priceFlag)
    .option('--spot-price <amount>', 'of one Spot node for an hour (default: --price)', priceFlag)
    .option('--json', 'print the figures of the policy asked about')
    .option('--events <file>', 'write its resizes and removals as JSON lines')
    .option('--report <file>', 'write one self-contained HTML page');
}

/** `fill` is the config's, and `formulaDate` the date that the formula measures its age from. */
export function worldOf(
  flags: WorldFlags,
  node: ChosenNode,
  fill = DEFAULT_WORLD.fill,
  formulaDate = 0,
): World {
  const { allocate: allocateMs, boot: bootMs, remove: removeMs, countsLag: countsLagMs } = flags;
  return {
    start: flags.start ?? Math.max(DEFAULT_WORLD.start, formulaDate),
    vmSize: node.vmSize,
    slotsPerNode: node.slotsPerNode,
    memoryGiB: node.memoryGiB,
    fill: flags.fill ?? fill,
    timings: { ...DEFAULT_WORLD.timings, allocateMs, bootMs, removeMs, countsLagMs },
    tailMs: flags.tail,
    preemptionPerHour: flags.preemption,
    spotOutage: flags.outage,
    seed: flags.seed,
  };
}

export function scaleChangesOf({ max, min, speed, set = [] }: ScaleFlags): [path: string, value: unknown][] {
  return [
    ...Object.entries({ max, min, 'demand.speed': speed }).filter(([, value]) => value !== undefined),
    ...set,
  ];
}
