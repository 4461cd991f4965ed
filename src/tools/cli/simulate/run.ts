import { basename } from 'node:path';
import { MAX_CONFIG_BYTES } from '../../../config/load.js';
import { systemClock } from '../../../core/clock.js';
import { InputError } from '../../../core/errors.js';
import { printable } from '../../../core/text.js';
import { replay, type ScalingEvent } from '../../../model/replay/replay.js';
import { BARE_SUBJECT, configured, subjectFromConfig, withScale } from '../../../model/replay/subject.js';
import { rounded, summaryText } from '../../../model/replay/summary.js';
import { type PlayedPool, totalsOf } from '../../../model/replay/totals.js';
import { type Contender, lineUp, type Role, ROLES, SWEPT_SPEEDS } from '../../simulate/comparison.js';
import { describeSimulation, poolWarnings, type SimulatedPool } from '../../simulate/describe.js';
import { ageMeasuredFrom } from '../../simulate/formula-age.js';
import { chooseNode, cpusToSlots } from '../../simulate/nodes.js';
import type { Run, SweptRun } from '../../simulate/totals.js';
import { readInputText } from '../../terminal/input.js';
import { note, print, printJson } from '../../terminal/output.js';
import { readTraceText } from '../../terminal/trace-file.js';
import { poolsOf, readTrace, refuseTooManyTasks, type Trace, traceWarnings } from '../../traces/index.js';
import type { FormatName } from '../../traces/names.js';
import { checkOutputs, writeOutput } from './files.js';
import { scaleChangesOf, type SimulateFlags, worldOf } from './flags.js';
import { Progress } from './progress.js';

const MAX_FORMULA_BYTES = 64 * 2 ** 10;

/** Each is a replay of its own, for each policy. */
const MAX_QUEUES = 100;

/** The other formats give a task's width in slots already. */
const WIDTHS_IN_CPUS: readonly FormatName[] = ['nextflow', 'sacct', 'swf'];

export async function poolsToSimulate(trace: Trace, flags: SimulateFlags): Promise<SimulatedPool[]> {
  const read = async (
    file: string | undefined,
    limit: number,
  ): Promise<{ file: string; text: string } | undefined> =>
    file === undefined ? undefined : { file, text: await readInputText(file, limit) };
  const config = await read(flags.config, MAX_CONFIG_BYTES);
  const formula = await read(flags.formula, MAX_FORMULA_BYTES);
  const pools = poolsOf(trace);
  if (pools.length > MAX_QUEUES)
    throw new InputError(
      `The trace has ${pools.length} queues, past the limit of ${MAX_QUEUES}. Replay a part of it.`,
    );
  const inCpus = WIDTHS_IN_CPUS.includes(trace.format) && flags.cpusPerSlot === undefined;
  return pools.map(({ queue, tasks: recorded }) => {
    const base = config ? subjectFromConfig(config.text, config.file, flags.pool, queue) : BARE_SUBJECT;
    const node = chooseNode(flags, base, recorded);
    const tasks = inCpus ? cpusToSlots(recorded, node) : recorded;
    refuseTooManyTasks(tasks, node);
    const dedicated = flags.price ?? node.listPrice;
    if (dedicated === undefined && flags.spotPrice !== undefined)
      throw new InputError(`${node.vmSize} has no list price here, so --spot-price needs --price.`);
    const subject = withScale(base, scaleChangesOf(flags));
    const formulaText = formula?.text ?? configured(subject).pool.scale.formula;
    const formulaDate = formulaText === undefined ? undefined : ageMeasuredFrom(formulaText);
    const question = {
      queue,
      tasks,
      node,
      price: dedicated === undefined ? undefined : { dedicated, spot: flags.spotPrice ?? dedicated },
      isListPrice: flags.price === undefined,
      subject,
      world: worldOf(flags, node, base.fill, formulaDate),
      formulaDate,
      formula,
      native: flags.native,
      intervalMs: flags.interval,
    };
    return { question, ...lineUp(question) };
  });
}

type PoolEvent = ScalingEvent & { pool?: string };

interface PlayOptions {
  timeline?: boolean;
  /** Filled as the replay goes. */
  events?: PoolEvent[];
}

/** Plays one workload under one policy after another, with progress on stderr. */
class Player {
  readonly warnings = new Set<string>();
  private readonly progress = new Progress(process.stderr, systemClock);

  constructor(private readonly pools: readonly SimulatedPool[]) {}

