// The parts of a start task that are secret, or that run out.
import { isSecretReference } from '../../config/definition/secret.js';
import { withheldSecrets } from '../../config/definition/withheld.js';
import { isoTime } from '../../core/clock.js';
import { at, type Fields, isFields, listAt, textAt } from '../../core/plain-data.js';
import { redact } from '../../core/redact.js';
import { isConfigPointer, pointersIn } from '../../engine/config-pointer.js';

const REGISTRY = ['containerSettings', 'registry'] as const;

/** The URLs of the Key Vault secrets that a value refers to. */
export function referencesIn(value: unknown): string[] {
  if (isSecretReference(value)) return [value.keyVault];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(referencesIn) : [];
}

/** True of a start task that was read from Batch and signs in to a registry. */
export function lacksPassword(startTask: Fields | undefined): boolean {
  return withheldSecrets({ startTask }).length > 0;
}

function loginOf(startTask: Fields | undefined): string {
  const field = (name: string): string | undefined => textAt(startTask, ...REGISTRY, name);
  return `${field('userName') ?? field('username')}@${field('registryServer')?.toLowerCase() ?? 'docker.io'}`;
}

function withPasswordOf(startTask: Fields, donor: Fields | undefined): Fields {
  const password = at(donor, ...REGISTRY, 'password');
  const [container, registry] = [at(startTask, REGISTRY[0]), at(startTask, ...REGISTRY)];
  if (!password || !isFields(container) || !isFields(registry)) return startTask;
  if (!lacksPassword(startTask) || loginOf(startTask) !== loginOf(donor)) return startTask;
  return { ...startTask, containerSettings: { ...container, registry: { ...registry, password } } };
}

/** The variable of the same name in `donor`, if that one is a Key Vault reference. */
function secretTwin(setting: unknown, donor: Fields | undefined): unknown {
  return listAt(donor, 'environmentSettings').find(
    (twin) => textAt(twin, 'name') === textAt(setting, 'name') && isSecretReference(at(twin, 'value')),
  );
}

/**
 * A start task that was read from Batch, with `donor`'s references for the same secrets: the password of
 * the same registry login, which Batch withholds, and variables of the same name, which must not be stored.
 */
export function withSecretsOf(startTask: Fields | undefined, donor: Fields | undefined): Fields | undefined {
  if (!startTask) return undefined;
  const settings = listAt(startTask, 'environmentSettings').map(
    (setting) => secretTwin(setting, donor) ?? setting,
  );
  return {
    ...withPasswordOf(startTask, donor),
    ...(settings.length > 0 && { environmentSettings: settings }),
  };
}

interface SignedLink {
  /** Without its query, where the signature is. */
  address: string;
  expiresAt: number;
}

function parseSignedLink(url: string): SignedLink | undefined {
  const [address = '', query] = url.split('?');
  const expiresAt = Date.parse(new URLSearchParams(query).get('se') ?? '');
  return Number.isNaN(expiresAt) ? undefined : { address: redact(address), expiresAt };
}

/** A signed link cut down to its address and expiry. Undefined for a link that does not expire. */
export function withoutSignature(url: string): string | undefined {
  const link = parseSignedLink(url);
  return link && `${link.address}?se=${new Date(link.expiresAt).toISOString()}`;
}

/** The resource file whose SAS runs out first. */
export function firstToExpire(startTask: Fields | undefined): SignedLink | undefined {
  let first: SignedLink | undefined;
  for (const file of [
    ...listAt(startTask, 'resourceFiles'),
    ...listAt(startTask, 'added', 'resourceFiles'),
  ]) {
    const given = at(file, 'httpUrl') ?? at(file, 'storageContainerUrl');
    const url = isConfigPointer(given) ? given.link : given;
    const link = typeof url === 'string' ? parseSignedLink(url) : undefined;
    if (link && link.expiresAt < (first?.expiresAt ?? Infinity)) first = link;
  }
  return first;
}

/** Names the expired link, if there is one, that would make the start task fail on every node. */
export function expiredLink(startTask: Fields | undefined, now: number): string | undefined {
  const link = firstToExpire(startTask);
  return link && link.expiresAt <= now
    ? `its link to ${link.address} expired at ${isoTime(link.expiresAt)}`
    : undefined;
}

/** Why the start task cannot be sent with all its secrets, if that is so. */
export function missingSecret(startTask: Fields | undefined): string | undefined {
  if (lacksPassword(startTask))
    return `Batch does not return its registry password (${loginOf(startTask)}), which would be lost`;
  const pointer = pointersIn(startTask).find(({ lost }) => lost);
  return (
    pointer &&
    `it needs a secret from revision ${pointer.configRevision} of the config, which is deleted or damaged`
  );
}

/** Why a pool must not be given this start task, if it must not. */
export function unfitToApply(startTask: Fields | undefined, now: number): string | undefined {
  return missingSecret(startTask) ?? expiredLink(startTask, now);
}
