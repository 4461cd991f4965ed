// What a file would do to one pool, from its decision under the config in force and under the file. Pure.
import { configOfPool, type PoolConfig } from '../../config/config.js';
import type { NodeCounts, PoolInfo } from '../../core/batch.js';
import { digestOf } from '../../core/digest.js';
import { conditionKey } from '../../core/journal.js';
import { sameCounts, total } from '../../core/node-counts.js';
import type { PoolDecision } from '../../pools/nodes/decision.js';
import { rememberedIn } from '../../pools/ownership/cycle.js';
import { readMarks } from '../../pools/ownership/marks.js';
import { withRemembered } from '../../pools/ownership/origin.js';
import { describeSizing, sizingAfterRelease } from '../../pools/ownership/sizing-after.js';
import { handsOff } from '../../pools/ownership/standing.js';
import { costOf, type PoolPrice, priceOf } from '../../scaling/facts/node-prices.js';
import { roundTo } from '../history/series.js';
import type { PoolReview, Size } from '../schemas/review.js';
import type { Rehearsed } from './rehearsal.js';

/** A pool under one config. It has no decision where the config leaves it alone. */
interface Side {
  entry?: PoolConfig;
  decision?: PoolDecision;
  price?: PoolPrice;
}

export interface ComparedPool {
  review: PoolReview;
  before: Side;
  after: Side;
}

interface Outlook {
  nodes: NodeCounts | null;
  reason: string;
}

function isManaged(decision: PoolDecision | undefined): boolean {
  const stage = decision?.state.ownership?.stage;
  return stage === 'adopting' || stage === 'held' || stage === 'lent';
}

function afterHandBack({ snapshot: { info }, state }: PoolDecision): Outlook {
  const marks = withRemembered(readMarks(info.metadata), rememberedIn(state));
  const hasTasks = state.status?.demand !== 0;
  const sizing = sizingAfterRelease({ info, marks, hasTasks, keepsNodes: false });
  const when = marks.terms?.workers ? 'once its queues are quiet, ' : '';
  const nodes = sizing.kind === 'formula' ? null : sizing.kind === 'fixed' ? sizing.size : info.target;
  return { nodes, reason: when + describeSizing(sizing) };
}

function outlookOf({ entry, decision }: Side, { state: account }: Rehearsed, info: PoolInfo): Outlook {
  const asItIs = info.autoScale ? null : info.target;
  const status = decision?.state.status;
  if (decision?.state.ownership?.stage === 'releasing') return afterHandBack(decision);
  if (!entry || !decision || !status) return { nodes: asItIs, reason: 'it is not in the config' };
  if (decision.state.ownership?.stage === 'adopting')
    return { nodes: status.wanted, reason: "it is adopted, and then sized by the file's policy" };
  return {
    nodes: handsOff(entry, info, decision.state, account) ? asItIs : status.wanted,
    reason: status.reason,
  };
}

/** The revision that the pass begins to roll out, or would once it has adopted the pool. */
function revisionStarted(decision: PoolDecision | undefined): string | undefined {
  if (decision?.notes?.some(({ kind }) => kind === 'rolloutStarted')) return decision.state.rollout?.goal.id;
  if (decision?.state.ownership?.stage !== 'adopting') return undefined;
  return decision.withheld.find((action) => action.kind === 'patchPool')?.revision.id;
}

function newConditions(before: Side, after: Side): string[] {
  if (!after.entry) return [];
  const known = new Set(before.decision?.state.status?.conditions.map(conditionKey));
  return (after.decision?.state.status?.conditions ?? [])
    .filter((condition) => !known.has(conditionKey(condition)))
    .map(({ message }) => message);
}

/** A formula's text is in `scale`, so its compiled form is left out. */
function digestOfEntry(entry: PoolConfig | undefined): string {
  return digestOf({ ...entry, policy: undefined, name: undefined, account: undefined });
}

function sizeOf(nodes: NodeCounts, price: PoolPrice | undefined): Size {
  const cost = price ? roundTo(costOf(price, total(nodes), nodes.spot), 4) : null;
  return { dedicated: nodes.dedicated, spot: nodes.spot, costPerHour: total(nodes) === 0 ? 0 : cost };
}

export function comparePool(info: PoolInfo, inForce: Rehearsed, planned: Rehearsed): ComparedPool {
  const [old, fresh] = [inForce, planned].map(({ account }) => configOfPool(account, info.id));
  // A sum is in one currency, so a file that changes it prices both sides.
  const terms = inForce.account.currency === planned.account.currency ? inForce : planned;
  const machine = { ...info, vmSize: fresh?.definition?.vmSize ?? info.vmSize };
  const before: Side = {
    entry: old,
    decision: inForce.pools.get(info.id.toLowerCase()),
    price: priceOf(
      terms === inForce ? (old ?? fresh) : (fresh ?? old),
      info,
      terms.account,
      terms.listPrices,
    ),
  };
  const after: Side = {
    entry: fresh,
    decision: planned.pools.get(info.id.toLowerCase()),
    price: priceOf(fresh ?? old, machine, planned.account, planned.listPrices),
  };
  const [otherwise, { nodes, reason }] = [outlookOf(before, inForce, info), outlookOf(after, planned, info)];
  const [was, is] = [isManaged(before.decision), isManaged(after.decision)];
  const ownership = was === is ? undefined : is ? 'taken' : 'handedBack';
  const revision = revisionStarted(after.decision);
  const rollout = revision !== undefined && revision !== revisionStarted(before.decision);
  const resized = nodes && otherwise.nodes ? !sameCounts(nodes, otherwise.nodes) : nodes !== otherwise.nodes;
  const warnings = newConditions(before, after);
  const nodesSeen = after.decision?.snapshot.nodes;
  const unread = is && nodesSeen && !nodesSeen.known && nodesSeen.why;
  const review: PoolReview = {
    account: planned.account.name,
    id: info.id,
    changed:
      digestOfEntry(old) !== digestOfEntry(fresh) ||
      ownership !== undefined ||
      rollout ||
      resized ||
      warnings.length > 0,
    ownership,
    rollout,
    now: sizeOf(info.current, before.price),
    next: nodes && sizeOf(nodes, after.price),
    reason,
    warnings: unread
      ? [...warnings, `Its nodes cannot be read, so a rollout would not show: ${unread}`]
      : warnings,
  };
  return { review, before, after };
}
