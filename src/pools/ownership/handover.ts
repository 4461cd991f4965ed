// One try, within a pass, at adopting a pool, taking it again from Batch, or releasing it.
import type { PoolInfo } from '../../core/batch.js';
import { MINUTE } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { describeNodes, KINDS, total } from '../../core/node-counts.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { listSome } from '../../core/text.js';
import type { NewEntry } from '../../engine/storage/journal.js';
import { isQuiet } from '../../scaling/workers.js';
import type { AccountState, PoolState } from '../state/state.js';
import { adopt } from './adopt.js';
import { type Ownership, type OwnershipState, NOTHING_REMEMBERED, rememberedIn } from './cycle.js';
import { release } from './hand-back.js';
import { readMarks } from './marks.js';
import type { Origin } from './origin.js';
import { additionsIn } from './safe-formula.js';
import { describeSizing } from './sizing-after.js';

/** As long as Batch itself gives a resize. */
const GROWTH_PATIENCE = 15 * MINUTE;

export interface Handover {
  batch: BatchPort;
  installation: string;
  info: PoolInfo;
  pool: PoolState;
  ownership: Ownership;
  account: AccountState;
  now: number;
}

export interface HandoverOutcome {
  state: OwnershipState;
  entry?: NewEntry;
}

function stillWaiting({ ownership, now }: Handover, waiting: string, growing?: true): HandoverOutcome {
  return { state: { ownership: { ...ownership, waiting, growing, since: ownership.since ?? now } } };
}

function whyNotYetTaken({ info, pool, ownership, account }: Handover): string | undefined {
  if (ownership.stage === 'lent') {
    // Without heartbeats, the watchdog would only lend the pool to Batch again.
    if (account.watchdog?.failingSince !== undefined) return "the app cannot reach the watchdog's storage";
    if (pool.unsizedSince !== undefined) return 'the app still cannot size it';
  }
  return info.autoScale && (pool.pause ?? account.pause)
    ? 'it is paused, so nothing would size it'
    : undefined;
}

/** Turning Batch's autoscaler off stops the resize, and the nodes on order with it. */
function isStillGrowing({
  info: { autoScale, allocation, current, target },
  ownership,
  now,
}: Handover): boolean {
  const growing = allocation === 'resizing' && KINDS.some((kind) => target[kind] > current[kind]);
  return autoScale !== undefined && growing && now - (ownership.since ?? now) < GROWTH_PATIENCE;
}

function describeAdoption({ saved, size }: Origin, { stage }: Ownership, { autoScale }: PoolInfo): string {
  if (stage === 'lent') return 'took the pool again, which was lent to Batch';
  if (saved) return "adopted the pool: its formula is saved, and Batch's own autoscaler is off";
  if (autoScale) return 'adopted the pool: the formula that poolkeeper generated for it is off';
  return size && total(size) > 0
    ? `adopted the pool: its fixed size of ${describeNodes(size)} is saved`
    : 'adopted the pool, which had no formula or size to save';
}

export async function take(handover: Handover): Promise<HandoverOutcome> {
  const { batch, installation, info, pool, ownership, now } = handover;
  const waiting = whyNotYetTaken(handover);
  if (waiting) return stillWaiting(handover, waiting);
  if (isStillGrowing(handover)) {
    const growth = `Batch is growing it to ${describeNodes(info.target)}, and has up to ${formatDuration(GROWTH_PATIENCE)} to finish`;
    return stillWaiting(handover, growth, true);
  }
  const { by, force } = ownership;
  const adoption = await adopt(batch, info, {
    installation,
    now,
    force,
    terms: pool.terms,
    remembered: rememberedIn(pool),
  });
  if (!adoption.adopted) {
    const error = `installation ${adoption.owner} manages it`;
    return {
      state: { ...NOTHING_REMEMBERED, ownership: undefined },
      entry: { kind: 'adopted', by, outcome: 'failed', reason: 'adopt the pool', error },
    };
  }
  const { origin } = adoption;
  const adopted = typeof origin.saved === 'object' ? origin.saved : undefined;
  return {
    state: { ownership: { stage: 'held' }, adopted, sizeWhenTaken: origin.size },
    entry: {
      kind: 'adopted',
      by,
      outcome: 'done',
      reason: describeAdoption(origin, ownership, info),
      details: adopted,
    },
  };
}

function workersMayGo({ info, pool: { lastEntry, quietSince }, ownership, now }: Handover): boolean {
  if (ownership.force || !lastEntry?.workers || total(info.current) === 0) return true;
  return isQuiet(lastEntry.workers, quietSince, now);
}

export async function giveBack(handover: Handover): Promise<HandoverOutcome> {
  const { batch, installation, info, pool, ownership, now } = handover;
  const remembered = rememberedIn(pool);
  const { owner, released } = readMarks(info.metadata);
  const sizedByUs =
    !info.autoScale && (owner ? owner === installation : remembered !== undefined && !released);
  if (sizedByUs && !workersMayGo(handover)) {
    const waiting = `its queue workers may hold messages until the queues are empty. To go ahead all the same, run: poolkeeper release ${pool.id} --force`;
    return stillWaiting(handover, waiting);
  }
  const { sizing, waiting, nodesPutBack } = await release(batch, info, {
    installation,
    remembered,
    now,
    // Without an entry to go by, the marks say whether it has workers.
    workersMayGo: ownership.force || pool.lastEntry !== undefined,
  });
  if (waiting) return stillWaiting(handover, waiting);

  const { by, because } = ownership;
  const outcome = sizing && describeSizing(sizing);
  const autoScale = sizing?.kind === 'formula' ? sizing.autoScale : undefined;
  const added = additionsIn(autoScale?.formula ?? '');
  const reason = [
    `released the pool${because ? `, because ${because}` : ''}`,
    outcome,
    nodesPutBack.length > 0 && `${listSome(nodesPutBack)} put back in scheduling`,
  ];
  return {
    state: {
      ...NOTHING_REMEMBERED,
      ownership: { stage: 'released', by, because, outcome, added: added.length > 0 ? added : undefined },
    },
    entry: {
      kind: 'released',
      outcome: 'done',
      reason: reason.filter(Boolean).join('; '),
      by,
      details: autoScale,
    },
  };
}
