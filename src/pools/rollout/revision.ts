// What nodes take on when they boot: the start task and the application packages.
import type { PoolConfig } from '../../config/config.js';
import { azureDefault } from '../../config/definition/azure.js';
import { isSecretReference } from '../../config/definition/secret.js';
import type { NameValue, PoolInfo, StartTask } from '../../core/batch.js';
import { digestOfText } from '../../core/digest.js';
import { at, type Fields, isFields, listAt, type Path, textAt } from '../../core/plain-data.js';
import type { PoolPatch } from '../../core/ports/batch.js';
import { isConfigPointer, pointerDigest } from '../../engine/config-pointer.js';
import type { NodeRevision } from '../nodes/actions.js';
import { additionIn, joined, startTaskOn, withAddition } from '../start-task/addition.js';

const CHOICES = new Set(['scope', 'elevationLevel', 'workingDirectory']);

function byText<Item>(key: (item: Item) => string | undefined): (a: Item, b: Item) => number {
  return (a, b) => {
    const [first = '', second = ''] = [key(a), key(b)];
    return first < second ? -1 : Number(first > second);
  };
}

/** One spelling for each meaning: no defaults, nothing empty, and a fixed order and letter case. */
function canonical(value: unknown, path: Path): unknown {
  const field = String(path.at(-1));
  if (Array.isArray(value)) {
    const items = value.map((item, index) => canonical(item, [...path, index]));
    if (field === 'environmentSettings') items.sort(byText((item) => textAt(item, 'name')));
    // With no list of mounts a container sees every folder, and with an empty one none.
    return items.length > 0 || field === 'containerHostBatchBindMounts' ? items : undefined;
  }
  if (isFields(value)) {
    const fields = Object.entries(value)
      .map(([key, child]) => {
        // An addition has the defaults of a start task.
        const within = key === 'added' ? path : [...path, key];
        return [key === 'userName' ? 'username' : key, canonical(child, within)] as const;
      })
      .filter(([, child]) => child !== undefined);
    return fields.length > 0 ? Object.fromEntries(fields.sort(byText(([key]) => key))) : undefined;
  }
  const folded = (text: unknown): unknown =>
    typeof text === 'string' && (CHOICES.has(field) || field === 'resourceId' || field === 'source')
      ? text.toLowerCase()
      : text;
  return value === null || value === '' || folded(value) === folded(azureDefault(path))
    ? undefined
    : folded(value);
}

interface CanonicalForm {
  value: unknown;
  digest: string;
}

const NO_START_TASK: CanonicalForm = { value: undefined, digest: digestOfText('') };
/** Cached, because every pass asks about the same few start tasks. */
const canonicalForms = new WeakMap<Fields, CanonicalForm>();

function canonicalFormOf(startTask: Fields | undefined): CanonicalForm {
  if (!startTask) return NO_START_TASK;
  let form = canonicalForms.get(startTask);
  if (!form) {
    const value = canonical(startTask, ['startTask']);
    form = { value, digest: digestOfText(JSON.stringify([value])) };
    canonicalForms.set(startTask, form);
  }
  return form;
}

function packagesKey(packages: NodeRevision['packages']): string | undefined {
  return packages
    ?.map(({ applicationId, version = '' }) => `${applicationId}#${version}`.toLowerCase())
    .sort()
    .join();
}

export function revisionOf(startTask: Fields | undefined, packages: NodeRevision['packages']): NodeRevision {
  const { digest } = canonicalFormOf(startTask);
  return { id: packages ? digestOfText(`${digest}${packagesKey(packages)}`) : digest, startTask, packages };
}

function withPackagesChangedAt(revision: NodeRevision, packagesChangedAt: number | undefined): NodeRevision {
  if (packagesChangedAt === undefined) return revision;
  return { ...revision, id: digestOfText(`${revision.id}${packagesChangedAt}`), packagesChangedAt };
}

/** A Key Vault reference matches any value, and so does a password, which Batch never returns. */
function agrees(wanted: unknown, found: unknown): boolean {
  if (isSecretReference(wanted)) return found !== undefined;
  if (isConfigPointer(wanted)) return typeof found === 'string' && pointerDigest(found) === wanted.digest;
  if (typeof wanted !== 'object' || wanted === null) return wanted === found;
  if (Array.isArray(wanted) !== Array.isArray(found)) return false;
  const keys = new Set([...Object.keys(wanted), ...Object.keys(found ?? {})]);
  return [...keys].every((key) => key === 'password' || agrees(at(wanted, key), at(found, key)));
}

