import { QueueServiceClient } from '@azure/storage-queue';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { azureBus } from '../../src/azure/bus.js';
import { azureQueues } from '../../src/azure/queues.js';
import { HOUR } from '../../src/core/clock.js';
import type { BusPort } from '../../src/core/ports/bus.js';
import { signalReader } from '../../src/signals/reader.js';
import { type Bus, HOST, NAMESPACE_ID, numbered, startBus } from '../tools/sandbox/service-bus/support.js';

let bus: Bus;
let port: BusPort;
beforeAll(async () => {
  bus = await startBus();
  port = azureBus({ connectionString: bus.connectionString });
});
afterEach(() => bus.gate.setFaults([]));
afterAll(async () => {
  await port.close();
  await bus.close();
});

const counter = (context) => ({ depth: signalReader({ queues: azureQueues(context) }) });

describe.each([
  ['serviceBus', HOST],
  ['arm', NAMESPACE_ID],
] as const)('counts through %s', (service, namespace) => {
  const depth = (queue: string) => counter(bus.wire.context).depth({ kind: 'queue', namespace, queue });

  it('counts waiting and locked messages, not scheduled or dead ones, in one request', async () => {
    const queue = bus.queue(numbered(5));
    bus.broker.send(queue, [{ body: 'later', notBefore: bus.clock.now() + HOUR }]);
    const [dead] = bus.broker.receive(queue, 2);
    bus.broker.deadLetter(queue, dead!.lockToken);
    const before = bus.gate.requests[service];
    expect(await depth(queue)).toEqual({ active: 4, requiresSession: false });
    expect(bus.gate.requests[service] - before).toBe(1);
  });

  it('counts a subscription of a topic with a slash in its name', async () => {
    const topic = `${service}/news`;
    bus.broker.ensureSubscription(topic, 'all');
    bus.broker.send(topic, [{ body: '1' }]);
    const address = { kind: 'subscription', namespace, topic, subscription: 'all' } as const;
    expect(await counter(bus.wire.context).depth(address)).toMatchObject({ active: 1 });
    await expect(depth(topic)).rejects.toMatchObject({ kind: 'notFound' });
  });

  it('says what blocks delivery, and whether sessions are required', async () => {
    const queue = bus.queue([], { requiresSession: true });
    bus.broker.update(queue, { status: 'ReceiveDisabled' });
    expect(await depth(queue)).toEqual({ active: 0, requiresSession: true, blockedBy: 'ReceiveDisabled' });
    bus.broker.update(queue, { status: 'SendDisabled' });
    expect((await depth(queue)).blockedBy).toBeUndefined();
  });

  it('fails for a queue that is not there, whatever its name holds', async () => {
    for (const name of ['nowhere', `${bus.queue()}?x`])
      await expect(depth(name)).rejects.toMatchObject({ kind: 'notFound' });
  });

  it.each([
    [429, { kind: 'throttled', retryAfterMs: 1000 }],
    [503, { kind: 'unavailable' }],
    [403, { kind: 'denied' }],
  ])('fails on a %i without trying again', async (status, failure) => {
    bus.gate.setFaults([{ service, share: 1, status }]);
    const before = bus.gate.requests[service];
    await expect(depth(bus.queue())).rejects.toMatchObject(failure);
    expect(bus.gate.requests[service] - before).toBe(1);
  });

  it('gives up on a reply that does not come', async () => {
    bus.gate.setFaults([{ service, share: 1, latencyMs: HOUR }]);
    const queues = counter({ ...bus.wire.context, requestTimeoutMs: 50 });
    await expect(queues.depth({ kind: 'queue', namespace, queue: bus.queue() })).rejects.toMatchObject({
      code: 'Timeout',
    });
  });

  it.each([/ActiveMessageCount/gi, /CountDetails/gi])(
    'never reads a reply without %s as zero',
    async (missing) => {
      const { context } = bus.wire;
      const upstream = service === 'arm' ? context.cloud.armUrl : context.route(`https://${HOST}`);
      const url = await bus.wire.serve({
        async fetch(request) {
          const { pathname, search } = new URL(request.url);
          const headers = { authorization: request.headers.get('authorization')! };
          const reply = await bus.wire.fetch(upstream + pathname + search, { headers });
          return new Response((await reply.text()).replace(missing, 'Other'));
        },
      });
      const queues = counter({ ...context, route: () => url, cloud: { ...context.cloud, armUrl: url } });
      await expect(queues.depth({ kind: 'queue', namespace, queue: bus.queue(['1']) })).rejects.toMatchObject(
        { code: 'NoCount' },
      );
    },
  );
});

