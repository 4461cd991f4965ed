import { entriesAt, type Fields } from '../../../core/plain-data.js';
import { Blank, blankIn, blankText, hasBlank, isScalar, stringOf } from '../convert/blank.js';
import type { Place } from '../convert/model.js';
import { BATCH_ACCOUNT, groupId, parseId, resourceId } from '../convert/resource-id.js';
import { foldKey } from './translate.js';

/** Resource Manager's type, then the arguments that name the resource's parents. */
const TYPES = new Map<string, string[]>([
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

/** Every argument that an id is made from. */
export const ID_ARGUMENTS = [
  ...['name', 'resource_group_name', 'thumbprint', 'type', 'parent_id'],
  ...new Set([...TYPES.values()].flatMap((names) => names.slice(1))),
];

export function argument(values: Fields, name: string): unknown {
  return entriesAt(values).find(([key]) => foldKey(key) === foldKey(name))?.[1];
}

function textOf(value: unknown): string | undefined {
  return (isScalar(value) && value !== '') || value instanceof Blank ? String(value) : undefined;
}

/** The azapi provider names any resource by its type and its parent's id. */
function azapiId(values: Fields, place: Place): string | undefined {
  const [type = ''] = stringOf(values.type).split('@');
  if (!type.includes('/')) return undefined;
  const parentId = textOf(values.parent_id) ?? '';
  const group = /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)/i.exec(parentId);
  const parents = type
    .split('/')
    .slice(2)
    .map((_, index) => parseId(parentId)?.names[index] ?? blankText('parent'));
  const home = group ? { subscription: group[1], resourceGroup: group[2] } : place;
  return resourceId(home, type, [...parents, textOf(values.name) ?? blankText('name')]);
}

function build(type: string, values: Fields, given: Place): string | undefined {
  const stored = typeof values.id === 'string' ? values.id : '';
  if (parseId(stored)) return stored;
  const part = (name: string): string | undefined => textOf(argument(values, name));
  if (type === 'azapi_resource') return azapiId(values, given);
  if (type === 'azurerm_resource_group') return groupId({ ...given, resourceGroup: part('name') });
  const [armType, ...parents] = TYPES.get(type) ?? [];
  if (!armType) return undefined;
  const place = { ...given, resourceGroup: part('resource_group_name') ?? given.resourceGroup };
  const thumbprint = part('thumbprint');
  const name = part('name') ?? (thumbprint && `sha1-${thumbprint}`) ?? blankText('name');
  return resourceId(place, armType, [...parents.map((parent) => part(parent) ?? blankText(parent)), name]);
}

/** A resource's id, from its state or else from its arguments. */
export function idOf(type: string, values: Fields, place: Place): string | Blank | undefined {
  const id = build(type, values, place);
  if (id === undefined || !hasBlank(id)) return id;
  const cause = place.subscription && blankIn([values.name, values.resource_group_name]);
  return (cause || Blank.unknown('the id', 'is not wholly known; --subscription may help')).within(id);
}
