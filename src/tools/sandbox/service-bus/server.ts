import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer as createSecureServer } from 'node:tls';
import { LOOPBACK } from '../../terminal/loopback-agent.js';
import { serve } from '../kit/serve.js';
import type { Gate } from '../kit/stand-in.js';
import type { Tls } from '../kit/tls.js';
import { administrationApp } from './administration.js';
import { AmqpFront } from './amqp/front.js';
import { Access, NAMESPACE_TYPE } from './broker/access.js';
import type { Broker } from './broker/broker.js';

const TLS_HANDSHAKE = 0x16;
const DEFAULT_NAMESPACE_ID = `/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sandbox/providers/${NAMESPACE_TYPE}/sandbox`;

interface ServiceBusOptions {
  broker: Broker;
  gate: Gate;
  tls: Tls;
  /** The start of the scopes that the gate is asked about. */
  namespaceId?: string;
}

interface ServiceBusStandIn {
  /** The administration endpoint's origin: where to route every namespace. */
  url: string;
  /** AMQP over TLS, which a client that signs in by token insists on. */
  amqpUrl: string;
  /** Makes a connection string whose holder the gate takes for the holder of this bearer token. */
  connectionString(policyName: string, token: string): string;
  close(): Promise<void>;
}

/**
 * Serves a broker on loopback. A connection string names one port, so that port speaks both plain AMQP,
 * for messages, and HTTPS, for administration.
 */
export async function startServiceBus(options: ServiceBusOptions): Promise<ServiceBusStandIn> {
  const { broker, gate, tls, namespaceId = DEFAULT_NAMESPACE_ID } = options;
  const access = new Access(gate, namespaceId);
  const administration = await serve(administrationApp(broker, access), { tls });
  const amqp = new AmqpFront(broker, access);
  const sockets = new Set<Socket>();

  function track(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
  }

  const secure = createSecureServer({ cert: tls.cert, key: tls.key }, (socket) => amqp.accept(track(socket)));
  await once(secure.on('connection', track).listen(0, LOOPBACK), 'listening');
  const server = createServer({ noDelay: true }, (socket) => {
    track(socket);
    socket.once('data', (first: Buffer) => {
      socket.pause().unshift(first);
      if (first[0] === TLS_HANDSHAKE) {
        pipeline(
          socket,
          connect({ host: LOOPBACK, port: administration.port, noDelay: true }),
          socket,
          () => {},
        );
      } else {
        amqp.accept(socket.resume());
      }
    });
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const endpoint = `sb://${LOOPBACK}:${(server.address() as AddressInfo).port}`;

  return {
    url: administration.url,
    // By name, since the client sends its host as the TLS server name, which cannot be an address.
    amqpUrl: `https://localhost:${(secure.address() as AddressInfo).port}`,
    connectionString: (name, token) =>
      `Endpoint=${endpoint};SharedAccessKeyName=${name};SharedAccessKey=${access.addPolicy(name, token)};UseDevelopmentEmulator=true`,
    async close() {
      amqp.close();
      const closed = [server, secure].map((one) => new Promise((resolve) => one.close(resolve)));
      for (const socket of sockets) socket.destroy();
      await Promise.all([...closed, administration.close()]);
    },
  };
}
