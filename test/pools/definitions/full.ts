// Two definitions that between them use every field. Each holds what the other excludes.

const GROUP = '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/batch';
export const IDENTITY = `${GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;
const identityReference = { resourceId: IDENTITY };
const timeouts = { create: '30m', read: '5m', update: '30m', delete: '30m' };

export const secret = (name, vault = 'https://keys.vault.azure.net') => ({
  keyVault: `${vault}/secrets/${name}`,
});

export const fullLinuxPool = (vault?: string) => ({
  displayName: 'Render farm',
  vmSize: 'Standard_D4s_v3',
  deploymentConfiguration: {
    virtualMachineConfiguration: {
      imageReference: {
        publisher: 'canonical',
        offer: '0001-com-ubuntu-server-jammy',
        sku: '22_04-lts',
        version: 'latest',
      },
      nodeAgentSkuId: 'batch.node.ubuntu 22.04',
      osDisk: { ephemeralOSDiskSettings: { placement: 'CacheDisk' }, caching: 'ReadOnly' },
      dataDisks: [
        { lun: 0, diskSizeGB: 128, caching: 'ReadWrite', storageAccountType: 'Premium_LRS' },
        { lun: 1, diskSizeGB: 64 },
      ],
      diskEncryptionConfiguration: { targets: ['TemporaryDisk'] },
      containerConfiguration: {
        type: 'DockerCompatible',
        containerImageNames: ['farm.azurecr.io/render:7', 'busybox'],
        containerRegistries: [
          { registryServer: 'farm.azurecr.io', identityReference },
          { registryServer: 'registry.example.com', userName: 'farm', password: secret('registry', vault) },
        ],
      },
      nodePlacementConfiguration: { policy: 'Zonal' },
      extensions: [
        { name: 'monitor', publisher: 'Microsoft.Azure.Monitor', type: 'AzureMonitorLinuxAgent' },
        {
          name: 'health',
          publisher: 'Microsoft.ManagedServices',
          type: 'ApplicationHealthLinux',
          typeHandlerVersion: '1.0',
          autoUpgradeMinorVersion: true,
          enableAutomaticUpgrade: true,
          settings: { protocol: 'tcp', port: 22 },
          protectedSettings: secret('health-settings', vault),
          provisionAfterExtensions: ['monitor'],
        },
      ],
    },
  },
  taskSlotsPerNode: 4,
  taskSchedulingPolicy: { nodeFillType: 'Pack' },
  interNodeCommunication: 'Disabled',
  targetNodeCommunicationMode: 'Simplified',
  networkConfiguration: {
    subnetId: `${GROUP}/providers/Microsoft.Network/virtualNetworks/farm/subnets/nodes`,
    dynamicVnetAssignmentScope: 'none',
    enableAcceleratedNetworking: true,
    publicIPAddressConfiguration: {
      provision: 'UserManaged',
      ipAddressIds: [`${GROUP}/providers/Microsoft.Network/publicIPAddresses/farm`],
    },
    endpointConfiguration: {
      inboundNatPools: [
        {
          name: 'ssh',
          protocol: 'TCP',
          backendPort: 22,
          frontendPortRangeStart: 1000,
          frontendPortRangeEnd: 1100,
          networkSecurityGroupRules: [
            {
              priority: 150,
              access: 'Allow',
              sourceAddressPrefix: '10.0.0.0/8',
              sourcePortRanges: ['1024-65535'],
            },
            { priority: 160, access: 'Deny', sourceAddressPrefix: '*' },
          ],
        },
      ],
    },
  },
  mountConfiguration: [
    ...[
      {
        relativeMountPath: 'scenes',
        accountKey: secret('storage-key', vault),
        blobfuseOptions: '-o allow_other',
      },
      { relativeMountPath: 'frames', sasKey: secret('storage-sas', vault) },
      { relativeMountPath: 'fonts', identityReference },
    ].map((how) => ({
      azureBlobFileSystemConfiguration: { accountName: 'farm', containerName: how.relativeMountPath, ...how },
    })),
    {
      azureFileShareConfiguration: {
        accountName: 'farm',
        azureFileUrl: 'https://farm.file.core.windows.net/tools',
        accountKey: secret('storage-key', vault),
        relativeMountPath: 'tools',
        mountOptions: '-o vers=3.0',
      },
    },
    {
      cifsMountConfiguration: {
        source: '//files.example.com/plates',
        userName: 'farm',
        password: secret('cifs', vault),
        relativeMountPath: 'plates',
        mountOptions: '-o ro',
      },
    },
    {
      nfsMountConfiguration: {
        source: 'nfs.example.com:/cache',
        relativeMountPath: 'cache',
        mountOptions: '-o vers=4',
      },
    },
  ],
  userAccounts: [
    {
      name: 'artist',
      password: secret('artist', vault),
      elevationLevel: 'Admin',
      linuxUserConfiguration: { uid: 1500, gid: 1500, sshPrivateKey: secret('artist-ssh', vault) },
    },
  ],
  identity: { type: 'UserAssigned', userAssignedIdentities: { [IDENTITY]: {} } },
  applicationPackages: [{ id: 'blender', version: '4.2' }],
  metadata: [
    { name: 'team', value: 'lighting' },
    { name: 'show', value: 'Pilot' },
  ],
  scaleSettings: {
    fixedScale: {
      targetDedicatedNodes: 1,
      targetLowPriorityNodes: 1,
      resizeTimeout: '10m',
      nodeDeallocationOption: 'TaskCompletion',
    },
  },
  startTask: {
    commandLine: '/bin/sh -c ./setup.sh',
    resourceFiles: [
      {
        httpUrl: 'https://farm.blob.core.windows.net/setup/setup.sh',
        filePath: 'setup.sh',
        fileMode: '0755',
        identityReference,
      },
      { storageContainerUrl: 'https://farm.blob.core.windows.net/plugins', blobPrefix: 'linux/' },
      { autoStorageContainerName: 'luts', filePath: 'luts' },
    ],
    environmentSettings: [
      { name: 'SHOW', value: 'Pilot' },
      { name: 'LICENCE_TOKEN', value: secret('licence', vault) },
    ],
    userIdentity: { autoUser: { scope: 'Pool', elevationLevel: 'Admin' } },
    maxTaskRetryCount: 2,
    waitForSuccess: true,
    containerSettings: {
      imageName: 'registry.example.com/setup:1',
      containerRunOptions: '--rm',
      registry: {
        registryServer: 'registry.example.com',
        userName: 'farm',
        password: secret('registry', vault),
      },
      workingDirectory: 'ContainerImageDefault',
    },
  },
  stopPendingResizeOperation: true,
  timeouts,
});

export const fullWindowsPool = (vault?: string) => ({
  vmSize: 'Standard_D2s_v3',
  deploymentConfiguration: {
    virtualMachineConfiguration: {
      imageReference: {
        id: `${GROUP}/providers/Microsoft.Compute/galleries/farm/images/risk/versions/1.0.0`,
      },
      nodeAgentSkuId: 'batch.node.windows amd64',
      licenseType: 'Windows_Server',
      windowsConfiguration: { enableAutomaticUpdates: false },
      osDisk: {
        managedDisk: { storageAccountType: 'Premium_LRS' },
        diskSizeGB: 256,
        writeAcceleratorEnabled: false,
      },
      securityProfile: {
        securityType: 'trustedLaunch',
        encryptionAtHost: true,
        uefiSettings: { secureBootEnabled: true, vTpmEnabled: true },
      },
      containerConfiguration: { type: 'DockerCompatible' },
      serviceArtifactReference: {
        id: `${GROUP}/providers/Microsoft.Compute/galleries/farm/serviceArtifacts/risk/vmArtifactsProfiles/eu`,
      },
    },
  },
  interNodeCommunication: 'Enabled',
  userAccounts: [
    {
      name: 'quant',
      password: secret('quant', vault),
      windowsUserConfiguration: { loginMode: 'Interactive' },
    },
  ],
  identity: { type: 'UserAssigned', userAssignedIdentities: { [IDENTITY]: {} } },
  applicationLicenses: ['maya'],
  resourceTags: { costCentre: 'risk' },
  scaleSettings: { autoScale: { formula: '$TargetDedicatedNodes = 1;', evaluationInterval: '5m' } },
  startTask: {
    commandLine: 'cmd /c setup.cmd',
    userIdentity: { userName: 'quant' },
    containerSettings: {
      imageName: 'farm.azurecr.io/risk',
      registry: { registryServer: 'farm.azurecr.io', identityReference },
    },
  },
});

const diskEncryptionSet = { id: `${GROUP}/providers/Microsoft.Compute/diskEncryptionSets/farm` };
const managedDisk = {
  storageAccountType: 'Premium_LRS',
  diskEncryptionSet,
  securityProfile: { securityEncryptionType: 'VMGuestStateOnly', diskEncryptionSet },
};
const hostEndpoint = { mode: 'Audit', inVMAccessControlProfileReferenceId: `${GROUP}/profiles/farm` };

/** The fields that are newer than the SDK's models. */
export const newestPool = (imageField: string) => ({
  vmSize: 'Standard_D2s_v3',
  deploymentConfiguration: {
    virtualMachineConfiguration: {
      imageReference: { [imageField]: '/Galleries/farm/Images/render' },
      nodeAgentSkuId: 'batch.node.ubuntu 24.04',
      osDisk: { managedDisk },
      dataDisks: [{ lun: 0, diskSizeGB: 8, managedDisk }],
      diskEncryptionConfiguration: {
        customerManagedKey: {
          keyUrl: 'https://farm.vault.azure.net/keys/disks/1',
          rotationToLatestKeyVersionEnabled: true,
          identityReference,
        },
      },
      securityProfile: {
        proxyAgentSettings: { enabled: true, imds: hostEndpoint, wireServer: hostEndpoint },
      },
    },
  },
  taskSchedulingPolicy: { nodeFillType: 'Pack', jobDefaultOrder: 'CreationTime' },
  networkConfiguration: {
    publicIPAddressConfiguration: {
      ipFamilies: ['IPv4', 'IPv6'],
      ipTags: [{ ipTagType: 'FirstPartyUsage', tag: 'SQL' }],
    },
  },
  upgradePolicy: {
    mode: 'rolling',
    automaticOSUpgradePolicy: {
      enableAutomaticOSUpgrade: true,
      disableAutomaticRollback: true,
      useRollingUpgradePolicy: true,
      osRollingUpgradeDeferral: true,
    },
    rollingUpgradePolicy: {
      enableCrossZoneUpgrade: true,
      maxBatchInstancePercent: 20,
      maxUnhealthyInstancePercent: 20,
      maxUnhealthyUpgradedInstancePercent: 20,
      pauseTimeBetweenBatches: 'PT1M',
      prioritizeUnhealthyInstances: true,
      rollbackFailedInstancesOnPolicyBreach: true,
    },
  },
  startTask: {
    commandLine: 'true',
    containerSettings: {
      imageName: 'setup',
      containerHostBatchBindMounts: [{ source: 'Shared', isReadOnly: true }],
    },
  },
  tags: { team: 'Risk' },
});