  /** Nothing where a pool has no such contender. */
  async play(
    pick: (pool: SimulatedPool) => Contender | undefined,
    { timeline, events }: PlayOptions = {},
  ): Promise<Run[]> {
    const played: PlayedPool[] = [];
    let contender: Contender | undefined;
    for (const pool of this.pools) {
      contender = pick(pool);
      if (!contender) return [];
      const { policy } = contender;
      const { queue, tasks, world, price } = pool.question;
      const what = printable(`Replaying ${queue === undefined ? '' : `${queue} `}under ${policy.name}`);
      const outcome = await replay(tasks, policy, world, {
        timeline,
        onEvent: events && ((event) => events.push({ ...event, pool: queue })),
        onProgress: (share) => this.progress.show(what, share),
      }).finally(() => this.progress.clear());
      played.push({ queue, outcome, price });
    }
    return contender ? [{ name: contender.policy.name, role: contender.role, ...totalsOf(played) }] : [];
  }

  /** A policy that is there only for comparison may fail without taking the answer with it. */
  async playForComparison(...args: Parameters<Player['play']>): Promise<Run[]> {
    try {
      return await this.play(...args);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.warnings.add(`Left out of the comparison. ${error.message}`);
      return [];
    }
  }
}

function jsonOf(run: Run, trace: Trace, pools: readonly SimulatedPool[]): object {
  return {
    ...run.summary,
    cost: run.cost,
    spotNodeHours: rounded(run.spotNodeHours, 6),
    nodesPreempted: run.nodesPreempted,
    meanRewaitSeconds: rounded(run.meanRewaitSeconds, 3),
    skippedRows: trace.skipped.reduce((sum, { rows }) => sum + rows, 0),
    pools: pools.map(({ question: { queue, world, node } }, index) => ({
      queue,
      vmSize: node.from === 'slots' ? undefined : world.vmSize,
      slotsPerNode: world.slotsPerNode,
      fill: world.fill,
      ...run.pools[index]?.summary,
      cost: run.pools[index]?.cost,
    })),
  };
}

export async function simulate(flags: SimulateFlags): Promise<void> {
  const named = (...paths: (string | undefined)[]): string[] => paths.filter((path) => path !== undefined);
  checkOutputs(named(flags.events, flags.report), named(flags.trace, flags.config, flags.formula));
  const traceName = flags.trace === '-' ? 'standard input' : flags.trace;
  // On a named size, even a single slot holds only so many CPUs.
  const slots = flags.vmSize === undefined ? flags.slots : undefined;
  const trace = readTrace(await readTraceText(flags.trace), { ...flags, slots, name: traceName });
  const pools = await poolsToSimulate(trace, flags);
  const player = new Player(pools);

  const timeline = flags.report !== undefined;
  const events: PoolEvent[] | undefined = flags.events === undefined ? undefined : [];
  // Where only some pools have a formula, the question is about poolkeeper's own policy.
  const [askedRole, otherRole] = new Set(pools.map(({ asked }) => asked.role));
  const inRole = (role: Role | undefined) => (pool: SimulatedPool) =>
    pool.contenders.find((each) => each.role === role);
  const asked = otherRole ? 'ours' : askedRole;
  const answers = await player.play(inRole(asked), { timeline, events });
  const runs: Run[] = [];
  for (const role of ROLES) {
    if (role === asked) runs.push(...answers);
    else if (timeline || !flags.json)
      runs.push(...(await player.playForComparison(inRole(role), { timeline })));
  }
  const ownWarnings = runs.flatMap((run) => run.warnings.map((warning) => `${run.name}: ${warning}`));
  const warnings = [
    ...traceWarnings(trace),
    ...pools.flatMap(poolWarnings),
    ...ownWarnings,
    ...player.warnings,
  ].map(printable);
  const settings = describeSimulation(trace, pools);

  if (flags.events !== undefined && events) {
    const lines = events.sort((a, b) => a.t - b.t).map((event) => `${JSON.stringify(event)}\n`);
    await writeOutput(flags.events, lines.join(''));
  }
  if (flags.report !== undefined) {
    const sweep: SweptRun[] = [];
    for (const speed of SWEPT_SPEEDS)
      for (const run of await player.playForComparison((pool) => pool.atSpeed(speed)))
        sweep.push({ ...run, speed });
    const { renderReport } = await import('../../simulate/report/page.js');
    await writeOutput(
      flags.report,
      renderReport({ traceName: basename(traceName), runs, sweep, settings, warnings }),
    );
    note(printable(`Wrote ${flags.report}.`));
  }
  if (flags.json) {
    warnings.forEach((warning) => note(warning));
    return answers.forEach((answer) => printJson(jsonOf(answer, trace, pools)));
  }
  const head = settings.map(([name, value]) => printable(`${name.padEnd(10)}${value}`));
  print([...head, ...warnings, '', summaryText(...runs), '', 'Simulated: nothing ran on Azure.'].join('\n'));
}
