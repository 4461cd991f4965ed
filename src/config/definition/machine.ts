import { z } from 'zod';
import { identityReference, oneOf, record, text, whole } from './fields.js';
import { atMostOne, unique, withRules, type Problem } from './rules.js';
import { secretReference } from './secret.js';
import { containerRegistry } from './start-task.js';
import type { Fields } from '../../core/plain-data.js';

const IMAGE_IDS = ['id', 'sharedGalleryImageId', 'communityGalleryImageId'];

function oneImage(image: Fields): Problem[] {
  const id = IMAGE_IDS.find((key) => image[key] !== undefined);
  if (id) {
    const others = [...IMAGE_IDS, 'publisher', 'offer', 'sku', 'version'].filter((key) => key !== id);
    return others.flatMap((key) => atMostOne(id, key)(image));
  }
  const missing = ['publisher', 'offer', 'sku'].filter((key) => image[key] === undefined);
  const message = `give an image's id, or its publisher, offer and sku; missing: ${missing.join(', ')}`;
  return missing.length ? [{ path: [], message }] : [];
}

const imageReference = withRules(
  z.strictObject({
    id: text.optional().describe('The resource id of a gallery image; not with the other fields.'),
    sharedGalleryImageId: text
      .optional()
      .describe('An image in a shared gallery; not with the other fields.'),
    communityGalleryImageId: text
      .optional()
      .describe('An image in a community gallery; not with the other fields.'),
    publisher: text.optional().describe("A Marketplace image's publisher."),
    offer: text.optional().describe('Its offer.'),
    sku: text.optional().describe('Its SKU.'),
    version: text.optional().describe('Its version. Default: latest.'),
  }),
  oneImage,
);

const caching = oneOf('None', 'ReadOnly', 'ReadWrite').optional().describe("The host's cache for the disk.");
const storageAccountType = oneOf('Standard_LRS', 'Premium_LRS', 'StandardSSD_LRS')
  .optional()
  .describe('The kind of disk.');

const diskEncryptionSet = z
  .strictObject({ id: text.describe('Its resource id.') })
  .optional()
  .describe('Encrypts the disk with your own key, in user-subscription mode.');

const managedDisk = z.strictObject({
  storageAccountType,
  diskEncryptionSet,
  securityProfile: z
    .strictObject({
      securityEncryptionType: oneOf('NonPersistedTPM', 'VMGuestStateOnly', 'DiskWithVMGuestState')
        .optional()
        .describe('What is encrypted.'),
      diskEncryptionSet,
    })
    .optional()
    .describe('For confidential VMs.'),
});

const diskEncryptionConfiguration = z.strictObject({
  targets: z.array(oneOf('OsDisk', 'TemporaryDisk')).optional().describe('The disks to encrypt.'),
  customerManagedKey: z
    .strictObject({
      keyUrl: text.optional().describe("The key's URL in Key Vault, with its version."),
      rotationToLatestKeyVersionEnabled: z.boolean().optional().describe('Follow new versions of the key.'),
      identityReference: identityReference.optional(),
    })
    .optional()
    .describe('Your own key.'),
});

const hostEndpoint = z.strictObject({
  mode: oneOf('Audit', 'Enforce').optional().describe('Whether access is only logged.'),
  inVMAccessControlProfileReferenceId: text.optional().describe('The resource id of an access profile.'),
});

const dataDisk = z.strictObject({
  lun: whole(0, 63).describe('Unique among the disks.'),
  diskSizeGB: whole(1).describe("The disk's size."),
  caching,
  managedDisk: managedDisk.optional().describe('Its kind and encryption.'),
  storageAccountType: storageAccountType.describe('Read as `managedDisk.storageAccountType`.'),
});

const osDisk = z.strictObject({
  ephemeralOSDiskSettings: z
    .strictObject({ placement: oneOf('CacheDisk').optional().describe('Where the disk lives.') })
    .optional()
    .describe("Keep the disk on the VM's host."),
  caching,
  managedDisk: managedDisk.optional().describe('Keep it in Azure Storage.'),
  diskSizeGB: whole(1).optional().describe("The disk's size."),
  writeAcceleratorEnabled: z.boolean().optional().describe('Use Write Accelerator.'),
});

const extension = z.strictObject({
  name: text.describe('Unique in the pool.'),
  publisher: text.describe("The extension's publisher."),
  type: text.describe("The extension's type."),
  typeHandlerVersion: text.optional().describe('Its version, in quotes.'),
  autoUpgradeMinorVersion: z.boolean().optional().describe('Take the newest minor version on a new node.'),
  enableAutomaticUpgrade: z.boolean().optional().describe('Let Azure upgrade it on running nodes.'),
  settings: record(z.string(), z.unknown()).optional().describe('Its public settings.'),
  protectedSettings: secretReference.optional().describe('A secret that holds its private settings as JSON.'),
  provisionAfterExtensions: z.array(text).optional().describe('Names of extensions that go first.'),
});

const containerConfiguration = z.strictObject({
  type: oneOf('DockerCompatible', 'CriCompatible').default('DockerCompatible').describe('The runtime.'),
  containerImageNames: z.array(text).optional().describe('Images that each node pulls when it starts.'),
  containerRegistries: z.array(containerRegistry).optional().describe('Private registries.'),
});

const securityProfile = z.strictObject({
  securityType: oneOf('trustedLaunch', 'confidentialVM').optional().describe('Needed for uefiSettings.'),
  encryptionAtHost: z.boolean().optional().describe("Encrypt every disk on the VM's host."),
  uefiSettings: z
    .strictObject({
      secureBootEnabled: z.boolean().optional().describe('Boot only signed code.'),
      vTpmEnabled: z.boolean().optional().describe('Give the VM a virtual TPM.'),
    })
    .optional()
    .describe('Firmware settings.'),
  proxyAgentSettings: z
    .strictObject({
      enabled: z.boolean().optional().describe('Default: false.'),
      imds: hostEndpoint.optional().describe('For the metadata service.'),
      wireServer: hostEndpoint.optional().describe('For WireServer.'),
    })
    .optional()
    .describe('The Metadata Security Protocol.'),
});

export const virtualMachineConfiguration = withRules(
  z.strictObject({
    imageReference: imageReference.describe("The nodes' image."),
    nodeAgentSkuId: text.describe('The Batch agent for the image, such as `batch.node.ubuntu 22.04`.'),
    licenseType: text.optional().describe('`Windows_Server` or `Windows_Client`, for a licence of your own.'),
    windowsConfiguration: z
      .strictObject({ enableAutomaticUpdates: z.boolean().optional().describe('Default: true.') })
      .optional()
      .describe('Settings for Windows images.'),
    osDisk: osDisk.optional().describe("The operating system's disk."),
    dataDisks: z.array(dataDisk).optional().describe('Empty disks on each node.'),
    diskEncryptionConfiguration: diskEncryptionConfiguration.optional().describe('Disk encryption.'),
    containerConfiguration: containerConfiguration.optional().describe('Lets tasks run in containers.'),
    nodePlacementConfiguration: z
      .strictObject({ policy: oneOf('Regional', 'Zonal').optional().describe('Zonal spreads over zones.') })
      .optional()
      .describe('Where nodes are placed.'),
    extensions: z.array(extension).optional().describe('VM extensions.'),
    securityProfile: securityProfile.optional().describe('Trusted launch and host encryption.'),
    serviceArtifactReference: z
      .strictObject({ id: text.describe('Its resource id.') })
      .optional()
      .describe('Holds all nodes to one version of a `latest` image.'),
  }),
  unique('dataDisks', 'lun'),
  unique('extensions', 'name'),
);
