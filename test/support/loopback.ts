import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { Agent } from 'node:https';
import { onTestFinished } from 'vitest';
import { CLOUDS } from '../../src/azure/cloud.js';
import { router } from '../../src/azure/routes.js';

/** A plain HTTP server on loopback, closed when the test ends. */
export async function loopbackServer(answer: RequestListener) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, requests };
}

/** An `AzureContext` that has no token, and resolves no name but those in `names`. */
export function contextWith({ names = {}, routes = {}, ...rest } = {}) {
  const lookup = (name, _, answer) =>
    names[name]
      ? answer(
          null,
          names[name].map((address) => ({ address, family: address.includes(':') ? 6 : 4 })),
        )
      : answer(Object.assign(new Error(name), { code: 'ENOTFOUND' }));
  return {
    cloud: CLOUDS.public,
    credential: { getToken: () => Promise.reject(new Error('No token may be asked for.')) },
    agent: new Agent({ lookup }),
    route: router(routes),
    requestTimeoutMs: 20_000,
    ...rest,
  };
}
