// A pool as Resource Manager spells it, to and from the data plane's spelling that the model keeps.
import { createHash } from 'node:crypto';
import { isoTime } from '../../../core/clock.js';
import { formatIsoDuration } from '../../../core/duration.js';
import type { PoolBody, PoolRecord } from '../../../model/batch/index.js';
import { inVersion, rewrite, withoutSecrets, withPoolDefaults } from '../batch/stored.js';
import { isJson, type Json } from '../batch/validate.js';
import { ArmError } from './kit.js';

/** Under each holder, a name on one plane and the name on the other. */
const RENAMED = new Map<string, [string, string]>([
  ['virtualMachineConfiguration', ['nodeAgentSkuId', 'nodeAgentSKUId']],
  ['imageReference', ['id', 'virtualMachineImageId']],
  ['networkConfiguration', ['dynamicVnetAssignmentScope', 'dynamicVNetAssignmentScope']],
  ['endpointConfiguration', ['inboundNatPools', 'inboundNATPools']],
  ['userIdentity', ['userName', 'username']],
  ['cifsMountConfiguration', ['userName', 'username']],
]);

/** Resource Manager's letter case for the values of each enum property. */
const ENUMS = new Map([
  ['access', ['Allow', 'Deny']],
  ['caching', ['None', 'ReadOnly', 'ReadWrite']],
  ['elevationLevel', ['NonAdmin', 'Admin']],
  ['jobDefaultOrder', ['None', 'CreationTime']],
  ['loginMode', ['Batch', 'Interactive']],
  ['nodeFillType', ['Spread', 'Pack']],
  ['policy', ['Regional', 'Zonal']],
  ['protocol', ['TCP', 'UDP']],
  ['provision', ['BatchManaged', 'UserManaged', 'NoPublicIPAddresses']],
  ['scope', ['Task', 'Pool']],
  ['storageAccountType', ['Standard_LRS', 'Premium_LRS', 'StandardSSD_LRS']],
  ['targetNodeCommunicationMode', ['Default', 'Classic', 'Simplified']],
  ['targets', ['OsDisk', 'TemporaryDisk']],
  ['type', ['DockerCompatible', 'CriCompatible']],
  ['workingDirectory', ['TaskWorkingDirectory', 'ContainerImageDefault']],
]);

/** The properties that both planes name alike. */
const SHARED = [
  'displayName',
  'vmSize',
  'networkConfiguration',
  'taskSlotsPerNode',
  'taskSchedulingPolicy',
  'userAccounts',
  'metadata',
  'startTask',
  'applicationLicenses',
  'mountConfiguration',
  'targetNodeCommunicationMode',
  'resourceTags',
  'upgradePolicy',
];

/**
 * Accepted and ignored, so that what a GET gave can be sent back. The product has its own list: sharing
 * it would hide a mistake in it from the tests.
 */
const READ_ONLY = [
  'lastModified',
  'creationTime',
  'provisioningState',
  'provisioningStateTransitionTime',
  'allocationState',
  'allocationStateTransitionTime',
  'currentDedicatedNodes',
  'currentLowPriorityNodes',
  'currentNodeCommunicationMode',
  'autoScaleRun',
  'resizeOperationStatus',
];

export function invalidContent(reason: string): ArmError {
  return new ArmError(400, 'InvalidRequestBody', `The request body is not valid: ${reason}.`);
}

/** `value` as an object that has no property outside `allowed`. Nulls are left out. */
export function objectOf(value: unknown, name: string, allowed?: readonly string[]): Json {
  if (!isJson(value)) throw invalidContent(`${name} must be an object`);
  const stranger = Object.keys(value).find((key) => allowed && !allowed.includes(key));
  if (stranger !== undefined) throw invalidContent(`${name} has no property ${stranger}`);
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null));
}

/** Swapping serves both ways, and turns a name from the wrong plane into one that is refused. */
function swapNames(body: Json): Json {
  return rewrite(body, (object, holder) => {
    const [one, other] = RENAMED.get(holder) ?? [];
    if (!one || !other) return object;
    const swap = (name: string): string => (name === one ? other : name === other ? one : name);
    return Object.fromEntries(Object.entries(object).map(([name, value]) => [swap(name), value]));
  });
}

function inArmCase(body: Json): Json {
  const recase = (name: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => recase(name, item));
    if (typeof value !== 'string') return value;
    return ENUMS.get(name)?.find((word) => word.toLowerCase() === value.toLowerCase()) ?? value;
  };
  return rewrite(body, (object) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, recase(name, value)])),
  );
}

/** The name at the end of each id in a list of `{id, ...}`, with the rest of its entry. */
function referencesIn(list: unknown, name: string, collection: string): { name: string; rest: Json }[] {
  if (!Array.isArray(list)) throw invalidContent(`${name} must be an array`);
  return list.map((entry) => {
    const { id, ...rest } = objectOf(entry, name);
    const last = new RegExp(`/batchAccounts/[^/]+/${collection}/([^/]+)$`, 'i').exec(String(id))?.[1];
    if (!last) throw invalidContent(`each id in ${name} must be the resource id of one of the ${collection}`);
    return { name: last, rest };
  });
}

