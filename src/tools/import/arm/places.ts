// The template functions that depend on where it is deployed.
import { CLOUDS } from '../../../azure/cloud.js';
import { Blank, blankIn, hasBlank, stringOf } from '../convert/blank.js';
import type { Place } from '../convert/model.js';
import { groupId, isGroupType, providerPath, subscriptionId } from '../convert/resource-id.js';

const NEEDS_PLACE = 'is not known; pass --subscription and --resource-group';

const azures = (what: string): Blank => Blank.unknown(what, 'is known only to Azure');

function idValue(id: string, cause?: Blank): string | Blank {
  return hasBlank(id) ? (cause ?? Blank.unknown("the deployment's place", NEEDS_PLACE)).within(id) : id;
}

/** What stands before `/providers`, from the arguments that come before the type. */
const SCOPES = new Map<string, (given: string[], place: Place) => string>(
  Object.entries({
    resourceid: (given: string[], place: Place) =>
      groupId({
        subscription: given.at(-2) ?? place.subscription,
        resourceGroup: given.at(-1) ?? place.resourceGroup,
      }),
    subscriptionresourceid: ([subscription]: string[], place: Place) =>
      subscriptionId(subscription ? { subscription } : place),
    managementgroupresourceid: ([group]: string[]) =>
      `/providers/Microsoft.Management/managementGroups/${group ?? azures('management group').text}`,
    extensionresourceid: ([base = '']: string[]) => base,
    tenantresourceid: () => '',
  }),
);

function idOf(name: string, values: unknown[], place: Place): unknown {
  const parts = values.map(stringOf);
  const typeAt = parts.findIndex((part) => /^\w+(\.\w+)+\//.test(part));
  const type = parts[typeAt];
  if (!type) return blankIn(values)?.derived ?? Blank.failed('resourceId()', 'names no type');
  const names = parts.slice(typeAt + 1).flatMap((one) => one.split('/'));
  // A resource group's id names no provider.
  const isGroup = name === 'subscriptionresourceid' && isGroupType(type);
  const path = isGroup ? `/resourceGroups/${names.join('/')}` : providerPath(type, names);
  return idValue(SCOPES.get(name)?.(parts.slice(0, typeAt), place) + path, blankIn(values));
}

export const ENVIRONMENT = {
  name: 'AzureCloud',
  resourceManager: `${CLOUDS.public.armUrl}/`,
  batch: 'https://batch.core.windows.net/',
  authentication: { loginEndpoint: `${CLOUDS.public.authorityHost}/` },
  suffixes: {
    storage: CLOUDS.public.storageSuffix,
    keyvaultDns: `.${CLOUDS.public.keyVaultSuffix}`,
    acrLoginServer: '.azurecr.io',
    sqlServerHostname: '.database.windows.net',
  },
};

/** Undefined for any other function. `name` is in lower case. */
export function placeFunction(name: string, values: unknown[], place: Place): unknown {
  if (SCOPES.has(name)) return idOf(name, values, place);
  if (name === 'subscription') {
    return {
      id: idValue(subscriptionId(place)),
      subscriptionId: place.subscription ?? Blank.unknown('subscription id', NEEDS_PLACE),
      tenantId: azures('subscription().tenantId'),
    };
  }
  if (name !== 'resourcegroup') return undefined;
  return {
    id: idValue(groupId(place)),
    name: place.resourceGroup ?? Blank.unknown('resource group', NEEDS_PLACE),
    location: azures('resourceGroup().location'),
  };
}
