// The parts of a config's review, as plain lines and cells. The terminal and Markdown both lay these out.
import { diffLines } from 'diff';
import { MINUTE, SECOND } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { type Currency, formatMoney } from '../../../core/money.js';
import { total } from '../../../core/node-counts.js';
import { listSome, plural, withoutFullStop } from '../../../core/text.js';
import type {
  Played,
  PoolReview,
  Review,
  ReviewedPlan,
  Setting,
  Size,
} from '../../../reports/schemas/review.js';

const MOST_UNCHANGED_POOLS = 20;
const MOST_POOLS_SPELLED_OUT = 4;
const UNKNOWN = 'unknown';

/** Its first column names a pool, and the others hold only our own words and figures. */
export interface Table {
  header: string[];
  rows: string[][];
}

export function hasChanges({ changes, review }: ReviewedPlan): boolean {
  return changes.length + (review?.settings.length ?? 0) > 0;
}

export function summaryOf({ changes, unchanged, errors, review }: ReviewedPlan): string {
  const count = (matches: (pool: PoolReview) => boolean): number => review?.pools.filter(matches).length ?? 0;
  const parts = (
    [
      [review?.settings.length ?? 0, 'setting', ' changed'],
      [count(({ ownership }) => ownership === 'taken'), 'pool', ' taken'],
      [count(({ ownership }) => ownership === 'handedBack'), 'pool', ' handed back'],
      [count(({ rollout }) => rollout), 'rollout', ''],
    ] as const
  ).flatMap(([number, noun, what]) => (number > 0 ? plural(number, noun) + what : []));
  if (changes.length > 0)
    parts.push(plural(changes.length, 'change') + (parts.length > 0 ? ' in Azure' : ''));
  const none = errors.length > 0 ? 'No changes in what could be read' : 'No changes';
  const defined = review && unchanged + changes.length === 0 ? '' : `; ${unchanged} as defined`;
  return `${parts.join(', ') || none}${defined}.`;
}

function changedLines(from: string, to: string): string[] {
  const parts = diffLines(`${from.trimEnd()}\n`, `${to.trimEnd()}\n`, { maxEditLength: 1000 }) ?? [
    { removed: true, added: false, value: from },
    { removed: false, added: true, value: to },
  ];
  return parts.flatMap(({ added, removed, value }) =>
    added || removed
      ? value
          .trimEnd()
          .split('\n')
          .map((line) => `${added ? '+' : '-'}     ${line}`)
      : [],
  );
}

function linesOf({ path, from, to }: Setting): string[] {
  const [before, after] = [JSON.stringify(from), JSON.stringify(to)];
  if (from === undefined) return [`+ ${path}: ${after}`];
  if (to === undefined) return [`- ${path}: ${before}`];
  if (before === after) return [`~ ${path}: a hidden value changes`];
  const isScript = typeof from === 'string' && typeof to === 'string' && /\n./.test(`${from}${to}`);
  return isScript ? [`~ ${path}:`, ...changedLines(from, to)] : [`~ ${path}: ${before} -> ${after}`];
}

/** A change that many pools share, as from `defaults`, shows once, so that it buries no other. */
export function settingLines(settings: readonly Setting[]): string[] {
  const groups = new Map<string, { pool: string; within: string; setting: Setting }[]>();
  for (const setting of settings) {
    const [, pool = '', within = ''] = /^pools\.([^.]+)(\..+)$/.exec(setting.path) ?? [];
    const key = JSON.stringify({ ...setting, path: within || setting.path });
    const group = groups.get(key) ?? [];
    group.push({ pool, within, setting });
    groups.set(key, group);
  }
  const shared = new Set<Setting>();
  const once = [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first || group.length <= MOST_POOLS_SPELLED_OUT) return [];
    for (const { setting } of group) shared.add(setting);
    return { ...first.setting, path: `pools.{${listSome(group.map(({ pool }) => pool))}}${first.within}` };
  });
  return [...once, ...settings.filter((setting) => !shared.has(setting))].flatMap(linesOf);
}