function propertyFromArm(name: string, value: unknown): Json {
  if (SHARED.includes(name)) return { [name]: value };
  if (READ_ONLY.includes(name)) return {};
  switch (name) {
    case 'deploymentConfiguration':
      return objectOf(value, name, ['virtualMachineConfiguration']);
    case 'interNodeCommunication':
      if (!/^(en|dis)abled$/i.test(String(value)))
        throw invalidContent(`${name} must be Enabled or Disabled`);
      return { enableInterNodeCommunication: /^enabled$/i.test(String(value)) };
    case 'applicationPackages':
      return {
        applicationPackageReferences: referencesIn(value, name, 'applications').map((reference) => ({
          ...reference.rest,
          applicationId: reference.name,
        })),
      };
    case 'certificates':
      return {
        certificateReferences: referencesIn(value, name, 'certificates').map((reference) => ({
          ...reference.rest,
          thumbprintAlgorithm: 'sha1',
          thumbprint: reference.name.replace(/^sha1-/i, ''),
        })),
      };
    default:
      throw invalidContent(`properties has no property ${name}`);
  }
}

/** All of `properties` but the scale settings, in the data plane's names and not yet validated. */
export function propertiesFromArm(properties: Json): Json {
  const translated = Object.entries(properties).flatMap(([name, value]) =>
    Object.entries(propertyFromArm(name, value)),
  );
  return swapNames(Object.fromEntries(translated));
}

function guidOf(text: string): string {
  const hex = createHash('sha256').update(text.toLowerCase()).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

export function identityFromArm(value: unknown): PoolBody['identity'] {
  const { type, userAssignedIdentities = {} } = objectOf(value, 'identity', [
    'type',
    'userAssignedIdentities',
  ]);
  if (type === 'None') return undefined;
  const ids = Object.keys(objectOf(userAssignedIdentities, 'userAssignedIdentities'));
  if (type !== 'UserAssigned' || ids.length === 0) {
    throw invalidContent('identity must be None, or UserAssigned with at least one identity');
  }
  const identities = ids.map((resourceId) => ({ resourceId, clientId: guidOf(resourceId) }));
  return { type, userAssignedIdentities: identities };
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

function scaleView({ info, resizeTimeoutMs, autoScaleRun: run }: PoolRecord): Json {
  const fixedScale = {
    targetDedicatedNodes: info.target.dedicated,
    targetLowPriorityNodes: info.target.spot,
    resizeTimeout: formatIsoDuration(resizeTimeoutMs),
  };
  const autoScale = info.autoScale && {
    formula: info.autoScale.formula,
    evaluationInterval: info.autoScale.interval,
  };
  return {
    scaleSettings: autoScale ? { autoScale } : { fixedScale },
    autoScaleRun: autoScale &&
      run && { evaluationTime: isoTime(run.at), results: run.results, error: run.error },
    resizeOperationStatus: {
      ...fixedScale,
      errors: info.resizeErrors.length > 0 ? info.resizeErrors : undefined,
    },
    allocationState: capitalised(info.allocation),
    allocationStateTransitionTime: isoTime(info.allocationSince),
    currentDedicatedNodes: info.current.dedicated,
    currentLowPriorityNodes: info.current.spot,
  };
}

export function armEtag({ info }: PoolRecord): string {
  return `W/"${info.etag}"`;
}

export function poolInArm(record: PoolRecord, accountId: string, apiVersion: string): Json {
  const { info } = record;
  const shown = inVersion(withoutSecrets(withPoolDefaults(record.body)), apiVersion);
  const body = inArmCase(swapNames(shown));
  const identities = info.identities.map(({ resourceId, clientId }) => [
    resourceId,
    { clientId, principalId: guidOf(`principal of ${resourceId}`) },
  ]);
  const settings = {
    ...Object.fromEntries(SHARED.map((name) => [name, body[name]])),
    vmSize: info.vmSize.toUpperCase(),
    deploymentConfiguration: { virtualMachineConfiguration: body.virtualMachineConfiguration },
    interNodeCommunication: body.enableInterNodeCommunication ? 'Enabled' : 'Disabled',
    applicationPackages: info.applicationPackages.map(({ applicationId, version }) => ({
      id: `${accountId}/applications/${applicationId}`,
      version,
    })),
    certificates: (shown as PoolBody).certificateReferences?.map(({ thumbprint }) => ({
      id: `${accountId}/certificates/sha1-${thumbprint}`,
    })),
  };
  return {
    id: `${accountId}/pools/${info.id}`,
    name: info.id,
    type: 'Microsoft.Batch/batchAccounts/pools',
    etag: armEtag(record),
    tags: body.tags,
    identity:
      identities.length > 0
        ? { type: 'UserAssigned', userAssignedIdentities: Object.fromEntries(identities) }
        : undefined,
    properties: {
      ...Object.fromEntries(Object.entries(settings).filter(([, value]) => !isEmptyList(value))),
      ...scaleView(record),
      creationTime: isoTime(info.createdAt),
      lastModified: isoTime(record.lastModified),
      provisioningState: info.state === 'deleting' ? 'Deleting' : 'Succeeded',
      provisioningStateTransitionTime: isoTime(record.stateSince),
    },
  };
}

export function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}
