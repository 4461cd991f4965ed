// poolkeeper's own queues, over AMQP.
import type { TokenCredential } from '@azure/identity';
import {
  isServiceBusError,
  ServiceBusClient,
  type ServiceBusErrorCode,
  type ServiceBusMessage,
  type ServiceBusReceivedMessage,
  type ServiceBusReceiver,
  type ServiceBusSender,
} from '@azure/service-bus';
import Long from 'long';
import { SECOND } from '../core/clock.js';
import { AzureError, InputError, type FailureKind } from '../core/errors.js';
import { perKey } from '../core/per-key.js';
import type { BusMessage, BusPort, StoredMessage } from '../core/ports/bus.js';
import { USER_AGENT } from './client-options.js';
import type { AzureContext } from './context.js';
import { asAzureError } from './failure.js';

export type BusConnection =
  | { connectionString: string }
  | { namespace: string; credential: TokenCredential; route?: AzureContext['route'] };

type SdkMessage = Omit<ServiceBusMessage, 'body'> & { body: Buffer };

const CLIENT_OPTIONS = {
  // One quick second try covers a dropped connection. The SDK's own default would wait for minutes.
  retryOptions: { maxRetries: 1, retryDelayInMs: 200, timeoutInMs: 10 * SECOND },
  userAgentOptions: { userAgentPrefix: USER_AGENT },
};
const MAX_ID_LENGTH = 128;
/** The service answers a breach of these two with a general fault, which would pass for one worth retrying. */
const MAX_PROPERTY_BYTES = 32 * 1024;
const MAX_BATCH_MESSAGES = 4500;
/** This limit holds even on a Premium queue that takes 100 MB for a single message. */
const MAX_BATCH_BYTES = 2 ** 20;
const PAGE_SIZE = 100;
/** A queue that offers nothing for this long is empty. */
const RECEIVE_WAIT = 1500;
/** The SDK can keep 2,048 messages unsettled on one link. */
const MOST_LOCKED = 2000;

const KINDS: Partial<Record<ServiceBusErrorCode, FailureKind>> = {
  MessagingEntityNotFound: 'notFound',
  MessageNotFound: 'notFound',
  MessagingEntityDisabled: 'conflict',
  QuotaExceeded: 'conflict',
  MessageLockLost: 'changed',
  MessageSizeExceeded: 'invalid',
  ServiceBusy: 'throttled',
  UnauthorizedAccess: 'denied',
};

export function azureBus(connection: BusConnection): BusPort {
  const client = connect(connection);
  const senderTo = perKey((queue) => client.createSender(queue));

  async function withReceiver<T>(
    queue: string,
    use: (receiver: ServiceBusReceiver) => Promise<T>,
  ): Promise<T> {
    const receiver = await callBus(`read queue ${queue}`, () =>
      client.createReceiver(queue, { skipParsingBodyAsJson: true }),
    );
    try {
      return await use(receiver);
    } finally {
      await receiver.close().catch(() => {});
    }
  }

  return {
    send: (queue, messages) =>
      callBus(`send to queue ${queue}`, () => sendAll(senderTo(queue), messages.map(toSdkMessage))),
    peek: (queue, limit, from = 0) =>
      withReceiver(queue, (receiver) => callBus(`read queue ${queue}`, () => peek(receiver, limit, from))),
    consume: (queue, limit, take) =>
      withReceiver(queue, (receiver) => consume(receiver, Math.min(limit, MOST_LOCKED), take)),
    close: () => callBus('close the connection to Service Bus', () => client.close()),
  };
}

function connect(connection: BusConnection): ServiceBusClient {
  if ('namespace' in connection) {
    const { namespace, credential, route } = connection;
    // A route for the namespace's https:// origin may lead to a server that speaks no AMQP.
    const origin = `sb://${namespace}`;
    const customEndpointAddress = route?.(origin) === origin ? undefined : route?.(origin);
    return new ServiceBusClient(namespace, credential, { ...CLIENT_OPTIONS, customEndpointAddress });
  }
  try {
    return new ServiceBusClient(connection.connectionString, CLIENT_OPTIONS);
  } catch {
    // The SDK's own message may quote the key.
    throw new InputError(
      'The Service Bus connection string is not valid. It needs Endpoint, SharedAccessKeyName and SharedAccessKey.',
    );
  }
}

async function callBus<T>(what: string, call: () => T | Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (thrown) {
    // After a retry, the SDK throws the errors of all its tries together.
    const error: unknown = thrown instanceof AggregateError ? thrown.errors.at(-1) : thrown;
    const { kind, message, code } = asAzureError(error, what);
    throw new AzureError(kindOf(error) ?? kind, message, { code });
  }
}

function kindOf(error: unknown): FailureKind | undefined {
  // The SDK refuses a bad argument before it sends anything.
  if (error instanceof TypeError || error instanceof RangeError) return 'invalid';
  if (!isServiceBusError(error)) return undefined;
  // The SDK has no code for these, and puts their name before the message.
  if (/^(InvalidOperation|Argument)\w*Error:/.test(error.message)) return 'invalid';
  return KINDS[error.code];
}

