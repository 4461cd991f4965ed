// The addresses that follow from a resource's name in Azure's public cloud.
import { Blank, joinParts } from '../convert/blank.js';

type Argument = (name: string) => unknown;

/** The name that follows `kind` in an id. */
function nameIn(id: unknown, kind: string): unknown {
  if (typeof id !== 'string' && !(id instanceof Blank)) return undefined;
  const name = new RegExp(`/${kind}/([^/<]+)(/|$)`, 'i').exec(String(id))?.[1];
  return name ?? (id instanceof Blank ? id.derived : undefined);
}

const joined = (...parts: unknown[]): unknown => (parts.includes(undefined) ? undefined : joinParts(parts));

function inStorage(argument: Argument, service: string, ...path: unknown[]): unknown {
  const parent = argument('storage_account_id') ?? argument('storage_container_id');
  const account = argument('storage_account_name') ?? nameIn(parent, 'storageAccounts');
  return joined('https://', account, `.${service}.core.windows.net/`, ...path);
}

function ofStorageAccount(argument: Argument, attribute: string): unknown {
  const [, service, form] = /^primary_(blob|file|dfs|queue|table)_(endpoint|host)$/.exec(attribute) ?? [];
  if (!service || (argument('dns_endpoint_type') ?? 'Standard') !== 'Standard') return undefined;
  const host = joined(argument('name'), `.${service}.core.windows.net`);
  return form === 'host' ? host : joined('https://', host, '/');
}

/** @param address such as `azurerm_storage_blob.script`, or the same after `data.` */
export function endpointOf(address: string, attribute: string, argument: Argument): unknown {
  const type = address.split('.').at(-2);
  if (type === 'azurerm_storage_account') return ofStorageAccount(argument, attribute);
  switch (`${type}.${attribute}`) {
    case 'azurerm_storage_blob.id':
    case 'azurerm_storage_blob.url': {
      const container =
        argument('storage_container_name') ?? nameIn(argument('storage_container_id'), 'containers');
      return inStorage(argument, 'blob', container, '/', argument('name'));
    }
    case 'azurerm_storage_container.url':
      return inStorage(argument, 'blob', argument('name'));
    case 'azurerm_storage_share.url':
      return inStorage(argument, 'file', argument('name'));
    case 'azurerm_key_vault.vault_uri':
      return joined('https://', argument('name'), '.vault.azure.net/');
    case 'azurerm_container_registry.login_server': {
      // A registry that was made elsewhere may have a hash in its address.
      const server = address.startsWith('data.') ? undefined : joined(argument('name'), '.azurecr.io');
      return typeof server === 'string' ? server.toLowerCase() : server;
    }
    default:
      return undefined;
  }
}
