// Holds request bodies against Batch's API specification, as the SDK's generated mappers record it.
import { BatchServiceMappers } from '@azure/batch';
import { parseIsoDuration } from '../../../core/duration.js';
import { FIXED_ONCE_NODES_EXIST } from '../../../model/batch/pool-calls.js';
import { invalidProperty, missingProperty } from '../../../model/batch/refusal.js';
import { invalidBody } from './kit.js';

export type Json = Record<string, unknown>;
export type ShapeName = keyof typeof BatchServiceMappers;

interface ValueType {
  name: string;
  className?: string;
  allowedValues?: readonly string[];
  element?: Property;
  modelProperties?: Record<string, Property>;
}

interface Property {
  serializedName?: string;
  required?: boolean;
  readOnly?: boolean;
  type: ValueType;
  /** The first API version that has it. */
  since?: string;
}

/** The version that dropped certificates, licences and the like. */
export const SLIMMED_SINCE = '2025-06-01';

export const DROPPED_FROM_POOLS = [
  'applicationLicenses',
  'certificateReferences',
  'cloudServiceConfiguration',
  'currentNodeCommunicationMode',
  'resourceTags',
  'targetNodeCommunicationMode',
];

function isDropped(shape: string, name: string): boolean {
  return shape === 'DataDisk' ? name === 'storageAccountType' : DROPPED_FROM_POOLS.includes(name);
}

const MAPPERS = BatchServiceMappers as Record<string, Property>;
const MAX_INT32 = 2 ** 31 - 1;
const ID = /^[\w-]{1,64}$/;
const SHAPES_WITH_IDS = new Set([
  'PoolAddParameter',
  'JobAddParameter',
  'TaskAddParameter',
  'JobManagerTask',
]);

function added(since: string, name: string, allowedValues?: string[]): Property {
  return { since, type: { name, allowedValues } };
}

const LATER_POOL_PROPERTIES = {
  resourceTags: added('2023-11-01', 'Object'),
  upgradePolicy: added('2024-02-01', 'Object'),
};

/** What later API versions add to the SDK's. */
const ADDITIONS: Record<string, Record<string, Property>> = {
  PoolAddParameter: LATER_POOL_PROPERTIES,
  CloudPool: LATER_POOL_PROPERTIES,
  PoolSpecification: LATER_POOL_PROPERTIES,
  PoolPatchParameter: Object.fromEntries(
    [...sdkProperties('PoolAddParameter'), ...Object.entries(LATER_POOL_PROPERTIES)]
      .filter(([name]) => FIXED_ONCE_NODES_EXIST.includes(name) || name in LATER_POOL_PROPERTIES)
      .map(([name, { type }]) => [name, { type, since: '2024-07-01' }]),
  ),
  NetworkConfiguration: { enableAcceleratedNetworking: added('2023-05-01', 'Boolean') },
  VMExtension: { enableAutomaticUpgrade: added('2023-05-01', 'Boolean') },
  VirtualMachineConfiguration: {
    securityProfile: added('2023-11-01', 'Object'),
    serviceArtifactReference: added('2023-11-01', 'Object'),
  },
  OSDisk: {
    caching: added('2023-11-01', 'Enum', ['none', 'readonly', 'readwrite']),
    managedDisk: added('2023-11-01', 'Object'),
    diskSizeGB: added('2023-11-01', 'Number'),
    writeAcceleratorEnabled: added('2023-11-01', 'Boolean'),
  },
  DataDisk: {
    storageAccountType: added('2023-11-01', 'Enum', ['standard_lrs', 'premium_lrs', 'standardssd_lrs']),
    managedDisk: added('2025-06-01', 'Object'),
  },
  DiskEncryptionConfiguration: { customerManagedKey: added('2025-06-01', 'Object') },
  PublicIPAddressConfiguration: {
    ipFamilies: added('2025-06-01', 'Sequence'),
    ipTags: added('2025-06-01', 'Sequence'),
  },
  TaskSchedulingPolicy: { jobDefaultOrder: added('2025-06-01', 'Enum', ['none', 'creationtime']) },
  ImageReference: {
    sharedGalleryImageId: added('2024-07-01', 'String'),
    communityGalleryImageId: added('2024-07-01', 'String'),
  },
  TaskContainerSettings: { containerHostBatchBindMounts: added('2024-07-01', 'Any') },
  JobNetworkConfiguration: { skipWithdrawFromVNet: added('2024-07-01', 'Boolean') },
};

