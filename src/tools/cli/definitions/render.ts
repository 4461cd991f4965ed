// Plans and replacements, worded for a terminal.
import { plural, printable, withoutFullStop } from '../../../core/text.js';
import type { Change, Plan } from '../../../pools/definitions/plan-schema.js';
import type { SavedConfig } from '../../../reports/schemas/config.js';
import type { PoolView } from '../../../reports/schemas/pool.js';
import type { Review, ReviewedPlan } from '../../../reports/schemas/review.js';
import { table } from '../../terminal/output.js';
import { whyStateUnknown } from '../remote/pools.js';
import { stderrLines } from '../remote/render.js';
import {
  poolNotes,
  poolTable,
  REPLAY_TITLE,
  replayTable,
  settingLines,
  summaryOf,
  type Table,
  totalLine,
} from './review.js';

type Difference = Change['differences'][number];

const SIGNS = { create: '+', update: '~', replace: '!' };
const TAKES = {
  inPlace: 'in place',
  reboot: 'a reboot of each node',
  emptyPool: 'an empty pool',
  newPool: 'a new pool',
};
const OUTCOMES = {
  done: 'Done',
  started: 'Under way',
  waiting: 'Waiting',
  needsApproval: 'Needs approval',
  observed: 'Observed',
  blocked: 'Blocked',
  failed: 'Failed',
};

function differenceLine({ path, from, to, takes }: Difference): string {
  const shown = (value: unknown): string => (value === undefined ? '(none)' : JSON.stringify(value));
  const change = shown(from) === shown(to) ? 'changed; --reveal shows how' : `${shown(from)} -> ${shown(to)}`;
  return `${path}: ${change}  [${TAKES[takes]}]`;
}

export function changeLines(change: Change): string[] {
  const { kind, account, name, batchId, action, differences, approval, outcome, reason, warnings } = change;
  const open = approval !== undefined && (outcome === undefined || outcome === 'needsApproval');
  const details = [
    ...differences.map(differenceLine),
    outcome ? `${OUTCOMES[outcome]}: ${withoutFullStop(reason)}.` : `To be ${reason}.`,
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...(open ? [`To approve it, apply with --url and: --approve ${approval}`] : []),
  ];
  return [
    `${SIGNS[action]} ${action} ${kind} ${name}${batchId ? ` (${batchId})` : ''}${account ? ` in account ${account}` : ''}`,
    ...details.map((line) => `    ${line}`),
    '',
  ];
}

function tableLines({ header, rows }: Table): string[] {
  return table(
    header.map((cell) => cell.toUpperCase()),
    rows,
  ).split('\n');
}

function reviewLines(review: Review): string[] {
  const replays = replayTable(review);
  return [
    settingLines(review.settings),
    review.pools.length > 0 ? [...tableLines(poolTable(review)), totalLine(review)] : [],
    replays.rows.length > 0 ? [`${REPLAY_TITLE}:`, ...tableLines(replays)] : [],
    poolNotes(review),
  ].flatMap((part) => (part.length > 0 ? [...part, ''] : []));
}

export function problemLines({ warnings, errors }: Plan): string[] {
  return [...warnings.map((warning) => `Warning: ${warning}`), ...errors.map((error) => `Error: ${error}`)];
}

export function planLines(plan: ReviewedPlan, summary = summaryOf(plan)): string {
  return [
    ...(plan.review ? reviewLines(plan.review) : []),
    ...plan.changes.flatMap(changeLines),
    ...problemLines(plan),
    summary,
  ]
    .map(printable)
    .join('\n');
}

/** A config that was stored is a change too, though every definition may be met. */
export function appliedLines(plan: ReviewedPlan, saved: SavedConfig | undefined): string {
  if (!saved?.changed) return planLines(plan);
  const { changes, unchanged } = plan;
  const inAzure =
    changes.length + unchanged > 0
      ? ` ${plural(changes.length, 'change')} to definitions; ${unchanged} as defined.`
      : '';
  return planLines(plan, `Stored revision ${saved.revision} of the config.${inAzure}`);
}

export function replacementLines(pool: PoolView): string {
  const { id, batchId, nodes, replacement } = pool;
  if (!replacement) return printable(whyStateUnknown(pool) ?? `Pool ${id} has not been replaced.`);
  const { state, change, by, startedAt, reason, otherPool, failure } = replacement;
  return [
    `${change}: ${state}; ${reason}`,
    `Approved by ${by} at ${startedAt}.`,
    `${id} is pool ${batchId}, with ${nodes === null ? 'an unknown number of nodes' : plural(nodes, 'node')}.`,
    ...(otherPool ? [`The other pool is ${otherPool.id}, with ${plural(otherPool.nodes, 'node')}.`] : []),
    ...stderrLines(failure?.stderr),
  ]
    .map(printable)
    .join('\n');
}
