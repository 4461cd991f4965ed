// Replacement by a second pool: create it, prove it, give it the name, empty the old one and delete that.
import type { PoolConfig } from '../../config/config.js';
import type { NodeInfo } from '../../core/batch.js';
import { isoTime, MINUTE } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { total } from '../../core/node-counts.js';
import { listSome, plural } from '../../core/text.js';
import { isBusy, isUp } from '../../scaling/facts/node-states.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { timeoutOf } from '../definitions/timeouts.js';
import { amended, entering, type Replacing } from '../lineage/state.js';
import { evidenceOf } from '../nodes/evidence.js';
import { mayRunDaemon } from '../nodes/workers.js';
import { type ManagedContext, nodesHeld, type Progress, type ReplacementContext } from './context.js';
import { chooseJobsToMove } from './job-order.js';
import {
  calledOff,
  calling,
  ended,
  givenUp,
  type Setback,
  waiting,
  withdrawn,
  withFormerId,
} from './outcomes.js';
import { waitsForWorkers } from './workers.js';

/** A job this new is about to be moved. A steady flow of them must not keep the old pool for ever. */
const NEW_JOB = 2 * MINUTE;

export function canarySize({ rollout, scale }: PoolConfig): number {
  return Math.max(1, Math.min(rollout.canary, scale.max));
}

function failed(lineage: Replacing, why: string, now: number, evidence?: Setback['evidence']): Progress {
  return givenUp(lineage, { kind: 'failed', why, evidence }, now);
}

function create(lineage: Replacing, batchId: string, context: ManagedContext): Progress {
  const { config, other, now } = context;
  const { since, refusal } = lineage.replacement;
  if (other) {
    const reason = `successor ${batchId} exists, and is to be proved`;
    const found = { batchId, createdAt: other.info.createdAt, nodes: 0 };
    return { lineage: amended(entering(lineage, 'proving', reason, now), { other: found }) };
  }
  if (refusal && now - since >= timeoutOf(config, 'create'))
    return failed(lineage, `the successor could not be created in time: ${refusal.why}`, now);
  return calling(lineage, { kind: 'createPool', batchId, reason: `creating successor ${batchId}` }, context);
}

function hasFailed({ state, startTaskRun }: NodeInfo): boolean {
  return state === 'starttaskfailed' || state === 'unusable' || startTaskRun?.result === 'failure';
}

/** The successor takes the config's name, and the old pool becomes the one to empty. */
function swapped(lineage: Replacing, batchId: string, { main }: ReplacementContext): Replacing {
  const other = { batchId: lineage.batchId, createdAt: main?.info.createdAt, nodes: nodesHeld(main) };
  return withFormerId(amended({ ...lineage, batchId }, { other }), lineage.batchId);
}

function prove(lineage: Replacing, batchId: string, context: ManagedContext): Progress {
  const { config, other, now } = context;
  if (other?.info.state !== 'active') return failed(lineage, `someone deleted successor ${batchId}`, now);
  const { info, nodes } = other;
  if (!nodes.known) return waiting(lineage, `the successor's nodes could not be read: ${nodes.why}`);

  const works = (node: NodeInfo): boolean =>
    isUp(node) && (!info.startTask || node.startTaskRun?.result === 'success');
  const broken = nodes.value.find(hasFailed);
  if (!broken && nodes.value.filter(works).length >= canarySize(config)) {
    const reason = `successor ${batchId} has passed its canary, and takes over from pool ${lineage.batchId}`;
    const next = entering(swapped(lineage, batchId, context), 'moving', reason, now);
    return { lineage: next, note: { kind: 'successorProved', reason } };
  }

  const askedAt = lineage.replacement.waitingSince ?? (nodesHeld(other) > 0 ? now : undefined);
  if (askedAt === undefined) {
    const short = context.otherStatus?.conditions.map(({ message }) => ` (${message})`).join('') ?? '';
    return waiting(lineage, `waiting for room for the canary within max and quota${short}`);
  }
  if (!broken && now - askedAt < config.rollout.timeout)
    return waiting(lineage, `waiting for the canary of successor ${batchId}`, { waitingSince: askedAt });

  const failedNode = broken ?? nodes.value.find((node) => !works(node));
  const evidence = failedNode && evidenceOf(failedNode, other, config, now);
  if (failedNode && !evidence) return waiting(lineage, `reading why node ${failedNode.id} failed`);
  const refusal = info.resizeErrors[0] ?? context.otherRefusal;
  const absent = refusal?.message ?? `no node came in ${formatDuration(config.rollout.timeout)}`;
  return failed(lineage, `the successor's canary failed: ${evidence?.summary ?? absent}`, now, evidence);
}

