// Whether a pool is ours to write to and, if not, why.
import type { PoolConfig } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import type { Condition } from '../../core/journal.js';
import { isTesPool, WHY_NOT_TES } from '../../core/pool-makers.js';
import { withoutFullStop } from '../../core/text.js';
import type { AccountState, PoolState } from '../state/state.js';
import type { Ownership } from './cycle.js';
import { readMarks } from './marks.js';

/** Why a pool that the config matches is not ours to write to. */
export interface HandsOff {
  why: string;
  condition?: Condition;
}

function adopting({ waiting }: Ownership): HandsOff {
  const why = 'the pool is being adopted';
  if (!waiting) return { why };
  return { why, condition: { code: 'Adopting', message: `The pool is not yet adopted: ${waiting}` } };
}

function releasing({ because, waiting }: Ownership): HandsOff {
  const why = `the pool is being released${because ? `, since ${because}` : ''}`;
  if (!waiting) return { why };
  const message = `The pool is not yet released, and keeps its size meanwhile: ${waiting}`;
  return { why, condition: { code: 'Releasing', message } };
}

function lent({ autoScale }: PoolInfo, { waiting }: Ownership): HandsOff {
  const sizing = autoScale ? "Batch's own autoscaler sizes it" : 'It keeps its size';
  const when = waiting ? `. Not yet: ${withoutFullStop(waiting)}` : '';
  const message = `The pool was handed to Batch while the app could not size it. ${sizing} until the app takes it again${when}.`;
  return { why: 'the pool is lent to Batch', condition: { code: 'LentToBatch', message } };
}

function ownedElsewhere({ id }: PoolInfo, owner: string): HandsOff {
  const message =
    `Another installation of poolkeeper (${owner}) manages this pool, so this one stays out. ` +
    `To hand it over, run against this one: poolkeeper adopt ${id} --force`;
  return {
    why: 'another installation manages the pool',
    condition: { code: 'OtherInstallation', message, needsPerson: true },
  };
}

export function adviceOnMax({ name }: PoolConfig): string {
  return `Set pools.${name}.scale.max, since the pool has no cap of its own to keep.`;
}

function withoutMax(config: PoolConfig): HandsOff {
  const message = `The config gives the pool no max, so poolkeeper leaves it alone. ${adviceOnMax(config)}`;
  return { why: 'the pool has no max', condition: { code: 'MaxMissing', message, needsPerson: true } };
}

function native({ id }: PoolInfo, ownership: Ownership | undefined): HandsOff {
  const situation = !ownership
    ? "Batch's own autoscaler is on, so poolkeeper leaves the pool alone."
    : ownership.stage === 'held'
      ? "Someone turned Batch's own autoscaler back on, so poolkeeper has stepped aside."
      : "The pool is back with Batch's own autoscaler, so poolkeeper has stepped aside.";
  const message = `${situation} To hand it over, run: poolkeeper adopt ${id}`;
  return { why: "Batch's own autoscaler is on", condition: { code: 'NativeAutoscale', message } };
}

function released({ id }: PoolInfo): HandsOff {
  const message = `The pool was released, and has a fixed size. To manage it again, run: poolkeeper adopt ${id}`;
  return { why: 'the pool was released', condition: { code: 'Released', message } };
}

function notAdopted({ id }: PoolInfo): HandsOff {
  const message =
    'The pool has nodes that poolkeeper did not buy, so it is left alone. ' +
    `To see what would change, run: poolkeeper adopt ${id} --dry-run`;
  return { why: 'the pool has not been adopted', condition: { code: 'NotAdopted', message } };
}

const MANAGED_BY_TES: HandsOff = {
  why: 'TES manages the pool',
  condition: { code: 'ManagedByTes', message: `The pool is only observed, because ${WHY_NOT_TES}.` },
};

/** @param config with what the pool has inherited */
export function handsOff(
  config: PoolConfig,
  info: PoolInfo,
  state: PoolState,
  account: Pick<AccountState, 'pause' | 'installation'>,
): HandsOff | undefined {
  const { ownership } = state;
  if (info.unreadable !== undefined) return { why: `the pool cannot be read: ${info.unreadable}` };
  if (info.state === 'deleting') return { why: 'the pool is being deleted' };
  if (ownership?.stage === 'adopting') return adopting(ownership);
  if (ownership?.stage === 'releasing') return releasing(ownership);
  if (ownership?.stage === 'lent') return lent(info, ownership);
  if (isTesPool(info)) return MANAGED_BY_TES;
  if (config.mode === 'observe') return { why: 'the pool is in observe mode' };
  const marks = readMarks(info.metadata);
  if (marks.owner !== undefined && marks.owner !== account.installation)
    return ownedElsewhere(info, marks.owner);
  if (info.certificateReferences)
    return { why: 'Batch refuses changes to a pool that refers to its retired certificate store' };
  if (config.lacksMax) return withoutMax(config);
  if (info.autoScale) return native(info, ownership);
  if (ownership?.stage === 'released' || marks.released) return released(info);
  const pause = account.pause ?? state.pause;
  if (pause)
    return {
      why: `paused by ${pause.by}`,
      condition: {
        code: 'Paused',
        message: account.pause
          ? `All pools of its account were paused by ${pause.by}. Resume them all to go on.`
          : `Paused by ${pause.by}. Resume it to go on.`,
      },
    };
  return ownership ? undefined : notAdopted(info);
}
