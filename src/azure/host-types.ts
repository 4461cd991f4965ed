/** By the second label of a host name, in every cloud. */
const TYPES = new Map([
  ['vault', 'Microsoft.KeyVault/vaults'],
  ['servicebus', 'Microsoft.ServiceBus/namespaces'],
  ['queue', 'Microsoft.Storage/storageAccounts'],
]);

/** The type of the resource that answers at a host. Its name is the host's first label. */
export function typeOfHost(host: string): string | undefined {
  return TYPES.get(host.toLowerCase().split('.')[1] ?? '');
}
