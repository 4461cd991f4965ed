// What each kind of target can do. The config, the loop, the adapters and `doctor` all go by this table.
import { API_VERSIONS } from '../api-versions.js';
import { type Change, TARGET_KINDS, type TargetKind } from './targets.js';

/** The keys of a target in the config that only some kinds take. */
export const ABILITIES = [
  'scale',
  'certificates',
  'vmExtensions',
  'otherExtensions',
  'capacities',
  'placementProperties',
  'workloadIdentities',
  'identity',
] as const;
export type Ability = (typeof ABILITIES)[number] | 'nodeActions';

export interface KindFacts {
  type: string;
  apiVersion: string;
  noun: string;
  can: readonly Ability[];
  /** Explains, in error messages, why this kind supports nothing else. */
  limits: string;
  /** The settings that are set at creation. */
  fixed: readonly string[];
  /** The most nodes given up at once, unless the config says otherwise. Default: any number. */
  scaleInStep?: number;
  /** The changes for which Azure takes only the whole resource, extensions and all. */
  rewrites?: readonly Change['kind'][];
}

export const KINDS: Record<TargetKind, KindFacts> = {
  nodeType: {
    type: 'Microsoft.ServiceFabric/managedClusters/nodeTypes',
    apiVersion: API_VERSIONS.serviceFabric.version,
    noun: 'Service Fabric node type',
    can: [
      'scale',
      'certificates',
      'vmExtensions',
      'otherExtensions',
      'capacities',
      'placementProperties',
      'nodeActions',
    ],
    limits:
      'poolkeeper keeps only its size, certificates, extensions, capacities, placement properties and tags',
    fixed: ['isPrimary'],
    scaleInStep: 1,
    rewrites: ['settings', 'certificates', 'extensions'],
  },
  supercomputer: {
    type: 'Microsoft.Discovery/supercomputers',
    apiVersion: API_VERSIONS.discovery.version,
    noun: 'Discovery supercomputer',
    can: ['workloadIdentities'],
    limits:
      'poolkeeper keeps only its workload identities and tags. To scale, list its node pools as targets',
    fixed: [
      'subnetId',
      'managementSubnetId',
      'outboundType',
      'systemSku',
      'clusterIdentity',
      'kubeletIdentity',
      'customerManagedKeys',
      'diskEncryptionSetId',
      'logAnalyticsClusterId',
    ],
  },
  nodePool: {
    type: 'Microsoft.Discovery/supercomputers/nodePools',
    apiVersion: API_VERSIONS.discovery.version,
    noun: 'Discovery node pool',
    can: ['scale'],
    limits: 'Azure lets only its minNodeCount, maxNodeCount and tags change, and does not show its nodes',
    fixed: [
      'vmSize',
      'subnetId',
      'scaleSetPriority',
      'osDiskSizeGb',
      'imageCacheLowerThreshold',
      'imageCacheUpperThreshold',
    ],
  },
  clusterManager: {
    type: 'Microsoft.NetworkCloud/clusterManagers',
    apiVersion: API_VERSIONS.networkCloud.version,
    noun: 'NetworkCloud cluster manager',
    can: ['identity'],
    limits: 'it has no size and no nodes, and Azure lets only its identity and tags change',
    fixed: ['fabricControllerId', 'vmSize'],
  },
  agentPool: {
    type: 'Microsoft.NetworkCloud/kubernetesClusters/agentPools',
    apiVersion: API_VERSIONS.networkCloud.version,
    noun: 'Nexus Kubernetes agent pool',
    can: ['scale'],
    limits: 'Azure offers a count and tags, and no way to put anything on its nodes or to name one',
    fixed: ['mode', 'vmSkuName'],
  },
};

export const AUTOSCALE_SETTINGS = {
  type: 'Microsoft.Insights/autoscalesettings',
  apiVersion: API_VERSIONS.autoscaleSettings.version,
};

// The id becomes a URL's path, so a name is never a dot segment and holds nothing that needs escaping.
const NAME = String.raw`(?!\.+(?:/|$))[\p{L}\p{N}_.()-]{1,128}`;

const ID_PATTERNS = TARGET_KINDS.map((kind) => {
  const [provider = '', ...types] = KINDS[kind].type.split('/');
  const below = types.map((type) => `/${type}/${NAME}`).join('');
  const path = `/subscriptions/${NAME}/resourceGroups/${NAME}/providers/${provider.replace('.', '\\.')}${below}`;
  return { kind, pattern: new RegExp(`^${path}$`, 'iu') };
});

export function kindOfId(id: string): TargetKind | undefined {
  return ID_PATTERNS.find(({ pattern }) => pattern.test(id))?.kind;
}

export function parentOf(id: string): string {
  return id.split('/').slice(0, -2).join('/');
}

/** `/subscriptions/<id>`, of any id under it. */
export function subscriptionScopeOf(id: string): string {
  return id.split('/', 3).join('/');
}

export function nameOf(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

/** Why this kind of target lacks the ability. Undefined where it has it. */
export function whyCannot(kind: TargetKind, ability: Ability): string | undefined {
  const { can, noun, limits } = KINDS[kind];
  const what = ability === 'nodeActions' ? 'actions on nodes' : `\`${ability}\``;
  return can.includes(ability) ? undefined : `a ${noun} takes no ${what}: ${limits}`;
}

export function abilitiesFor(change: Change): Ability[] {
  if (change.kind === 'settings') return Object.keys(change.settings) as Ability[];
  const needs = {
    resize: 'scale',
    certificates: 'certificates',
    extensions: 'vmExtensions',
    nodes: 'nodeActions',
  } as const;
  return change.kind === 'tags' ? [] : [needs[change.kind]];
}
