// Finds subscriptions and resources, for the commands that set poolkeeper up.
import { z } from 'zod';
import { apiVersionQuery } from '../core/api-versions.js';
import { armList } from './arm-list.js';
import type { AzureContext } from './context.js';

export interface Subscription {
  id: string;
  name: string;
}

export interface FoundResource {
  id: string;
  name: string;
}

/** What the caller can see in Azure. Fails only with `AzureError`. */
export interface Discovery {
  subscriptions(): Promise<Subscription[]>;
  /** `type` is such as `Microsoft.Batch/batchAccounts`. Only those that the caller may read are listed. */
  resources(subscriptionId: string, type: string): Promise<FoundResource[]>;
}

const subscription = z.object({ subscriptionId: z.string(), displayName: z.string(), state: z.string() });
const resource = z.object({ id: z.string(), name: z.string() });

export function azureDiscovery(context: AzureContext): Discovery {
  const list = armList(context);
  return {
    async subscriptions() {
      const all = await list(
        'list subscriptions',
        `/subscriptions?${apiVersionQuery('subscriptions')}`,
        subscription,
      );
      return all
        .filter(({ state }) => state !== 'Disabled' && state !== 'Deleted')
        .map(({ subscriptionId, displayName }) => ({ id: subscriptionId, name: displayName }));
    },
    resources(subscriptionId, type) {
      const filter = encodeURIComponent(`resourceType eq '${type}'`);
      const path = `/subscriptions/${encodeURIComponent(subscriptionId)}/resources?${apiVersionQuery('resourceList')}&$filter=${filter}`;
      return list(`list the resources of subscription ${subscriptionId}`, path, resource);
    },
  };
}
