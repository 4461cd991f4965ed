import { typeOfHost } from '../../azure/host-types.js';
import { InputError } from '../../core/errors.js';
import type { DeploymentsPort } from '../../core/ports/deployments.js';
import { sameName } from '../../core/text.js';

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
    const [name, type] = [host.split('.')[0], typeOfHost(host)];
    if (!type) throw new InputError(`${host} is not a vault, a namespace or a Storage account's queues.`);
    const others = await this.once('subscriptions', () => this.azure.subscriptions());
    for (const subscription of this.home === undefined ? others : [this.home, ...others]) {
      const id = (await this.idsOf(subscription, type)).find((one) => sameName(partsOf(one).name, name));
      if (id) return id;
    }
    throw new InputError(
      `The config names ${host}, which is in no subscription that you can see. Check the name, and --tenant.`,
    );
  }

  private once(key: string, list: () => Promise<string[]>): Promise<string[]> {
    const listing = this.lists.get(key.toLowerCase()) ?? list();
    this.lists.set(key.toLowerCase(), listing);
    return listing;
  }
}
