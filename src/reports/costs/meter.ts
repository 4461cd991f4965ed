// One pool's meter. While nothing changes it is left alone, so a quiet account's state is not written more often.
import type { NodeCounts, NodeInfo } from '../../core/batch.js';
import { HOUR } from '../../core/clock.js';
import type { Currency, Price } from '../../core/money.js';
import { kindOf, KINDS, type NodeKind, sameCounts } from '../../core/node-counts.js';
import { sameData } from '../../core/plain-data.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { GAP_AFTER } from '../history/record.js';
import { type Look, steadyUsage, type Stretch, type Usage, usageBetween } from './between.js';
import type { Labels } from './labels.js';
import { type Level, levelOf, runsOn, widthsOf } from './level.js';
import {
  endOf,
  IDLE,
  type Line,
  overlap,
  type Sheet,
  type Span,
  STARTING,
  tidyMoney,
  tilesOver,
  UNSEEN,
} from './sheet.js';

/** What a pool's time is booked under. */
export interface Terms {
  id: string;
  currency: Currency;
  price?: Price;
  /** Where it has no price only because no list has come. */
  awaits?: string;
  labels?: Labels;
  /** Its nodes run queue workers, whose work Batch cannot see. */
  opaque?: true;
}

export interface Meter extends Partial<Record<NodeKind, Level>> {
  /** Tells the pool from an earlier one with its id, and stays the same through a replacement. */
  key: string;
  terms: Terms;
  /** All before this time is booked. The levels have held since. */
  since: number;
  /** When the newest node that it has seen was allocated. */
  newest?: number;
  /** Batch's own counts, which take in preempted nodes. */
  current: NodeCounts;
  /** Since when its nodes have not been read. */
  unreadSince?: number;
}

export interface Sighting {
  key: string;
  terms: Terms;
  snapshot: PoolSnapshot;
  labelsOfJob: (job: string) => Labels | undefined;
}

interface Booking {
  terms: Terms;
  usage: Record<NodeKind, Usage>;
  /** The nodes were not looked at, so their time is an estimate, and what is left of it is not known to be idle. */
  blind: boolean;
  labelsOfJob: Sighting['labelsOfJob'];
}

const NO_LEVEL: Level = { paid: 0 };

const byKind = <Value>(of: (kind: NodeKind) => Value): Record<NodeKind, Value> => ({
  dedicated: of('dedicated'),
  spot: of('spot'),
});

function nodeMsIn(stretches: readonly Stretch[], span: Span): number {
  let sum = 0;
  for (const { from, until, nodes } of stretches) sum += nodes * overlap([from, until], span);
  return Math.max(0, sum);
}

/** The lines add up to what was paid, whatever the tasks' times and widths say. */
function linesOf({ terms, usage, blind, labelsOfJob }: Booking, kind: NodeKind, span: Span): Line[] {
  const { paid, starting, runs } = usage[kind];
  let left = Math.round(nodeMsIn(paid, span));
  const lines: Line[] = [];
  const take = (use: string, wanted: number, labels?: Labels): void => {
    const ms = Math.min(left, Math.round(wanted));
    if (ms <= 0) return;
    left -= ms;
    const cost = terms.price ? tidyMoney((terms.price[kind] * ms) / HOUR) : null;
    const line = [use, kind === 'spot' ? 1 : 0, ms, cost, blind ? ms : 0] as const;
    lines.push(labels ? [...line, labels] : line);
  };
  const byJob = new Map<string, number>();
  for (const run of runs) byJob.set(run.job, (byJob.get(run.job) ?? 0) + nodeMsIn([run], span));
  const fitting = Math.min(1, left / (nodeMsIn(runs, span) || 1));
  for (const [job, ms] of byJob) take(job, ms * fitting, labelsOfJob(job));
  take(STARTING, nodeMsIn(starting, span));
  take(blind || terms.opaque ? UNSEEN : IDLE, left);
  return lines;
}

function sheetsOf(booking: Booking, whole: Span): Sheet[] {
  const { id, currency, labels, awaits } = booking.terms;
  return tilesOver(whole).flatMap((tile) => {
    const span: Span = [Math.max(whole[0], tile.at), Math.min(whole[1], endOf(tile))];
    const lines = KINDS.flatMap((kind) => linesOf(booking, kind, span));
    return lines.length > 0
      ? { ...tile, span, pools: [{ id, currency, labels, awaits, lines }], gaps: [] }
      : [];
  });
}

function rememberedLabels(meter: Meter | undefined): Sighting['labelsOfJob'] {
  const shares = KINDS.flatMap((kind) => meter?.[kind]?.jobs ?? []);
  const labels = new Map(shares.map(([job, , own]) => [job, own]));
  return (job) => labels.get(job);
}