function whyNotEmpty(lineage: Replacing, old: PoolSnapshot, context: ReplacementContext): string | undefined {
  const { info, nodes, jobs } = old;
  if (!nodes.known || !jobs.known) return 'its nodes or jobs could not be read';
  const [stays] = chooseJobsToMove(old, lineage.moves, context).staying;
  if (stays) return `job ${stays.job.info.id} stays there for now, because ${stays.why}`;
  if (nodesHeld(old) === 0) {
    const left = jobs.value.filter((job) => context.now - job.info.createdAt > NEW_JOB);
    return left.length > 0 ? `${listSome(left.map((job) => job.info.id))} must be moved first` : undefined;
  }
  const names = jobs.value.map((job) => job.info.id);
  if (names.length > 0) return `waiting for the running tasks of ${listSome(names)}`;
  // Broken nodes never leave by themselves. Removing them loses nothing, unless a daemon there holds a message.
  const sparesDaemons = waitsForWorkers(lineage, context);
  const inUse = nodes.value.filter(
    (node) => isUp(node) || isBusy(node) || (sparesDaemons && mayRunDaemon(node, info)),
  ).length;
  const growing = !lineage.replacement.setback && total(info.target) > nodes.value.length;
  return inUse > 0 || growing ? `waiting for ${plural(Math.max(1, inUse), 'node')} to leave` : undefined;
}

function discard(lineage: Replacing, old: PoolSnapshot, batchId: string, context: ManagedContext): Progress {
  const { config, now } = context;
  const { setback, stage, waitingSince = now } = lineage.replacement;
  const why = whyNotEmpty(lineage, old, context);
  if (why) return waiting(lineage, `emptying pool ${batchId}: ${why}`, { waitingSince: undefined });
  const until = waitingSince + (setback || stage === 'deleting' ? 0 : config.replacement.grace);
  if (now < until)
    return waiting(lineage, `pool ${batchId} is empty, and stays until ${isoTime(until)}`, { waitingSince });
  const reason = `deleting pool ${batchId}, which is empty`;
  const deleting = stage === 'deleting' ? lineage : entering(lineage, 'deleting', reason, now);
  return calling(deleting, { kind: 'deletePool', batchId, nodes: nodesHeld(old), reason }, context);
}

function retire(lineage: Replacing, batchId: string, context: ManagedContext): Progress {
  const { config, main, other, now } = context;
  const { setback, stage, since } = lineage.replacement;
  if (!other) return ended(lineage, `pool ${lineage.batchId} has replaced pool ${batchId}`, now);
  if (other.info.state === 'deleting') {
    const late = stage === 'deleting' && now - since > timeoutOf(config, 'delete');
    if (late) return ended(lineage, `Azure has yet to finish deleting pool ${batchId}`, now);
    const reason = `pool ${batchId} is being deleted`;
    return stage === 'deleting' ? { lineage } : { lineage: entering(lineage, 'deleting', reason, now) };
  }
  // The last pool of a name is never deleted: the two change places instead.
  const lost: Setback = { kind: 'failed', why: `someone deleted pool ${lineage.batchId}` };
  const cancellation = setback || stage === 'deleting' ? undefined : calledOff(lineage);
  const reversal = main ? cancellation : lost;
  if (reversal) return givenUp(swapped(lineage, batchId, context), reversal, now);
  return discard(lineage, other, batchId, context);
}

export function advanceSuccessor(before: Replacing, context: ManagedContext): Progress {
  const { other, stage } = before.replacement;
  if (!other) return ended(before, 'there is no other pool', context.now);
  const lineage = amended(before, { other: { ...other, nodes: nodesHeld(context.other) } });
  if (stage === 'moving' || stage === 'deleting') return retire(lineage, other.batchId, context);
  const setback = withdrawn(lineage, context);
  if (setback) return givenUp(lineage, setback, context.now);
  return (stage === 'creating' ? create : prove)(lineage, other.batchId, context);
}
