// The API's replies, worded for a terminal.
import type { ConditionView } from '../../../reports/schemas/common.js';
import { listSome, plural, printable } from '../../../core/text.js';
import type { AccountView } from '../../../reports/schemas/account.js';
import type { DryRun } from '../../../reports/schemas/formula.js';
import type { JournalPage } from '../../../reports/schemas/journal.js';
import type { NodeView, PoolView } from '../../../reports/schemas/pool.js';
import type { SignalView } from '../../../reports/schemas/signal.js';
import { table } from '../../terminal/output.js';
import { whyStateUnknown } from './pools.js';

type Rollout = NonNullable<PoolView['rollout']>;

/** `2027-01-05 02:00:00Z`. */
export function shortTime(iso: string): string {
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)}Z`;
}

export function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter((part) => typeof part === 'string').join('\n');
}

/** Labels and values. A row without a value is left out. */
function fields(rows: [label: string, value: string | false | null | undefined][]): string {
  return lines(
    ...rows.map(([label, value]) => (value ? `${label.padEnd(11)}${printable(value)}` : undefined)),
  );
}

export function rolloutLine({ state, rollingBack, revision, progress, reason, unproven }: Rollout): string {
  const running = rollingBack ? 'rolling back' : 'running';
  const word = { running, paused: 'paused', succeeded: 'succeeded', rolledBack: 'rolled back' }[state];
  const counted = `${progress.updated} of ${plural(progress.total, 'node')} done`;
  const untried = unproven && 'no node has run it yet';
  return [`revision ${revision} ${word}`, state !== 'rolledBack' && counted, untried, reason]
    .filter(Boolean)
    .join('; ');
}

/** What a start task printed, set off from our own words. */
export function stderrLines(stderr: string | undefined): string[] {
  return (
    stderr
      ?.trimEnd()
      .split('\n')
      .map((line) => `  | ${printable(line)}`) ?? []
  );
}

export function rolloutDetail(pool: PoolView): string {
  const { id, rollout } = pool;
  if (!rollout) return printable(whyStateUnknown(pool) ?? `Pool ${id} has had no rollout.`);
  const { startedAt, endedAt, previousRevision, failure } = rollout;
  return lines(
    fields([
      ['Pool', id],
      ['Rollout', rolloutLine(rollout)],
      ['Previous', previousRevision && `revision ${previousRevision}`],
      ['Started', shortTime(startedAt)],
      ['Ended', endedAt && shortTime(endedAt)],
      ['Failure', failure && `${failure.nodeId}: ${failure.summary}`],
    ]),
    ...stderrLines(failure?.stderr),
  );
}

function stateOf({ mode, pause, pin, rollout, stale, custody }: PoolView): string {
  const rolling =
    rollout && !rollout.endedAt && `rollout ${rollout.progress.updated}/${rollout.progress.total}`;
  const changingHands = custody?.stage !== 'held' && custody?.stage;
  return [pause ? 'paused' : mode, changingHands, pin && 'pinned', rolling, stale && 'stale']
    .filter(Boolean)
    .join(', ');
}

/** A condition that many share, as an account's pools do, is listed once. */
function conditionList(
  subjects: readonly { name: string; conditions: readonly ConditionView[] }[],
): string[] {
  const names = new Map<string, string[]>();
  for (const { name, conditions } of subjects) {
    for (const { code, message } of conditions) {
      const text = `${message} [${code}]`;
      names.set(text, [...(names.get(text) ?? []), name]);
    }
  }
  const listed = [...names].map(([text, owners]) => printable(`! ${listSome(owners)}: ${text}`));
  return listed.length > 0 ? ['', ...listed] : [];
}

export function poolTable(pools: readonly PoolView[]): string {
  if (pools.length === 0) return 'The config matches no pool. Store one with: poolkeeper config set FILE';
  const several = new Set(pools.map(({ account }) => account)).size > 1;
  const nameOf = ({ account, id }: PoolView): string => (several ? `${account}/${id}` : id);
  const rows = pools.map((pool) => [
    nameOf(pool),
    stateOf(pool),
    ...[pool.nodes, pool.target, pool.max, pool.demand].map((figure) => figure ?? '-'),
    pool.reason,
  ]);
  return lines(
    table(['POOL', 'STATE', 'NODES', 'TARGET', 'MAX', 'DEMAND', 'REASON'], rows),
    ...conditionList(pools.map((pool) => ({ name: nameOf(pool), conditions: pool.conditions }))),
  );
}

function sizeOf(counts: PoolView['current']): string {
  if (!counts) return 'unknown';
  const { dedicated, spot } = counts;
  return spot === 0 ? String(dedicated) : `${dedicated + spot} (${dedicated} dedicated, ${spot} Spot)`;
}

export function signalLine({ name, source, value, slots, error }: SignalView): string {
  const reading = value === null ? `unknown: ${error}` : `${value}, for ${plural(slots ?? 0, 'slot')}`;
  return `${name} (${source}) is ${reading}`;
}

export function poolDetail(pool: PoolView): string {
  const { demand, tasks, pin, pause, rollout, asOf } = pool;
  const work = tasks && ` (${plural(tasks.running, 'task')} running, ${tasks.waiting} waiting)`;
  return lines(
    fields([
      ['Pool', `${pool.id}, in account ${pool.account}`],
      ['Policy', `${pool.policy}, ${pool.min} to ${plural(pool.max, 'node')}, ${pool.mode} mode`],
      ['VM size', pool.vmSize && `${pool.vmSize}, ${plural(pool.slotsPerNode ?? 1, 'slot')} a node`],
      ['Demand', demand === null ? 'unknown' : `${plural(demand, 'slot')}${work ?? ''}`],
      ...(pool.signals ?? []).map((signal): [string, string] => ['Signal', signalLine(signal)]),
      ['Nodes', sizeOf(pool.current)],
      ['Target', sizeOf(pool.wanted)],
      ['Because', pool.reason],
      ['Cost', pool.costPerHour !== null && `${pool.costPerHour.toFixed(2)} an hour`],
      ['Pinned', pin && `at ${plural(pin.nodes, 'node')} by ${pin.by} until ${shortTime(pin.until)}`],
      ['Released', pool.custody?.outcome],
      ['Paused', pause && `by ${pause.by} at ${shortTime(pause.at)}`],
      ['Protected', listSome(pool.protectedNodes.map(({ nodeId }) => nodeId))],
      ['Rollout', rollout && rolloutLine(rollout)],
      ['As of', asOf && `${shortTime(asOf)}${pool.stale ? ' (stale)' : ''}`],
    ]),
    ...conditionList([{ name: pool.id, conditions: pool.conditions }]),
  );
}

function notesOn(node: NodeView): string {
  const away = node.held
    ? `held for ${node.held}`
    : !node.scheduling && 'taken out of scheduling by someone else';
  const protection = node.protected && `protected until ${shortTime(node.protected.until)}`;
  return [node.outdated && 'outdated', away, protection, node.errors[0]?.code].filter(Boolean).join(', ');
}

export function nodeTable(nodes: readonly NodeView[]): string {
  if (nodes.length === 0) return 'The pool has no nodes.';
  return table(
    ['NODE', 'KIND', 'STATE', 'SINCE', 'TASKS', 'REVISION', 'NOTES'],
    nodes.map((node) => [
      node.id,
      node.kind,
      node.state,
      shortTime(node.since),
      node.runningTasks,
      node.revision ?? '-',
      notesOn(node),
    ]),
  );
}

export function accountTable(accounts: readonly AccountView[]): string {
  if (accounts.length === 0) return 'The config names no account.';
  const rows = accounts.map(({ name, pools, lastPass, pause, quota }) => [
    name,
    pools,
    lastPass ? shortTime(lastPass) : 'never',
    pause ? `paused by ${pause.by}` : 'active',
    quota
      .filter(({ used }) => used > 0)
      .map(({ key, used, limit }) => `${key} ${Number(used.toFixed(2))}/${limit}`)
      .join(', ') || 'none',
  ]);
  return lines(
    table(['ACCOUNT', 'POOLS', 'LAST PASS', 'STATE', 'QUOTA IN USE'], rows),
    ...conditionList(accounts),
  );
}

function entryText({ by, reason, outcome, error }: JournalPage['entries'][number]): string {
  const text = by ? `${by}: ${reason}` : reason;
  if (outcome === 'observed') return `${text} (observed only)`;
  return error ? `${text}; FAILED: ${error}` : text;
}

/** Oldest first, as a log reads. */
export function journalTable(entries: JournalPage['entries']): string {
  if (entries.length === 0) return 'No entries.';
  const rows = entries.toReversed().map((entry) => {
    const { time, account, pool, target, kind } = entry;
    return [shortTime(time), pool ?? target ?? (account ? `(${account})` : ''), kind, entryText(entry)];
  });
  return table(['TIME', 'POOL', 'KIND', 'WHAT'], rows);
}

export async function dryRunText(run: DryRun): Promise<string> {
  const { renderExplanation } = await import('../../../formula/index.js');
  const asked = run.targetDedicatedNodes + run.targetLowPriorityNodes;
  const bounded = run.nodes === asked ? '' : `; min and max make that ${run.nodes}`;
  const outcome = run.error
    ? `${run.error.code}: ${run.error.values[0]?.value ?? run.error.message}`
    : `Target: ${run.targetDedicatedNodes} dedicated, ${run.targetLowPriorityNodes} Spot${bounded}`;
  const warnings = run.warnings.map((warning) => `warning: ${warning}`);
  return [...renderExplanation(run.explanation), '', ...warnings, outcome].map(printable).join('\n');
}
