// What a failed resize means, and when to try again.
import { pauseAfter } from '../core/backoff.js';
import type { NodeCounts, PoolInfo, ServiceError } from '../core/batch.js';
import { MINUTE } from '../core/clock.js';
import type { Condition } from '../core/journal.js';
import { KINDS, type NodeKind } from '../core/node-counts.js';

/** Failed resizes in a row. */
export interface ResizeFailures {
  count: number;
  /** When the last one ended, by Batch's clock. */
  endedAt: number;
  error: ServiceError;
  /** The nodes that it left the pool with, of each kind that fell short. Batch forgets that once the errors are cleared. */
  leftWith?: Partial<NodeCounts>;
}

/** Resizes that changed nothing but were to clear errors, since the pool last had none. */
export interface ClearingTries {
  count: number;
  at: number;
}

interface ResizeTrouble {
  failures?: ResizeFailures;
  /** The kinds of node that Batch has failed to bring. */
  short: NodeKind[];
  growthBlocked?: string;
  conditions: Condition[];
}

/** Short enough that a cause that has been put right is noticed within five minutes. */
export const RESIZE_BACKOFF = { first: MINUTE, longest: 4 * MINUTE };

export function quotaNamedBy({ code, message }: ServiceError): 'dedicated' | 'family' | 'spot' | undefined {
  // A subscription's own quota comes as `AllocationFailed`, and only the text names it.
  const name = /quota/i.test(code) ? code : /\w{0,64} ?(cores?|vCPUs?) quota/i.exec(message)?.[0];
  if (!name) return undefined;
  return /Priority|Spot/i.test(name) ? 'spot' : /Series|Family/i.test(name) ? 'family' : 'dedicated';
}

/** Batch reports all of these as `AllocationFailed`, and tells them apart only in its text. */
const MISCONFIGURED =
  /subnet|network|image|delegat|policy|identity|permission|not supported|invalid|MaxVMCount/i;

function conditionOf(error: ServiceError): Condition {
  const said = `Batch said ${error.code}: ${error.message}`;
  if (quotaNamedBy(error) || /quota/i.test(error.message)) {
    return {
      code: 'ResizeFailedOnQuota',
      message: `The pool could not grow, because a core quota is used up. Ask Azure for more; poolkeeper tries again by itself. ${said}`,
    };
  }
  if (MISCONFIGURED.test(`${error.code} ${error.message}`)) {
    return {
      code: 'ResizeFailedOnConfiguration',
      needsPerson: true,
      message: `The pool could not grow, because of how it is set up. Check its image, VM size and network; poolkeeper keeps trying. ${said}`,
    };
  }
  return {
    code: 'ResizeFailedOnCapacity',
    message: `The pool could not grow, because Azure had no capacity in time. poolkeeper tries again; if it lasts, use another VM size or region. ${said}`,
  };
}

/** Nextflow refuses such a pool, and so never submits the work that would cause the next resize. */
export function blocksSubmitters({ allocation, resizeErrors, current }: PoolInfo): boolean {
  return allocation === 'steady' && resizeErrors.length > 0 && current.dedicated === 0;
}

const TRIES_AT_ONCE = 3;

/** Any resize clears the errors. If one does not, the next are sent further apart. */
export function isClearingDue(info: PoolInfo, tries: ClearingTries | undefined, now: number): boolean {
  if (!blocksSubmitters(info)) return false;
  return !tries || tries.count < TRIES_AT_ONCE || now - tries.at >= RESIZE_BACKOFF.longest;
}

export function triesAfter(
  info: PoolInfo,
  before: ClearingTries | undefined,
  sendsSameTargets: boolean,
  now: number,
): ClearingTries | undefined {
  if (info.allocation !== 'steady') return before;
  if (!blocksSubmitters(info)) return undefined;
  return sendsSameTargets ? { count: (before?.count ?? 0) + 1, at: now } : before;
}

/** The failures in a row that a steady pool shows, or that it showed until we cleared them. */
function failuresOf(
  { current, target, resizeErrors, allocationSince: endedAt }: PoolInfo,
  wanted: NodeCounts,
  before: ResizeFailures | undefined,
): ResizeFailures | undefined {
  const error = resizeErrors.find(({ code }) => code !== 'ResizeStopped');
  const short = KINDS.filter((kind) => current[kind] < target[kind]);
  if (error && short.length > 0) {
    const leftWith = Object.fromEntries(short.map((kind) => [kind, current[kind]]));
    const count = before?.endedAt === endedAt ? before.count : (before?.count ?? 0) + 1;
    return { count, endedAt, error, leftWith };
  }
  const stillLacks = (kind: NodeKind): boolean =>
    current[kind] < wanted[kind] && current[kind] <= (before?.leftWith?.[kind] ?? -1);
  return current.dedicated === 0 && KINDS.some(stillLacks) ? before : undefined;
}

/** Batch does not try a failed resize again, so we do, further and further apart. */
export function resizeTrouble(
  info: PoolInfo,
  wanted: NodeCounts,
  before: ResizeFailures | undefined,
  now: number,
): ResizeTrouble {
  const { current, target } = info;
  if (info.allocation !== 'steady') {
    const short = KINDS.filter((kind) => current[kind] < target[kind]);
    return { failures: before, short, conditions: before ? [conditionOf(before.error)] : [] };
  }
  const failures = failuresOf(info, wanted, before);
  if (!failures) return { short: [], conditions: [] };
  const { count, endedAt, error, leftWith } = failures;
  const short = KINDS.filter((kind) => leftWith?.[kind] !== undefined);
  // That Spot cannot be had is no reason to wait for dedicated nodes, nor the other way round.
  const needsOtherKind = KINDS.some((kind) => wanted[kind] > current[kind] && !short.includes(kind));
  const waiting = !needsOtherKind && now - endedAt < pauseAfter(count, RESIZE_BACKOFF);
  return {
    failures,
    short,
    growthBlocked: waiting ? `waiting to try again after ${error.code}` : undefined,
    conditions: [conditionOf(error)],
  };
}
