// The messages in a Service Bus queue, or in a topic's subscription.
import { z } from 'zod';
import { API_VERSIONS } from '../core/api-versions.js';
import { depthOf } from '../core/ports/queue-depth.js';
import type { BusAddress } from '../core/ports/queues.js';
import { entityName, queueField } from './queue-name.js';
import type { SignalSource } from './source.js';

const NAMESPACE_ID =
  /^\/subscriptions\/[\w-]+\/resourceGroups\/[^/?#\s]+\/providers\/Microsoft\.ServiceBus\/namespaces\/[\w-]+$/i;
// Our token goes to this host, so it must be one of Azure's.
const NAMESPACE_HOST = /^[a-z\d-]+\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)$/i;
const API_VERSION = API_VERSIONS.serviceBusManagement.version;

const settings = z.object({
  namespace: z
    .string()
    .transform((text) => text.replace(/^(sb|https):\/\/([^/:]+)(:443)?\/?$/i, '$2'))
    .refine((text) => NAMESPACE_HOST.test(text) || NAMESPACE_ID.test(text), {
      error:
        'write the host name (<name>.servicebus.windows.net) or the Resource Manager id of the namespace',
    })
    .optional()
    .describe('Service Bus: its host name (needs Data Owner) or Resource Manager id (needs Reader).'),
  queue: queueField,
  topic: entityName.optional().describe('With `subscription`, in place of `queue`.'),
  subscription: entityName.optional().describe("The topic's subscription to watch."),
});

const entity = z.object({
  properties: z.object({
    status: z.string().optional(),
    requiresSession: z.boolean().optional(),
    countDetails: z.object({ activeMessageCount: z.unknown() }),
  }),
});

function nameOf(address: BusAddress): string {
  return address.kind === 'queue' ? address.queue : `${address.topic}/${address.subscription}`;
}

/** Where it stands under its namespace. Resource Manager writes a slash in a name as a tilde. */
function pathOf(address: BusAddress): string {
  const escaped = (name: string): string => encodeURIComponent(name.replaceAll('/', '~'));
  return address.kind === 'queue'
    ? `queues/${escaped(address.queue)}`
    : `topics/${escaped(address.topic)}/subscriptions/${escaped(address.subscription)}`;
}

export const serviceBus: SignalSource<BusAddress> = {
  noun: 'queue',
  kinds: ['queue', 'subscription'],
  settings,
  usage: '`namespace` with `queue` or with `topic` and `subscription`',
  addressOf({ namespace, queue, topic, subscription }: z.output<typeof settings>) {
    if (!namespace) return undefined;
    if (queue) return topic || subscription ? undefined : { kind: 'queue', namespace, queue };
    return topic && subscription ? { kind: 'subscription', namespace, topic, subscription } : undefined;
  },
  keyOf: (address) => Object.values(address).join(' ').toLowerCase(),
  nameOf,
  async read(address, { queues }) {
    if (!address.namespace.startsWith('/')) return queues.depth(address);
    const what = `count the messages in ${nameOf(address)}`;
    const path = `${address.namespace}/${pathOf(address)}?api-version=${API_VERSION}`;
    const properties = entity.safeParse(await queues.getResource(what, path)).data?.properties;
    return depthOf(properties && { ...properties, active: properties.countDetails.activeMessageCount }, what);
  },
  right(address) {
    const byId = address.namespace.startsWith('/');
    return {
      action: `Microsoft.ServiceBus/namespaces/${address.kind === 'queue' ? 'queues' : 'topics/subscriptions'}/read`,
      scope: byId ? address.namespace : `https://${address.namespace}`,
      // The administration client takes nothing less, even to read.
      role: byId ? 'Reader' : 'Azure Service Bus Data Owner',
      within: pathOf(address),
    };
  },
};
