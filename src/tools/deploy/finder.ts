import { InputError } from '../../core/errors.js';
import type { DeploymentsPort } from '../../core/ports/deployments.js';
import { isManagedPrometheus } from '../../core/ports/json.js';
import { sameName } from '../../core/text.js';

/** By the second label of a host name, in every cloud. */
const TYPES = new Map([
  ['vault', 'Microsoft.KeyVault/vaults'],
  ['servicebus', 'Microsoft.ServiceBus/namespaces'],
  ['queue', 'Microsoft.Storage/storageAccounts'],
]);

export function partsOf(id: string): { subscription: string; group: string; name: string } {
  const parts = id.split('/');
  return { subscription: parts[2] ?? '', group: parts[4] ?? '', name: parts.at(-1) ?? '' };
}

/** Finds resources that a config names by host alone, since a role is assigned on an id. */
export class Finder {
  private readonly lists = new Map<string, Promise<string[]>>();

  constructor(
    private readonly azure: DeploymentsPort,
    /** Searched first. */
    private readonly home?: string,
  ) {}

  idsOf(subscription: string, type: string): Promise<string[]> {
    return this.once(`${subscription} ${type}`, () => this.azure.resourceIds(subscription, type));
  }

  /** `scope` is an id already, a host name or an origin. */
  async idOf(scope: string): Promise<string> {
    if (scope.startsWith('/')) return scope;
    const host = scope.replace(/^https:\/\//i, '').toLowerCase();
    const search = this.searchFor(host);
    const others = await this.once('subscriptions', () => this.azure.subscriptions());
    for (const subscription of this.home === undefined ? others : [this.home, ...others]) {
      const id = await search(subscription);
      if (id) return id;
    }
    throw new InputError(
      `The config names ${host}, which is in no subscription that you can see. Check the name, and --tenant.`,
    );
  }

  private searchFor(host: string): (subscription: string) => Promise<string | undefined> {
    const origin = `https://${host}`;
    // A workspace's host does not tell its name.
    if (isManagedPrometheus(origin))
      return async (subscription) =>
        (await this.azure.monitorWorkspaces(subscription)).find((one) => sameName(one.origin, origin))?.id;
    const [name = '', service = ''] = host.split('.');
    const type = TYPES.get(service);
    if (!type) throw new InputError(`${host} is not a vault, a namespace or a Storage account's queues.`);
    return async (subscription) =>
      (await this.idsOf(subscription, type)).find((id) => sameName(partsOf(id).name, name));
  }

  private once(key: string, list: () => Promise<string[]>): Promise<string[]> {
    const listing = this.lists.get(key.toLowerCase()) ?? list();
    this.lists.set(key.toLowerCase(), listing);
    return listing;
  }
}