function sdkProperties(shape: string): [string, Property][] {
  return Object.entries(MAPPERS[shape]?.type.modelProperties ?? {}).map(([name, property]) => [
    property.serializedName ?? name,
    property,
  ]);
}

const known = new Map<string, Map<string, Property>>();

function propertiesOf(shape: string, apiVersion: string): Map<string, Property> {
  const key = `${shape} ${apiVersion}`;
  const cached = known.get(key);
  if (cached) return cached;
  const later = Object.entries(ADDITIONS[shape] ?? {}).filter(([, { since = '' }]) => since <= apiVersion);
  const properties = new Map(
    [...sdkProperties(shape), ...later].filter(
      ([name]) => apiVersion < SLIMMED_SINCE || !isDropped(shape, name),
    ),
  );
  known.set(key, properties);
  return properties;
}

/** The names that `$select` may use. */
export function propertyNames(shape: ShapeName, apiVersion: string): string[] {
  return [...propertiesOf(shape, apiVersion).keys()];
}

export function isJson(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Gives the body as Batch would keep it: without nulls, and with enum values in Batch's letter case.
 * `T` is the caller's word for what `shape` guarantees.
 */
export function validated<T = Json>(shape: ShapeName, request: { body: unknown; apiVersion: string }): T {
  return checkObject(shape, request.body, '', request.apiVersion) as T;
}

function checkObject(shape: string, value: unknown, path: string, apiVersion: string): Json {
  if (!isJson(value)) throw invalidBody(`${path || 'The body'} must be an object`);
  const properties = propertiesOf(shape, apiVersion);
  const prefix = path && `${path}.`;
  const result: Json = {};
  for (const [name, item] of Object.entries(value)) {
    const property = properties.get(name);
    if (!property && !name.startsWith('odata.')) throw invalidBody(`There is no property ${prefix}${name}`);
    if (!property || property.readOnly || item === null || item === undefined) continue;
    result[name] = checkValue(property.type, item, prefix + name, apiVersion);
  }
  for (const [name, { required }] of properties) {
    if (required && result[name] === undefined) throw missingProperty(prefix + name);
  }
  if (SHAPES_WITH_IDS.has(shape) && !ID.test(String(result.id))) {
    throw invalidProperty(`${prefix}id`, 'it takes 1 to 64 letters, digits, hyphens and underscores');
  }
  return result;
}

function checkValue(type: ValueType, value: unknown, path: string, apiVersion: string): unknown {
  const wrong = (expected: string): never => {
    throw invalidBody(`${path} must be ${expected}`);
  };
  switch (type.name) {
    case 'Composite':
      return checkObject(type.className ?? '', value, path, apiVersion);
    case 'Sequence': {
      const element = type.element?.type ?? { name: 'Any' };
      if (!Array.isArray(value)) return wrong('an array');
      return value.map((item, index) => checkValue(element, item, `${path}[${index}]`, apiVersion));
    }
    case 'Enum': {
      const allowed = type.allowedValues ?? [];
      const given = typeof value === 'string' ? value.toLowerCase() : undefined;
      return allowed.find((word) => word.toLowerCase() === given) ?? wrong(`one of ${allowed.join(', ')}`);
    }
    case 'TimeSpan':
      return typeof value === 'string' && parseIsoDuration(value) !== undefined
        ? value
        : wrong('an ISO 8601 duration');
    case 'Number':
      return Number.isInteger(value) && Math.abs(Number(value)) <= MAX_INT32
        ? value
        : wrong('a 32-bit integer');
    case 'Boolean':
      return typeof value === 'boolean' ? value : wrong('true or false');
    case 'String':
      return typeof value === 'string' ? value : wrong('a string');
    case 'Object':
      return isJson(value) ? value : wrong('an object');
    default:
      return value;
  }
}