export function startTaskAgrees(wanted: Fields | undefined, found: Fields | undefined): boolean {
  const [ours, theirs] = [canonicalFormOf(wanted), canonicalFormOf(found)];
  return ours.digest === theirs.digest || agrees(ours.value, theirs.value);
}

/** Whether a pool shows the revision, as far as Batch lets that be seen. */
export function poolHas(info: PoolInfo, { startTask, packages }: NodeRevision): boolean {
  const samePackages = !packages || packagesKey(packages) === packagesKey(info.applicationPackages);
  return samePackages && startTaskAgrees(startTask, startTaskOn(info));
}

export function configuredStartTask(config: PoolConfig): Fields | undefined {
  return config.startTask ?? config.definition?.startTask;
}

function configuredPackages(config: PoolConfig): NodeRevision['packages'] {
  return config.definition?.applicationPackages?.map(({ id, version }) => ({
    applicationId: id.slice(id.lastIndexOf('/') + 1),
    version,
  }));
}

function withEnvironment(
  startTask: Fields | undefined,
  environment: readonly NameValue[],
): Fields | undefined {
  if (!startTask || environment.length === 0) return startTask;
  const kept = listAt(startTask, 'environmentSettings').filter(
    (setting) => !environment.some(({ name }) => name === textAt(setting, 'name')),
  );
  return { ...startTask, environmentSettings: [...kept, ...environment] };
}

/**
 * The revision that a pool should have, or undefined where the config has no say in it.
 *
 * @param own the pool's own start task, which serves where the config has none, with or without an addition
 * @param environment variables to add to the start task. A pool without one has nowhere to put them.
 */
export function desiredRevision(
  config: PoolConfig,
  own: () => Fields | undefined,
  environment: readonly NameValue[],
): NodeRevision | undefined {
  const [startTask, packages] = [configuredStartTask(config), configuredPackages(config)];
  const added = config.addToStartTask;
  // An addition that the config has dropped is taken out again.
  if (!startTask && !added && !packages && environment.length === 0 && !additionIn(own())) return undefined;
  const revision = revisionOf(
    withEnvironment(startTask ?? withAddition(own(), added), environment),
    packages,
  );
  return withPackagesChangedAt(revision, config.overlay?.packagesChangedAt);
}

/** The id of what the config itself asks for, which a certificate's new version does not change. */
export function configuredId(config: PoolConfig): string | undefined {
  return desiredRevision(config, () => undefined, [])?.id;
}

/** The revision with other values for its variables. Undefined where it lacks one of them, or none is given. */
export function withNewValues(
  revision: NodeRevision,
  environment: readonly NameValue[],
): NodeRevision | undefined {
  const names = listAt(revision.startTask, 'environmentSettings').map((setting) => textAt(setting, 'name'));
  if (environment.length === 0 || environment.some(({ name }) => !names.includes(name))) return undefined;
  const startTask = withEnvironment(revision.startTask, environment);
  if (canonicalFormOf(startTask).digest === canonicalFormOf(revision.startTask).digest) return revision;
  return withPackagesChangedAt(revisionOf(startTask, revision.packages), revision.packagesChangedAt);
}

/** Batch's data plane spells its choices in lower case, and `userName` as `username`. */
function onTheWire(value: unknown, field: string, secretAt: (reference: string) => string): unknown {
  if (isSecretReference(value)) return secretAt(value.keyVault);
  if (Array.isArray(value)) return value.map((item) => onTheWire(item, field, secretAt));
  if (!isFields(value)) return typeof value === 'string' && CHOICES.has(field) ? value.toLowerCase() : value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key === 'userName' ? 'username' : key,
      onTheWire(child, key, secretAt),
    ]),
  );
}

/** Names nothing but the revision's own parts, so the rest of the pool stays as it is. */
export function patchFor(
  { startTask, packages }: NodeRevision,
  pool: PoolInfo,
  secretAt: (reference: string) => string,
): PoolPatch {
  return {
    startTask: startTask ? (joined(onTheWire(startTask, '', secretAt) as Fields, pool) as StartTask) : null,
    ...(packages && { applicationPackageReferences: [...packages] }),
  };
}