function namer({ pools }: Review): (pool: PoolReview) => string {
  const severalAccounts = new Set(pools.map(({ account }) => account)).size > 1;
  return ({ account, id }) => (severalAccounts ? `${account}/${id}` : id);
}

function money(amount: number | null | undefined, currency: Currency): string {
  return amount === null || amount === undefined ? UNKNOWN : formatMoney(amount, currency);
}

function nodesCell(size: Size | null): string {
  if (!size) return 'up to Batch';
  return size.spot > 0 ? `${total(size)} (${size.spot} Spot)` : String(size.dedicated);
}

function effectOf({ ownership, rollout, changed }: PoolReview): string {
  const effects = [
    ownership === 'taken' && 'taken',
    ownership === 'handedBack' && 'handed back',
    rollout && 'rollout',
  ];
  return effects.filter(Boolean).join(', ') || (changed ? 'settings' : '');
}

/** Every pool that changes, and some of the others. */
export function poolTable(review: Review): Table {
  const { pools, currency } = review;
  const others = pools.filter(({ changed }) => !changed).slice(0, MOST_UNCHANGED_POOLS);
  const nameOf = namer(review);
  return {
    header: ['Pool', 'Change', 'Nodes now', 'Nodes next', 'An hour now', 'An hour next'],
    rows: [...pools.filter(({ changed }) => changed), ...others].map((pool) => [
      nameOf(pool),
      effectOf(pool),
      nodesCell(pool.now),
      nodesCell(pool.next),
      money(pool.now.costPerHour, currency),
      money(pool.next?.costPerHour, currency),
    ]),
  };
}

/** Both sums cover the same pools, so that a cost which is unknown never reads as a saving. */
export function totalLine({ pools, currency }: Review): string {
  const known = pools.filter(
    ({ now, next }) => now.costPerHour !== null && (next?.costPerHour ?? null) !== null,
  );
  if (known.length === 0)
    return `The cost of ${plural(pools.length, 'pool')} is not known both now and next.`;
  const sum = (side: 'now' | 'next'): string =>
    money(
      known.reduce((all, pool) => all + (pool[side]?.costPerHour ?? 0), 0),
      currency,
    );
  const left = pools.length - known.length;
  const rest = left > 0 ? ` That leaves out ${plural(left, 'pool')} with an unknown cost.` : '';
  return `In all, for ${plural(known.length, 'pool')}: ${sum('now')} an hour now, and ${sum('next')} next.${rest}`;
}

export function replayTable(review: Review): Table {
  const nameOf = namer(review);
  const rows = review.pools.flatMap((pool) => {
    if (!pool.replay) return [];
    const { from, until, tasks, now, next } = pool.replay;
    const both = (cell: (played: Played) => string): string => `${cell(now)} -> ${cell(next)}`;
    const minutes = Math.round((Date.parse(until) - Date.parse(from)) / MINUTE);
    return [
      [
        nameOf(pool),
        formatDuration(minutes * MINUTE),
        String(tasks),
        both(({ nodeHours }) => nodeHours.toFixed(1)),
        both(({ cost }) => money(cost, review.currency)),
        both(({ meanWaitSeconds }) => formatDuration(meanWaitSeconds * SECOND)),
        both(({ unstarted }) => String(unstarted)),
      ],
    ];
  });
  return { header: ['Pool', 'Last', 'Tasks', 'Node-hours', 'Cost', 'Mean wait', 'Still waiting'], rows };
}

export const REPLAY_TITLE = 'Past tasks, replayed under the config in force and under the file';

export function poolNotes(review: Review): string[] {
  const nameOf = namer(review);
  return review.pools.flatMap((pool) =>
    [
      ...(pool.changed ? [`${withoutFullStop(pool.reason)}.`] : []),
      ...pool.warnings.map((warning) => `Warning: ${warning}`),
      ...(pool.whyNoReplay ? [`Not replayed. ${pool.whyNoReplay}`] : []),
    ].map((line) => `${nameOf(pool)}: ${line}`),
  );
}