async function sendAll(sender: ServiceBusSender, messages: SdkMessage[]): Promise<void> {
  const { maxSizeInBytes: linkLimit } = await sender.createMessageBatch();
  // The SDK would copy such a body twice and upload it, only for the service to close the link.
  const oversized = messages.find(({ body }) => body.length > linkLimit);
  if (oversized) {
    throw new RangeError(`the message has ${oversized.body.length} bytes, and the queue takes ${linkLimit}`);
  }
  const waiting = [...messages];
  while (waiting.length > 0) {
    const batch = await sender.createMessageBatch({ maxSizeInBytes: Math.min(linkLimit, MAX_BATCH_BYTES) });
    for (const message of waiting) {
      if (batch.count === MAX_BATCH_MESSAGES || !batch.tryAddMessage(message)) break;
    }
    const [first] = waiting.splice(0, Math.max(1, batch.count));
    // A message too large for a batch's envelope may still fit by itself.
    await sender.sendMessages(first && batch.count <= 1 ? first : batch);
  }
}

async function peek(receiver: ServiceBusReceiver, limit: number, from: number): Promise<StoredMessage[]> {
  const found: StoredMessage[] = [];
  while (found.length < limit) {
    // Always given: otherwise the SDK goes on from wherever any earlier peek of the queue ended.
    const fromSequenceNumber = Long.fromNumber((found.at(-1)?.sequenceNumber ?? from - 1) + 1);
    const page = await receiver.peekMessages(Math.min(limit - found.length, PAGE_SIZE), {
      fromSequenceNumber,
    });
    if (page.length === 0) break;
    found.push(...page.map(fromSdkMessage));
  }
  return found;
}

async function consume(
  receiver: ServiceBusReceiver,
  limit: number,
  take: (message: StoredMessage) => Promise<boolean>,
): Promise<void> {
  const what = `take messages from queue ${receiver.entityPath}`;
  // Messages that stay in the queue are kept locked until the end, so that none is offered twice.
  const held = new Set<ServiceBusReceivedMessage>();
  try {
    let left = limit;
    while (left > 0) {
      const page = await callBus(what, () =>
        receiver.receiveMessages(Math.min(left, PAGE_SIZE), { maxWaitTimeInMs: RECEIVE_WAIT }),
      );
      if (page.length === 0) return;
      left -= page.length;
      for (const message of page) held.add(message);
      for (const message of page) {
        if (!(await take(fromSdkMessage(message)))) continue;
        await callBus(what, () => receiver.completeMessage(message));
        held.delete(message);
      }
    }
  } finally {
    await abandonAll(receiver, held);
  }
}

async function abandonAll(receiver: ServiceBusReceiver, held: Set<ServiceBusReceivedMessage>): Promise<void> {
  try {
    for (const message of held) await receiver.abandonMessage(message);
  } catch {
    // The remaining locks lapse by themselves.
  }
}

function checkHeader({ messageId = '', properties = {} }: BusMessage): void {
  if (messageId.length > MAX_ID_LENGTH) {
    throw new RangeError(`a message id may have at most ${MAX_ID_LENGTH} characters`);
  }
  if (Object.values(properties).some((value) => Buffer.byteLength(String(value)) > MAX_PROPERTY_BYTES)) {
    throw new RangeError(`a property may have at most ${MAX_PROPERTY_BYTES} bytes`);
  }
}

function toSdkMessage(message: BusMessage): SdkMessage {
  checkHeader(message);
  const { body, messageId, correlationId, replyTo, contentType, properties, notBefore } = message;
  return {
    // The SDK would put a string through JSON.stringify; bytes it leaves alone.
    body: Buffer.isBuffer(body) ? body : Buffer.from(body),
    messageId,
    correlationId,
    replyTo,
    contentType,
    applicationProperties: properties,
    scheduledEnqueueTimeUtc: notBefore === undefined ? undefined : new Date(notBefore),
  };
}

function fromSdkMessage(message: ServiceBusReceivedMessage): StoredMessage {
  const body: unknown = message.body;
  const properties = Object.entries(message.applicationProperties ?? {}).flatMap(([name, value]) =>
    typeof value === 'object' ? [] : [[name, value] as const],
  );
  return {
    body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body ?? null),
    messageId: message.messageId?.toString(),
    correlationId: message.correlationId?.toString(),
    replyTo: message.replyTo,
    contentType: message.contentType,
    properties: Object.fromEntries(properties),
    notBefore: message.scheduledEnqueueTimeUtc?.getTime(),
    sequenceNumber: message.sequenceNumber?.toNumber() ?? 0,
    enqueuedAt: message.enqueuedTimeUtc?.getTime() ?? 0,
  };
}
