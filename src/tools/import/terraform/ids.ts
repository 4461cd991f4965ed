import { entriesAt, type Fields } from '../../../core/plain-data.js';
import { AZURERM_TYPES } from '../convert/azurerm-types.js';
import { Blank, blankIn, blankText, hasBlank, isScalar, stringOf } from '../convert/blank.js';
import type { Place } from '../convert/model.js';
import { groupId, isGroupType, parseId, resourceId } from '../convert/resource-id.js';
import { foldKey } from './translate.js';

/** Every argument that an id is made from. */
export const ID_ARGUMENTS = [
  ...['name', 'resource_group_name', 'thumbprint', 'type', 'parent_id', 'resource_id'],
  ...new Set([...AZURERM_TYPES.values()].flatMap((names) => names.slice(1))),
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
  if (isGroupType(type)) {
    const subscription = /^\/subscriptions\/([^/]+)/i.exec(parentId)?.[1] ?? place.subscription;
    return groupId({ subscription, resourceGroup: textOf(values.name) });
  }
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
  if (/^azapi_resource(_id)?$/.test(type)) return part('resource_id') ?? azapiId(values, given);
  if (type === 'azurerm_resource_group') return groupId({ ...given, resourceGroup: part('name') });
  const [armType, ...parents] = AZURERM_TYPES.get(type) ?? [];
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
  const cause = place.subscription && blankIn(ID_ARGUMENTS.map((name) => values[name]));
  return (cause || Blank.unknown('the id', 'is not wholly known; --subscription may help')).within(id);
}
