// The pools that the sandbox creates for a config.
import { type AccountConfig, configOfPool, isGlob, type PoolConfig } from '../../../config/config.js';
import { isSecretReference, withoutDroppedFields } from '../../../config/definition/index.js';
import { API_VERSIONS } from '../../../core/api-versions.js';
import { InputError, messageOf } from '../../../core/errors.js';
import { isFields } from '../../../core/plain-data.js';
import type { BatchModel } from '../../../model/batch/index.js';
import { DEFAULT_WORLD } from '../../../model/replay/world.js';
import { asWholePool, createPool, readPoolWrite } from './pool-writes.js';

const MAX_ID_LENGTH = 64;
const API_VERSION = API_VERSIONS.batchManagement.version;

export const DEFAULT_MACHINE = {
  vmSize: DEFAULT_WORLD.vmSize,
  deploymentConfiguration: {
    virtualMachineConfiguration: {
      imageReference: { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' },
      nodeAgentSkuId: 'batch.node.ubuntu 24.04',
    },
  },
};

/** What every secret in the sandbox's vault holds. It is JSON, since some fields need that. */
export const SAMPLE_SECRET = '{"sandbox":true}';

/** The entry's id or, for a glob, an id that this entry governs and no other. */
export function samplePoolId(account: AccountConfig, entry: PoolConfig): string | undefined {
  if (!isGlob(entry.id)) return entry.id;
  return ['sample', '1', '2', 'z', '']
    .map((filling) => entry.id.replace(/\*+/g, filling).replaceAll('?', filling.charAt(0) || '0'))
    .find((id) => id && id.length <= MAX_ID_LENGTH && configOfPool(account, id) === entry);
}

/** Resource Manager spells a registry's user `username`, and refuses the config's `userName`. */
function registryOnTheWire(registry: unknown): unknown {
  if (!isFields(registry) || registry.userName === undefined) return registry;
  const { userName, ...rest } = registry;
  return { ...rest, username: userName };
}

function withSampleSecrets(value: object): unknown {
  const resolve = (name: string, item: unknown): unknown => {
    if (name === 'registry') return registryOnTheWire(item);
    if (name === 'containerRegistries' && Array.isArray(item)) return item.map(registryOnTheWire);
    if (!isSecretReference(item)) return item;
    return name === 'protectedSettings' ? JSON.parse(SAMPLE_SECRET) : SAMPLE_SECRET;
  };
  return JSON.parse(JSON.stringify(value, resolve));
}

/** Nodes need one to fetch a certificate with. */
function sampleIdentity({ id }: AccountConfig): object {
  const group = id.split(/\/providers\//i)[0];
  const identity = `${group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;
  return { type: 'UserAssigned', userAssignedIdentities: { [identity]: {} } };
}

/** The pool as its owner would have sent it to Resource Manager. */
function bodyOf(account: AccountConfig, entry: PoolConfig): unknown {
  const { definition = {}, startTask, certificates } = entry;
  const { identity, tags, applicationPackages, timeouts, stopPendingResizeOperation, ...properties } =
    withoutDroppedFields(definition);
  const packages = applicationPackages?.map(({ id, version }) => ({
    id: id.includes('/') ? id : `${account.id}/applications/${id}`,
    version,
  }));
  return withSampleSecrets({
    identity: !entry.definition && certificates.length > 0 ? sampleIdentity(account) : identity,
    tags,
    properties: {
      ...DEFAULT_MACHINE,
      ...properties,
      ...(startTask && { startTask }),
      applicationPackages: packages,
    },
  });
}

export function createSamplePool(model: BatchModel, account: AccountConfig, entry: PoolConfig): void {
  const id = samplePoolId(account, entry);
  if (id === undefined) return;
  const path = `${account.id}/pools/${id}`;
  try {
    const write = readPoolWrite({
      url: new URL(path, 'https://localhost'),
      path,
      apiVersion: API_VERSION,
      body: bodyOf(account, entry),
      param: () => id,
      header: () => undefined,
    });
    createPool(model, id, asWholePool(write));
  } catch (error) {
    throw new InputError(`Batch would refuse to create pools.${entry.name}: ${messageOf(error)}`);
  }
}
