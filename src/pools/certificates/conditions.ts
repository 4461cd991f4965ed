// The conditions that certificates raise, on a pool or on a target.
import { certificateKey } from '../../config/certificates.js';
import type { PoolInfo } from '../../core/batch.js';
import { HOUR } from '../../core/clock.js';
import type { Condition } from '../../core/journal.js';
import type { CertificateVersion, VaultObject } from '../../core/ports/vaults.js';
import { listSome } from '../../core/text.js';
import { warningOf } from '../nodes/expiry-warning.js';
import type { Delivery } from './delivery.js';
import { type CertificateReading, faultOf, usableVersion } from './reading.js';

const WARN_DAYS_AHEAD = [30, 7, 1];
/** About half an hour of retries. */
const FAILURES_BEFORE_ALARM = 7;
const PATIENCE_WITH_ISSUER = HOUR;

function about(certificate: VaultObject, news: string): Pick<Condition, 'message' | 'about'> {
  const message = `Certificate ${certificate.name} in ${certificate.vault} ${news}`;
  return { message, about: certificateKey(certificate) };
}

/** @param inUse the versions that nodes have, or will get */
function expiryCondition(
  certificate: VaultObject,
  reading: CertificateReading,
  inUse: readonly CertificateVersion[],
  now: number,
): Condition | undefined {
  const expires = Math.min(...inUse.map((version) => version.expires ?? Infinity));
  const warning = warningOf(expires, now, WARN_DAYS_AHEAD);
  if (!warning) return undefined;
  const renewed = (usableVersion(reading, now)?.expires ?? 0) > expires;
  const advice = renewed
    ? 'The vault has a newer version, which has not reached every node.'
    : 'Renew it with `poolkeeper certificate rotate`, or import a new version.';
  const news = `${warning.past ? 'expired' : 'expires'} ${warning.when}. ${advice}`;
  return { code: 'CertificateExpiry', ...about(certificate, news), needsPerson: true, stage: warning.stage };
}

function unreadableCondition(
  certificate: VaultObject,
  { failure }: CertificateReading,
): Condition | undefined {
  if (!failure) return undefined;
  const needsPerson = failure.lasting || failure.inARow >= FAILURES_BEFORE_ALARM;
  const news = `cannot be read, so no new version is delivered: ${failure.why}`;
  return { code: 'CertificateUnreadable', ...about(certificate, news), needsPerson };
}

/** @param polled something else fetches the newest version, whatever state it is in */
function unusableCondition(
  certificate: VaultObject,
  reading: CertificateReading,
  polled: boolean,
  now: number,
): Condition | undefined {
  const newest = reading.seen?.versions[0];
  const fault = newest && faultOf(newest, now);
  const beingIssued = newest?.state === 'pending' && now - newest.created < PATIENCE_WITH_ISSUER;
  if (!fault || beingIssued) return undefined;
  const usable = usableVersion(reading, now);
  const outlook = polled
    ? 'The Key Vault extension asks for the newest version by itself, so nodes may install it or fail to start. Add a good version.'
    : usable
      ? `It is passed over for version ${usable.version}.`
      : 'No other version is usable. Add a good one.';
  const news = `has a newest version, ${newest.version}, that ${fault}. ${outlook}`;
  return { code: 'CertificateUnusable', ...about(certificate, news), needsPerson: polled || !usable };
}

/** The conditions that hold for any resource with a certificate. */
export function vaultConditions(
  certificate: VaultObject,
  reading: CertificateReading,
  { inUse, polled }: { inUse: readonly CertificateVersion[]; polled: boolean },
  now: number,
): Condition[] {
  return [
    unreadableCondition(certificate, reading),
    unusableCondition(certificate, reading, polled, now),
    expiryCondition(certificate, reading, inUse, now),
  ].filter((condition) => condition !== undefined);
}

export function noWayCondition(certificate: VaultObject): Condition {
  const news =
    "has no way to the nodes. Give the pool a `startTask` that fetches it, or list it in the Key Vault extension's observedCertificates.";
  return { code: 'CertificateNotDelivered', ...about(certificate, news), needsPerson: true };
}

export function deliveryConditions({ entry, reading, way, extension }: Delivery, now: number): Condition[] {
  if (way === 'none') return [noWayCondition(entry)];
  const usable = usableVersion(reading, now);
  if (!extension?.pinned || !usable || usable.version === extension.pinned) return [];
  const news = `is at version ${usable.version}, but the Key Vault extension names version ${extension.pinned}. Take the version out of its URL.`;
  return [{ code: 'CertificateNotDelivered', ...about(entry, news), needsPerson: true }];
}

/** @param nodesWithIt a start task may have a credential of its own, which shows once it has succeeded */
export function identityCondition(
  { entry, way }: Delivery,
  { identities }: PoolInfo,
  nodesWithIt: number | null,
): Condition[] {
  const lacking =
    identities.length === 0 && (way === 'extension' || (way === 'startTask' && nodesWithIt === 0));
  const news =
    'is fetched on the node, but the pool has no user-assigned identity to fetch it with. Give the pool one that has Key Vault Secrets User on the vault.';
  return lacking ? [{ code: 'NoIdentity', ...about(entry, news), needsPerson: way === 'extension' }] : [];
}

export function retiredStoreCondition({ id, certificateReferences }: PoolInfo): Condition | undefined {
  if (!certificateReferences) return undefined;
  const which = listSome(certificateReferences) || 'Batch did not say which certificates';
  const message = `Pool ${id} still refers to Batch's retired certificate store (${which}). Batch refuses every change to such a pool with CertificateRetired, so poolkeeper tries none. Put each certificate in Key Vault with \`poolkeeper certificate import\`, list it under the pool's \`certificates\`, then run: poolkeeper certificate migrate ${id}`;
  return { code: 'CertificateRetired', message, needsPerson: true };
}
