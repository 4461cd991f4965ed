import type { Command } from 'commander';
import { isoTime, SECOND } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { plural, printable } from '../../../core/text.js';
import { MAX_FORMULA_BYTES } from '../../../formula/syntax/limits.js';
import type { PoolHistory, PoolSavings, Replay, Savings } from '../../../reports/schemas/history.js';
import { numberFlag } from '../../terminal/flags.js';
import { readInputText } from '../../terminal/input.js';
import { note, table } from '../../terminal/output.js';
import { poolPath, Remote } from '../../terminal/remote.js';
import { poolCommand, type PoolFlags, show } from '../remote/command.js';
import { getFromPool, postToPool } from '../remote/pools.js';

interface Flags extends PoolFlags {
  since: string;
}

const SINCE = ['--since <when>', 'a time in ISO 8601, or how long ago', '24h'] as const;

const ESTIMATE_OF = {
  formerFormula: 'its former formula',
  defaultFormula: "Nextflow's formula, tuned to its tasks' width",
  poolkeeper: 'poolkeeper, which only watches it',
};

const figure = (value: number | null | undefined, digits = 1): string => value?.toFixed(digits) ?? '';

function historyText({ from, stepSeconds, demand, nodes, busy, target }: PoolHistory): string {
  const rows = nodes.map((_, index) => [
    isoTime(Date.parse(from) + index * stepSeconds * SECOND).replace('.000', ''),
    ...[demand, nodes, busy, target].map((series) => figure(series[index])),
  ]);
  if (rows.length === 0) return 'There is no history yet.';
  return `${table(['FROM', 'DEMAND', 'NODES', 'BUSY', 'TARGET'], rows)}\n\nMeans over each step, in nodes.`;
}

function savingsRow({
  id,
  account,
  paidNodeHours,
  meanWaitSeconds,
  estimate,
  whyNoEstimate,
}: PoolSavings): string[] {
  return [
    id,
    account,
    figure(paidNodeHours),
    figure(estimate?.nodeHours),
    figure(estimate?.savedNodeHours),
    figure(estimate?.savedCost, 2),
    formatDuration(meanWaitSeconds * SECOND),
    estimate ? formatDuration(estimate.meanWaitSeconds * SECOND) : '',
    estimate ? ESTIMATE_OF[estimate.of] : `none. ${whyNoEstimate}`,
  ];
}

function savingsText({ pools, prices }: Savings): string {
  if (pools.length === 0) return 'No pool has been seen yet.';
  const header = [
    'POOL',
    'ACCOUNT',
    'PAID',
    'ESTIMATE',
    'SAVED',
    'MONEY',
    'WAIT',
    'ESTIMATED WAIT',
    'ESTIMATE OF',
  ];
  const money = `in ${prices.currency}, ${prices.note}`;
  const warning = prices.warning ? `\n${printable(prices.warning)}` : '';
  return `${table(header, pools.map(savingsRow))}\n\nIn node-hours. What is saved is an estimate; money is ${money}.${warning}`;
}

function replayText({ tasks, from, actual, estimate, warnings }: Replay): string {
  const row = (name: string, { nodeHours, meanWaitSeconds }: Replay['actual']): string[] => [
    name,
    figure(nodeHours),
    formatDuration(meanWaitSeconds * SECOND),
  ];
  const rows = [row('As it was', actual), row('This formula (estimate)', estimate)];
  const head = `${plural(tasks, 'task')} since ${from}`;
  return [head, ...warnings.map(printable), '', table(['', 'NODE-HOURS', 'MEAN WAIT'], rows)].join('\n');
}

async function history(pool: string, flags: Flags & { steps: number }): Promise<void> {
  const { since, steps } = flags;
  show(flags, await getFromPool<PoolHistory>(flags, pool, 'history', { since, steps }), historyText);
}

async function trace(pool: string, flags: Flags): Promise<void> {
  const query = { account: flags.account, since: flags.since };
  const { TRACE_HEADERS } = await import('../../../reports/schemas/history.js');
  const reply = await new Remote(flags).send('GET', poolPath(pool, 'trace'), { query });
  const csv = await reply.text();
  const slotsPerNode = Number(reply.headers.get(TRACE_HEADERS.slotsPerNode) ?? 1);
  const fill = reply.headers.get(TRACE_HEADERS.fill) ?? 'spread';
  const tasks = csv.trimEnd().split('\n').length - 1;
  if (tasks === 0) note('No task ran in this period.');
  else if (slotsPerNode > 1 && !/^.*slots/.test(csv))
    note("This history has no tasks' widths, so each busy slot shows as a task.");
  else if (slotsPerNode > 1)
    note(printable(`For this pool's nodes, give simulate: --slots ${slotsPerNode} --fill ${fill}`));
  show(flags, { tasks, slotsPerNode, fill, csv }, () => csv.trimEnd());
}

async function replay(pool: string, file: string, flags: Flags): Promise<void> {
  const body = { formula: await readInputText(file, MAX_FORMULA_BYTES), since: flags.since };
  show(flags, await postToPool<Replay>(flags, pool, 'replay', body), replayText);
}

async function savings(pool: string | undefined, flags: Flags): Promise<void> {
  const { account, since } = flags;
  const reply = await new Remote(flags).get<Savings>('/savings', { pool, account, since });
  if (reply.pending > 0) note(`Time ran out with ${plural(reply.pending, 'pool')} left. Ask again for them.`);
  show(flags, reply, savingsText);
}

export function register(program: Command): void {
  poolCommand(program, 'history', "Show a pool's demand and nodes over time.")
    .option(...SINCE)
    .option('--steps <n>', 'about this many rows at most', numberFlag({ min: 1, max: 2000, whole: true }), 24)
    .action(history);
  poolCommand(program, 'trace', "Print a pool's past work as a trace for simulate.")
    .option(...SINCE)
    .action(trace);
  poolCommand(program, 'replay', "Estimate how a formula would have done on a pool's past work.")
    .argument('<file>', 'the formula, or - for standard input')
    .option(...SINCE)
    .action(replay);
  poolCommand(program, 'savings', 'Show node-hours paid, and an estimate of what was saved.', '[pool]')
    .option(...SINCE)
    .action(savings);
}
