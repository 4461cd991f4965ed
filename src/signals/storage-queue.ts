// The messages in a Storage queue.
import { z } from 'zod';
import type { StorageAddress } from '../core/ports/queues.js';
import { queueField } from './queue-name.js';
import type { SignalSource } from './source.js';

// Our token goes to this host, so it must be one of Azure's.
const ACCOUNT_URL =
  /^https:\/\/[a-z\d]{3,24}\.queue\.core\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)$/;
const QUEUE_NAME = /^(?=.{3,63}$)[a-z\d]+(-[a-z\d]+)*$/;

const settings = z.object({
  storageAccount: z
    .string()
    .transform((text) => `https://${text.replace(/^https:\/\/|\/$/gi, '')}`.toLowerCase())
    .refine((url) => ACCOUNT_URL.test(url), {
      error: 'write the host name: <account>.queue.core.windows.net',
    })
    .optional()
    .describe('In place of `namespace`, for a Storage queue: the host name.'),
  queue: queueField,
});

export const storageQueue: SignalSource<StorageAddress> = {
  noun: 'queue',
  kinds: ['storage'],
  settings,
  usage: '`storageAccount` with `queue`',
  addressOf({ storageAccount, queue }: z.output<typeof settings>, context) {
    if (!storageAccount || !queue) return undefined;
    const message = 'a Storage queue has 3 to 63 lower-case letters, digits and single hyphens';
    if (!QUEUE_NAME.test(queue)) context.addIssue({ code: 'custom', path: ['queue'], message });
    return { kind: 'storage', storageAccount, queue };
  },
  keyOf: (address) => Object.values(address).join(' '),
  nameOf: ({ queue }) => queue,
  read: (address, { queues }) => queues.depth(address),
  right: ({ storageAccount, queue }) => ({
    action: 'Microsoft.Storage/storageAccounts/queueServices/queues/read',
    scope: storageAccount,
    role: 'Storage Queue Data Reader',
    within: `queueServices/default/queues/${queue}`,
  }),
};