it('counts the invisible messages of a Storage queue too', async () => {
  const { context } = bus.wire;
  const { queueUrl } = await bus.wire.azurite();
  const storageAccount = 'https://farm.queue.core.windows.net';
  bus.wire.routes.set(storageAccount, queueUrl);
  const queue = new QueueServiceClient(queueUrl, context.credential, { agent: context.agent }).getQueueClient(
    'frames',
  );
  await queue.create();
  for (const text of numbered(2)) await queue.sendMessage(text);
  await queue.receiveMessages({ visibilityTimeout: 600 });
  const queues = counter(context);
  for (const account of [storageAccount, `${storageAccount}/`, queueUrl]) {
    expect(await queues.depth({ kind: 'storage', storageAccount: account, queue: 'frames' })).toMatchObject({
      active: 2,
    });
  }
  await expect(queues.depth({ kind: 'storage', storageAccount, queue: 'nowhere' })).rejects.toMatchObject({
    kind: 'notFound',
  });
});

describe('the bus', () => {
  it('sends text and bytes as they are, and peeks them back', async () => {
    const queue = bus.queue();
    const rest = { messageId: 'm', correlationId: 'c', replyTo: 'r', properties: { n: 1, why: 'é' } };
    const bodies = ['{"a": 1}', 'not json', '', new Uint8Array([0, 255])];
    await port.send(
      queue,
      bodies.map((body) => ({ body, ...rest })),
    );
    const expected = bodies.map((body) => ({ body: Buffer.from(body), ...rest }));
    expect(bus.broker.peek(queue, 9)).toMatchObject(expected);
    expect(await port.peek(queue, 9)).toMatchObject(expected);
  });

  it('splits what does not fit one batch', async () => {
    const queue = bus.queue();
    await port.send(
      queue,
      numbered(5).map((messageId) => ({ messageId, body: 'x'.repeat(400_000) })),
    );
    expect(bus.broker.peek(queue, 9).map((message) => message.messageId)).toEqual(numbered(5));
  });

  it('splits more messages than a batch may hold, which the service refuses', async () => {
    const queue = bus.queue();
    const messages = numbered(4501).map((body) => ({ body }));
    await expect(bus.client.createSender(queue).sendMessages(messages)).rejects.toThrow('at most 4500');
    await port.send(queue, messages);
    expect(bus.counts(queue).active).toBe(4501);
  });

  it('sends nothing that is sure to be refused for its size', async () => {
    const queue = bus.queue();
    const properties = { trace: 'x'.repeat(32 * 1024 + 1) };
    expect(() => bus.broker.send(queue, [{ body: '1', properties }])).toThrow('A property holds at most');
    const before = bus.gate.requests.serviceBus;
    for (const message of [{ body: '1', properties }, { body: Buffer.alloc(2 ** 20 + 1) }])
      await expect(port.send(queue, [message])).rejects.toMatchObject({ kind: 'invalid' });
    expect(bus.gate.requests.serviceBus).toBe(before);
  });

  it('schedules a message', async () => {
    const queue = bus.queue();
    await port.send(queue, [{ body: '1', notBefore: bus.clock.now() + HOUR }]);
    expect(bus.counts(queue)).toMatchObject({ active: 0, scheduled: 1 });
  });

  it('peeks from the start each time, over many pages', async () => {
    const queue = bus.queue(numbered(260));
    expect(await port.peek(queue, 1000)).toHaveLength(260);
    expect(await port.peek(queue, 1)).toMatchObject([{ sequenceNumber: 1 }]);
    expect(await port.peek(queue, 2, 250)).toMatchObject([{ sequenceNumber: 250 }, { sequenceNumber: 251 }]);
  });

  it('offers each message once, and leaves those that are not taken ready to receive', async () => {
    const queue = bus.queue(numbered(150));
    const offered: string[] = [];
    await port.consume(queue, 150, async ({ body }) => offered.push(body.toString()) > 2);
    expect(offered).toEqual(numbered(150));
    expect(bus.broker.receive(queue, 9).map(({ body }) => body.toString())).toEqual(['0', '1']);
  });

  it('loses nothing when the taker fails', async () => {
    const queue = bus.queue(numbered(3));
    await expect(port.consume(queue, 3, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    expect(bus.broker.receive(queue, 9)).toHaveLength(3);
  });

  it('fails with a kind that says whether to try again', async () => {
    const failure = (queue: string, message = {}) =>
      port.send(queue, [{ body: '1', ...message }]).catch((error) => error.kind);
    expect(await failure('nowhere')).toBe('notFound');
    expect(await failure(bus.queue(), { body: 'x'.repeat(1_100_000) })).toBe('invalid');
    expect(await failure(bus.queue(), { messageId: 'x'.repeat(129) })).toBe('invalid');
    expect(await failure(bus.queue([], { requiresSession: true }))).toBe('invalid');
    bus.gate.setFaults([{ service: 'serviceBus', share: 1, status: 503 }]);
    expect(await failure(bus.queue())).toBe('throttled');
    bus.gate.setFaults([{ service: 'serviceBus', share: 1, status: 500 }]);
    expect(await failure(bus.queue())).toBe('unavailable');
  });

  it('refuses a malformed connection string without quoting it', () => {
    expect(() => azureBus({ connectionString: 'hunter2' })).toThrow(
      /^The Service Bus connection string is not valid/,
    );
  });
});
