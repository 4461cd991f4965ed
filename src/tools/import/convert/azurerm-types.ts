import { BATCH_ACCOUNT } from './resource-id.js';

/** Resource Manager's type, then the arguments that name the resource's parents. */
export const AZURERM_TYPES = new Map<string, string[]>([
  ['azurerm_batch_account', [BATCH_ACCOUNT]],
  ['azurerm_batch_pool', [`${BATCH_ACCOUNT}/pools`, 'account_name']],
  ['azurerm_batch_application', [`${BATCH_ACCOUNT}/applications`, 'account_name']],
  ['azurerm_batch_certificate', [`${BATCH_ACCOUNT}/certificates`, 'account_name']],
  ['azurerm_service_fabric_managed_cluster', ['Microsoft.ServiceFabric/managedClusters']],
  ['azurerm_user_assigned_identity', ['Microsoft.ManagedIdentity/userAssignedIdentities']],
  ['azurerm_storage_account', ['Microsoft.Storage/storageAccounts']],
  ['azurerm_key_vault', ['Microsoft.KeyVault/vaults']],
  ['azurerm_public_ip', ['Microsoft.Network/publicIPAddresses']],
  ['azurerm_virtual_network', ['Microsoft.Network/virtualNetworks']],
  ['azurerm_container_registry', ['Microsoft.ContainerRegistry/registries']],
  ['azurerm_image', ['Microsoft.Compute/images']],
  ['azurerm_shared_image_gallery', ['Microsoft.Compute/galleries']],
  ['azurerm_subnet', ['Microsoft.Network/virtualNetworks/subnets', 'virtual_network_name']],
  ['azurerm_shared_image', ['Microsoft.Compute/galleries/images', 'gallery_name']],
  [
    'azurerm_shared_image_version',
    ['Microsoft.Compute/galleries/images/versions', 'gallery_name', 'image_name'],
  ],
]);
