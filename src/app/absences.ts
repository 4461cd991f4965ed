// A condition can leave a status without being over. These say which it is, so that no notice claims too much.
import { certificateKey } from '../config/certificates.js';
import type { PoolConfig, TargetConfig } from '../config/config.js';
import { catalogueEntry, type ConditionCode } from '../core/condition-catalogue.js';
import type { Condition } from '../core/journal.js';
import type { VaultObject } from '../core/ports/vaults.js';
import { type Absence, isOfCertificate } from '../engine/notices/survey.js';
import { isOurs } from '../pools/ownership/entries.js';
import type { PoolState } from '../pools/state/state.js';

type Gone = Pick<Condition, 'code' | 'about'>;

/** A pool shows only the first of these that is so, and none in observe mode. */
const STANDINGS: readonly ConditionCode[] = [
  'OtherInstallation',
  'MaxMissing',
  'NativeAutoscale',
  'Released',
  'Paused',
  'NotAdopted',
];

/** The conditions that take another's place while it may still be so. */
function hiding(code: ConditionCode): readonly ConditionCode[] {
  if (code === 'BrokenNodes') return ['RepairHalted'];
  if (!STANDINGS.includes(code)) return [];
  return [
    'Adopting',
    'Releasing',
    'LentToBatch',
    'CertificateRetired',
    ...STANDINGS.slice(0, STANDINGS.indexOf(code)),
  ];
}

function isUnlisted(gone: Gone, { certificates = [] }: { certificates?: readonly VaultObject[] }): boolean {
  return isOfCertificate(gone) && !certificates.some((one) => certificateKey(one) === gone.about);
}

function isLookedFor({ code }: Gone, entry: PoolConfig, pool: PoolState): boolean {
  const enforced = entry.mode === 'enforce';
  const withBatch = pool.status?.conditions.some((one) => one.code === 'NativeAutoscale') === true;
  if (code === 'IdleNodes') return isOurs(pool) && !withBatch;
  if (code === 'TasksWaiting') return (enforced || isOurs(pool)) && !withBatch;
  if (code === 'SpotFallback') return entry.scale.spot !== undefined || Boolean(pool.inherited?.spotShare);
  return enforced || !STANDINGS.includes(code);
}

/** Whether it takes the pool's tasks to tell, and the last pass could not read them. */
function restsOnUnreadTasks({ code }: Gone, present: readonly Condition[]): boolean {
  const has = (wanted: ConditionCode): boolean => present.some((one) => one.code === wanted);
  const isOfBatch = has('DataUnknown') && !has('QueueUnreadable') && !has('SignalUnreadable');
  return isOfBatch && catalogueEntry(code)?.clearedBy === 'tasks';
}

/** @param entry absent where the pool has left the config */
export function absenceOnPool(gone: Gone, entry: PoolConfig | undefined, pool: PoolState): Absence {
  if (!entry || isUnlisted(gone, entry)) return 'unwatched';
  const { status, spot, ownership } = pool;
  // A pool that is deleted takes its troubles with it, but its certificate stays as it was.
  if (!status) return isOfCertificate(gone) ? 'unwatched' : 'cleared';
  if (!isLookedFor(gone, entry, pool)) return 'unwatched';
  const hidden =
    status.conditions.some(({ code }) => hiding(gone.code).includes(code)) ||
    restsOnUnreadTasks(gone, status.conditions);
  const changesHands = STANDINGS.includes(gone.code) && ownership?.stage === 'adopting';
  const triesSpotAgain =
    gone.code === 'SpotShort' && spot?.refusal && status.wanted.spot > status.current.spot;
  // The alarm's hour starts again where its memory was lost, while the same nodes stay idle.
  const isTimedAnew = gone.code === 'IdleNodes' && pool.alarms?.spareSince !== undefined;
  return hidden || changesHands || triesSpotAgain || isTimedAnew ? 'unknown' : 'cleared';
}

export function absenceOnTarget(gone: Gone, target: TargetConfig, present: readonly Condition[]): Absence {
  if (isUnlisted(gone, target)) return 'unwatched';
  const unread = gone.code !== 'StateUnreadable' && present.some(({ code }) => code === 'TargetUnreadable');
  return unread ? 'unknown' : 'cleared';
}
