// What Azure adds to a pool by itself.
import { isFields, type Fields, type Path } from '../../core/plain-data.js';

const VM = 'deploymentConfiguration.virtualMachineConfiguration';

const DEFAULTS = new Map<string, unknown>([
  ['taskSlotsPerNode', 1],
  ['taskSchedulingPolicy.nodeFillType', 'Spread'],
  ['taskSchedulingPolicy.jobDefaultOrder', 'None'],
  ['interNodeCommunication', 'Disabled'],
  ['targetNodeCommunicationMode', 'Default'],
  ['identity.type', 'None'],
  ['scaleSettings.fixedScale.resizeTimeout', 'PT15M'],
  ['scaleSettings.autoScale.evaluationInterval', 'PT15M'],
  ['startTask.maxTaskRetryCount', 0],
  ['startTask.waitForSuccess', true],
  ['startTask.userIdentity.autoUser.scope', 'Pool'],
  ['startTask.userIdentity.autoUser.elevationLevel', 'NonAdmin'],
  ['startTask.resourceFiles.fileMode', '0770'],
  ['startTask.containerSettings.workingDirectory', 'TaskWorkingDirectory'],
  ['startTask.containerSettings.registry.registryServer', 'docker.io'],
  ['startTask.containerSettings.containerHostBatchBindMounts.isReadOnly', false],
  ['userAccounts.elevationLevel', 'NonAdmin'],
  ['networkConfiguration.dynamicVnetAssignmentScope', 'none'],
  ['networkConfiguration.enableAcceleratedNetworking', false],
  ['networkConfiguration.publicIPAddressConfiguration.provision', 'BatchManaged'],
  ['networkConfiguration.publicIPAddressConfiguration.ipFamilies', ['IPv4']],
  [
    'networkConfiguration.endpointConfiguration.inboundNatPools.networkSecurityGroupRules.sourcePortRanges',
    ['*'],
  ],
  [`${VM}.imageReference.version`, 'latest'],
  [`${VM}.windowsConfiguration.enableAutomaticUpdates`, true],
  [`${VM}.nodePlacementConfiguration.policy`, 'Regional'],
  [`${VM}.dataDisks.storageAccountType`, 'Standard_LRS'],
  [`${VM}.dataDisks.managedDisk.storageAccountType`, 'Standard_LRS'],
  [`${VM}.diskEncryptionConfiguration.customerManagedKey.rotationToLatestKeyVersionEnabled`, false],
  [`${VM}.securityProfile.proxyAgentSettings.enabled`, false],
  [`${VM}.containerConfiguration.containerRegistries.registryServer`, 'docker.io'],
  [`${VM}.extensions.autoUpgradeMinorVersion`, false],
  [`${VM}.extensions.enableAutomaticUpgrade`, false],
  [`${VM}.osDisk.writeAcceleratorEnabled`, false],
  [`${VM}.securityProfile.encryptionAtHost`, false],
]);

/** A path without its list positions, such as `userAccounts.name`. */
export function fieldOf(path: Path): string {
  return path.filter((key) => typeof key === 'string').join('.');
}

/** The value that Azure gives a field of a pool that is left out. */
export function azureDefault(path: Path): unknown {
  return DEFAULTS.get(fieldOf(path));
}

/** A pool's read-only fields: those that Azure reports and that cannot be set. */
export const REPORTED_FIELDS = [
  'creationTime',
  'lastModified',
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

/** A resource as the SDKs show it: `properties` lifted beside the other fields. */
export function flattened(resource: Fields): Fields {
  const { properties, ...outer } = resource;
  return isFields(properties) ? { ...properties, ...outer } : resource;
}
