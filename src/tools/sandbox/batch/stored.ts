// The difference between what Batch was given and what it gives back, on either plane.
import { at } from '../../../core/plain-data.js';
import { DROPPED_FROM_POOLS, isJson, type Json, SLIMMED_SINCE } from './validate.js';

const SECRETS = new Set(['password', 'sshPrivateKey', 'accountKey', 'sasKey', 'protectedSettings']);

/** Their keys are the user's own, so no rule about Batch's names applies inside them. */
const OPAQUE = new Set(['settings', 'protectedSettings', 'resourceTags', 'tags']);

/** What Batch fills in, by the name of the property that holds the object. */
const DEFAULTS = new Map<string, Json>([
  ['startTask', { userIdentity: { autoUser: {} }, maxTaskRetryCount: 0, waitForSuccess: true }],
  ['autoUser', { scope: 'pool', elevationLevel: 'nonadmin' }],
  ['userAccounts', { elevationLevel: 'nonadmin' }],
  ['dataDisks', { caching: 'readwrite' }],
  ['taskSchedulingPolicy', { jobDefaultOrder: 'none' }],
  ['networkConfiguration', { dynamicVNetAssignmentScope: 'none', enableAcceleratedNetworking: false }],
  ['networkSecurityGroupRules', { sourcePortRanges: ['*'] }],
]);

const POOL_DEFAULTS = {
  enableInterNodeCommunication: false,
  taskSlotsPerNode: 1,
  taskSchedulingPolicy: { nodeFillType: 'spread' },
};

/** Rewrites every object in `source`, outermost first. `holder` names the property that it stands under. */
export function rewrite(source: Json, change: (object: Json, holder: string) => Json, holder = ''): Json {
  const inside = (value: unknown, name: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => inside(item, name));
    return isJson(value) && !OPAQUE.has(name) ? rewrite(value, change, name) : value;
  };
  const entries = Object.entries(change(source, holder)).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([name, value]) => [name, inside(value, name)]));
}

export function withoutSecrets(body: Json): Json {
  return rewrite(body, (object) =>
    Object.fromEntries(Object.entries(object).filter(([name]) => !SECRETS.has(name))),
  );
}

function withManagedDisk({ storageAccountType = 'standard_lrs', managedDisk, ...disk }: Json): Json {
  return { ...disk, managedDisk: { storageAccountType, ...(isJson(managedDisk) && managedDisk) } };
}

const ADDED_WHEN_SLIMMED = [
  'jobDefaultOrder',
  'customerManagedKey',
  'ipFamilies',
  'ipTags',
  'proxyAgentSettings',
];

/** A pool, with its defaults, in the fields that one API version has. */
export function inVersion(pool: Json, apiVersion: string): Json {
  const isOld = apiVersion < SLIMMED_SINCE;
  const absent = isOld ? ADDED_WHEN_SLIMMED : DROPPED_FROM_POOLS;
  return rewrite(pool, (object, holder) => {
    const { managedDisk, ...disk } = object;
    if (isOld && holder === 'dataDisks')
      return { ...disk, storageAccountType: at(managedDisk, 'storageAccountType') };
    return Object.fromEntries(Object.entries(object).filter(([name]) => !absent.includes(name)));
  });
}

export function withDefaults(body: Json): Json {
  return rewrite(body, (object, holder) => {
    if (holder === 'dataDisks') return { ...DEFAULTS.get(holder), ...withManagedDisk(object) };
    const marketplaceImage = holder === 'imageReference' && object.publisher !== undefined;
    return { ...(marketplaceImage ? { version: 'latest' } : DEFAULTS.get(holder)), ...object };
  });
}

export function withPoolDefaults(body: Json): Json {
  return withDefaults({ ...POOL_DEFAULTS, ...body });
}
