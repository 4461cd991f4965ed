// The queues, signals, secrets and certificates that a config names.
import type { Watched } from '../../config/watched.js';
import { asAzureError, AzureError } from '../../core/errors.js';
import type { QueueDepth, SignalAddress } from '../../core/ports/queues.js';
import type { CertificateVersion, VaultObject, VaultsPort } from '../../core/ports/vaults.js';
import { listVersions } from '../../pools/certificates/observer.js';
import { rightToRead, sourceOf } from '../../signals/sources.js';
import { certificateRight, secretRights, type SecretUse } from '../onboarding/rights.js';
import { type Check, type Examination, failureCheck } from './examination.js';
import { changeQueue, createVault, importCertificate, nameOfHost, setSecret } from './fixes.js';

function queueCheck(address: SignalAddress, depth: QueueDepth | AzureError): Check {
  const about = { kind: 'queue', subject: sourceOf(address).nameOf(address) } as const;
  if (depth instanceof AzureError) return failureCheck(about, depth, changeQueue('create', address));
  if (!depth.blockedBy)
    return { ...about, status: 'ok', message: `can be counted, and holds ${depth.active}` };
  const message = `hands out no messages, because its status is ${depth.blockedBy}`;
  return { ...about, status: 'warning', message, fix: changeQueue('update', address, 'Active') };
}

function signalCheck({ name, address }: Watched, depth: QueueDepth | AzureError): Check {
  const about = { kind: 'signal', subject: name } as const;
  const source = sourceOf(address).nameOf(address);
  if (!(depth instanceof AzureError))
    return { ...about, status: 'ok', message: `${source} gives ${depth.active}` };
  // A server of the user's own can refuse too, and no role cures that.
  if (depth.kind === 'denied' && rightToRead(address)) return failureCheck(about, depth);
  return { ...about, status: 'failed', message: `${source} cannot be read from here: ${depth.message}` };
}

export async function checkWatched(
  exam: Examination,
  watched: Watched,
  read: () => Promise<QueueDepth>,
): Promise<Check> {
  const right = rightToRead(watched.address);
  const depth = await (right ? exam.try(right, read) : read().catch(asAzureError));
  return watched.noun === 'queue' ? queueCheck(watched.address, depth) : signalCheck(watched, depth);
}

/** A vault that does not exist has no host name either. */
function vaultFailure(
  kind: Check['kind'],
  { vault, name }: VaultObject,
  error: AzureError,
  fix: string,
): Check {
  if (error.code !== 'ENOTFOUND') return failureCheck({ kind, subject: name }, error, fix);
  const message = `${vault} is not found. Correct its name, or create it.`;
  return { status: 'failed', kind: 'vault', subject: nameOfHost(vault), message, fix: createVault(vault) };
}

export async function checkSecret(exam: Examination, vaults: VaultsPort, secret: SecretUse): Promise<Check> {
  const { list, get } = secretRights(secret);
  const versions = await exam.try(list, () => vaults.listSecretVersions(secret));
  const value =
    versions instanceof AzureError
      ? versions
      : await exam.try(get, () => vaults.readSecret(secret, secret.version));
  if (value instanceof AzureError) return vaultFailure('secret', secret, value, setSecret(secret));
  return { status: 'ok', kind: 'secret', subject: secret.name, message: `can be read in ${secret.vault}` };
}

export async function checkCertificate(
  exam: Examination,
  vaults: VaultsPort,
  certificate: VaultObject,
  now: number,
): Promise<Check> {
  const about = { kind: 'certificate', subject: certificate.name } as const;
  const fix = importCertificate(certificate);
  const versions = await exam.try(certificateRight(certificate), () => listVersions(vaults, certificate));
  if (versions instanceof AzureError) return vaultFailure('certificate', certificate, versions, fix);
  const isUsable = ({ state, enabled, notBefore = 0, expires = Infinity }: CertificateVersion): boolean =>
    state === 'issued' && enabled && notBefore <= now && now < expires;
  return versions.some(isUsable)
    ? { ...about, status: 'ok', message: `has a valid version in ${certificate.vault}` }
    : {
        ...about,
        status: 'failed',
        message: `has no version in ${certificate.vault} that is enabled and in date`,
        fix,
      };
}