/** The time that a meter has yet to book, up to `until`, at its levels. */
export function unbooked(meter: Meter, until: number): Sheet[] {
  if (until <= meter.since) return [];
  const usage = byKind((kind) => steadyUsage(meter[kind] ?? NO_LEVEL));
  const blind = meter.unreadSince !== undefined;
  return sheetsOf({ terms: meter.terms, usage, blind, labelsOfJob: rememberedLabels(meter) }, [
    meter.since,
    until,
  ]);
}

function looksAt(
  before: Meter | undefined,
  { snapshot: { info, nodes, jobs } }: Sighting,
  labelsOfJob: Sighting['labelsOfJob'],
  [from, until]: Span,
): Record<NodeKind, Look> {
  // Every node of a pool that had none is new, also where it is older than the ledger.
  const newAfter = before ? Math.max(from, before.newest ?? from) : -Infinity;
  const common = (kind: NodeKind): Pick<Look, 'info' | 'newAfter' | 'resized'> => ({
    info,
    newAfter,
    resized: info.current[kind] !== (before?.current[kind] ?? 0),
  });
  if (!nodes.known) {
    const unchanged = before && sameCounts(before.current, info.current);
    const stillHolds = until - (before?.unreadSince ?? from) <= GAP_AFTER;
    return byKind((kind) => {
      const held = (unchanged && before[kind]) || undefined;
      const level = held && stillHolds ? held : { paid: held?.paid ?? info.current[kind] };
      return { ...common(kind), level, nodes: [], runs: level.jobs ? steadyUsage(level).runs : [] };
    });
  }
  const widths = widthsOf(jobs.known ? jobs.value : []);
  return byKind((kind) => {
    const own = nodes.value.filter((node) => kindOf(node) === kind);
    const runs = runsOn(own, info.slotsPerNode, widths, from);
    return { ...common(kind), level: levelOf(own, runs, labelsOfJob), nodes: own, runs };
  });
}

function newestOf(nodes: readonly NodeInfo[], before: number | undefined): number | undefined {
  let newest = before;
  for (const { allocatedAt } of nodes) if (newest === undefined || allocatedAt > newest) newest = allocatedAt;
  return newest;
}

function meterAfter(
  before: Meter | undefined,
  seen: Sighting,
  looks: Record<NodeKind, Look>,
  [from]: Span,
): Meter {
  const { key, terms, snapshot } = seen;
  const { nodes, info } = snapshot;
  return {
    key,
    terms,
    since: before?.since ?? from,
    newest: newestOf(nodes.known ? nodes.value : [], before?.newest),
    current: info.current,
    unreadSince: nodes.known ? undefined : (before?.unreadSince ?? from),
    ...byKind((kind) => (looks[kind].level.paid > 0 ? looks[kind].level : undefined)),
  };
}

/**
 * Moves a pool's meter over the time between two passes, and gives what that books. A pool without nodes has no
 * meter, and a pool that has gone no sighting.
 */
export function advance(
  before: Meter | undefined,
  seen: Sighting | undefined,
  span: Span,
): { meter?: Meter; sheets: Sheet[] } {
  const [from, until] = span;
  const isGap = until - from > GAP_AFTER;
  const remembered = rememberedLabels(before);
  const labelsOfJob: Sighting['labelsOfJob'] = (job) => seen?.labelsOfJob(job) ?? remembered(job);
  const looks = seen
    ? looksAt(before, seen, labelsOfJob, span)
    : byKind((): Look => ({ level: NO_LEVEL, nodes: [], runs: [], newAfter: from }));
  const after = seen && meterAfter(before, seen, looks, span);
  const tasksChanged = KINDS.some((kind) =>
    looks[kind].runs.some((run) => run.from > from || run.until < Infinity),
  );
  if (!isGap && !tasksChanged && sameData(before, after)) return { meter: before, sheets: [] };

  // The time up to this pass goes at the old price, unless there was none.
  const terms = before?.terms.price ? before.terms : (after ?? before)?.terms;
  if (!terms) return { sheets: [] };
  const usage = byKind((kind) => usageBetween(before?.[kind] ?? NO_LEVEL, looks[kind], span, isGap));
  const blind = isGap || (after ?? before)?.unreadSince !== undefined;
  return {
    meter: after && (after.dedicated ?? after.spot) && { ...after, since: until },
    sheets: [
      ...(before ? unbooked({ ...before, terms }, from) : []),
      ...sheetsOf({ terms, usage, blind, labelsOfJob }, span),
    ],
  };
}
