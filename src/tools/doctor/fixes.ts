// The `az` command that fixes each kind of failure.
import type { AccountConfig } from '../../config/config.js';
import { apiVersionQuery } from '../../core/api-versions.js';
import { isManagedPrometheus } from '../../core/ports/json.js';
import type { SignalAddress } from '../../core/ports/queues.js';
import type { VaultObject } from '../../core/ports/vaults.js';
import { pathWithin, type Right } from '../../core/rights.js';
import { serviceBus } from '../../signals/service-bus.js';
import { isFrom } from '../../signals/source.js';
import { storageQueue } from '../../signals/storage-queue.js';
import { az, type Lookup, lookUp } from './shell.js';

const NAMESPACES = 'Microsoft.ServiceBus/namespaces';

export function nameOfHost(host: string): string {
  return host
    .replace(/^https:\/\//, '')
    .split('.', 1)
    .join('');
}

function placeOf(resourceId: string): { subscription?: string; 'resource-group'?: string; name?: string } {
  const [, , subscription, , group, , , , name] = resourceId.split('/');
  return { subscription, 'resource-group': group, name };
}

function ofResource(type: string, host: string, field: string): Lookup {
  return lookUp('resource list', { 'resource-type': type, name: nameOfHost(host) }, `[0].${field}`);
}

/** Without an `assignee`, for whoever is signed in to `az`. */
export function grant(right: Right, assignee: string | undefined): string {
  const { action, scope, role } = right;
  const suffix = pathWithin(right);
  const id = isManagedPrometheus(scope)
    ? lookUp('monitor account list', {}, `[?metrics.prometheusQueryEndpoint=='${scope}'].id|[0]`)
    : ofResource(action.split('/', 2).join('/'), scope, 'id');
  return az('role assignment create', {
    assignee: assignee ?? lookUp('ad signed-in-user show', {}, 'id'),
    role,
    scope: scope.startsWith('/') ? scope + suffix : { ...id, suffix },
  });
}

export function createAccount({ id, definition }: AccountConfig): string {
  const place = placeOf(id);
  const group = { subscription: place.subscription, name: place['resource-group'] };
  const location = definition?.location ?? lookUp('group show', group, 'location');
  return az('batch account create', { ...place, location });
}

/** The smallest pool that Batch will make; the user will want their own size and image. */
export function createPool(batchUrl: string, id: string): string {
  return az('batch pool create', {
    'account-endpoint': batchUrl,
    id,
    'vm-size': 'Standard_D2s_v3',
    image: 'canonical:ubuntu-24_04-lts:server',
    'node-agent-sku-id': 'batch.node.ubuntu 24.04',
  });
}

/** `az batch` cannot change an identity, and Resource Manager can. */
export function giveIdentity({ id }: AccountConfig, poolId: string): string {
  const identity = { type: 'UserAssigned', userAssignedIdentities: { YOUR_IDENTITY_ID: {} } };
  return az('rest', {
    method: 'patch',
    url: `${id}/pools/${poolId}?${apiVersionQuery('batchManagement')}`,
    body: JSON.stringify({ identity }),
  });
}

export function changeQueue(
  verb: 'create' | 'update',
  address: SignalAddress,
  status?: string,
): string | undefined {
  if (isFrom(storageQueue, address)) {
    const account = nameOfHost(address.storageAccount);
    return az('storage queue create', { 'account-name': account, name: address.queue, 'auth-mode': 'login' });
  }
  if (!isFrom(serviceBus, address)) return undefined;
  const { namespace } = address;
  const { name = nameOfHost(namespace), ...place } = namespace.startsWith('/')
    ? placeOf(namespace)
    : { name: undefined, 'resource-group': ofResource(NAMESPACES, namespace, 'resourceGroup') };
  const within = { ...place, 'namespace-name': name, status };
  return address.kind === 'queue'
    ? az(`servicebus queue ${verb}`, { ...within, name: address.queue })
    : az(`servicebus topic subscription ${verb}`, {
        ...within,
        'topic-name': address.topic,
        name: address.subscription,
      });
}

export function createVault(vault: string): string {
  return az('keyvault create', { name: nameOfHost(vault), 'resource-group': 'YOUR_RESOURCE_GROUP' });
}

export function setSecret({ vault, name }: VaultObject): string {
  return az('keyvault secret set', { 'vault-name': nameOfHost(vault), name, file: 'YOUR_SECRET_FILE' });
}

export function importCertificate({ vault, name }: VaultObject): string {
  return az('keyvault certificate import', {
    'vault-name': nameOfHost(vault),
    name,
    file: 'YOUR_CERTIFICATE.pfx',
  });
}

/** In the words of Azure's support API. */
interface QuotaRequest {
  Type: 'Dedicated' | 'LowPriority' | 'Pools' | 'Jobs';
  NewLimit: number;
  VMFamily?: string;
}

/** Batch's quotas are raised only through a support request, which is free. */
export function raiseQuota(account: AccountConfig, location: string, request: QuotaRequest): string {
  const { subscription, name = account.name } = placeOf(account.id);
  const quotas = lookUp('support services list', {}, "[?contains(displayName,'quotas')].name|[0]");
  const payload = JSON.stringify({ AccountName: name, ...request });
  const title = `Raise the ${request.Type} quota of Batch account ${name} to ${request.NewLimit}`;
  return az('support in-subscription tickets create', {
    subscription,
    'ticket-name': `${name}-${request.Type}-${request.NewLimit}`,
    title,
    description: title,
    severity: 'minimal',
    'problem-classification': lookUp(
      'support services problem-classifications list',
      { 'service-name': quotas },
      "[?displayName=='Batch'].id|[0]",
    ),
    'quota-change-version': '1.0',
    'quota-change-subtype': 'Account',
    'quota-change-requests': JSON.stringify([{ region: location, payload }]),
    'advanced-diagnostic-consent': 'No',
    'contact-method': 'email',
    'contact-language': 'en-US',
    'contact-timezone': 'UTC',
    'contact-email': 'YOUR_EMAIL',
    'contact-first-name': 'YOUR_FIRST_NAME',
    'contact-last-name': 'YOUR_LAST_NAME',
    'contact-country': 'YOUR_COUNTRY',
  });
}
