// Points the azurerm provider at the sandbox. With `metadata_host` it takes every address from one document.
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Hono } from 'hono';
import { serve } from '../../src/tools/sandbox/kit/serve.js';
import { createTls } from '../../src/tools/sandbox/kit/tls.js';
import type { Ready } from '../../src/tools/sandbox/sandbox.js';

const NOBODY = '00000000-0000-0000-0000-000000000000';

/** The provider reads who it is from a token for Graph, and asks Graph only where `oid` is missing. */
const GRAPH_TOKEN = [{ alg: 'none' }, { oid: NOBODY, tid: NOBODY, appid: NOBODY }, {}]
  .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
  .join('.');

/** Go sends all but loopback through its proxy. This one passes nothing on, and notes what was asked for. */
async function deadEnd(strays: string[]) {
  const server = createServer(({ url = '' }, response) => {
    strays.push(url);
    response.writeHead(403).end();
  });
  server.on('connect', ({ url = '' }, socket) => {
    strays.push(url);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}

export async function signIn({ armUrl, caFile, tokens }: Ready) {
  const tls = await createTls();
  const app = new Hono();
  const entra = await serve(app, { tls });
  const graph = `${entra.url}/graph`;
  app.get('/metadata/endpoints', (context) =>
    context.json({
      name: 'Sandbox',
      resourceManager: armUrl,
      microsoftGraphResourceId: graph,
      authentication: {
        loginEndpoint: entra.url,
        audiences: [armUrl],
        tenant: 'common',
        identityProvider: 'AAD',
      },
      suffixes: { keyVaultDns: 'vault.localhost', storage: 'storage.localhost' },
    }),
  );
  app.post('/:tenant/oauth2/v2.0/token', async (context) => {
    const isForGraph = String((await context.req.parseBody()).scope).startsWith(graph);
    return context.json({
      token_type: 'Bearer',
      expires_in: 3600,
      access_token: isForGraph ? GRAPH_TOKEN : tokens.arm,
    });
  });
  const strays: string[] = [];
  const proxy = await deadEnd(strays);
  const trusted = `${caFile}.terraform`;
  writeFileSync(trusted, `${readFileSync(caFile, 'utf8')}\n${tls.ca}`);
  return {
    /** What Terraform or the provider tried to reach beyond loopback. */
    strays,
    settings: {
      SSL_CERT_FILE: trusted,
      HTTP_PROXY: proxy.url,
      HTTPS_PROXY: proxy.url,
      ARM_PROVIDER_ENHANCED_VALIDATION: 'false',
    },
    provider: `provider "azurerm" {
  features {}
  metadata_host                   = "${new URL(entra.url).host}"
  subscription_id                 = "${NOBODY}"
  tenant_id                       = "${NOBODY}"
  client_id                       = "${NOBODY}"
  client_secret                   = "none"
  use_cli                         = false
  use_msi                         = false
  use_oidc                        = false
  use_aks_workload_identity       = false
  resource_provider_registrations = "none"
}
`,
    async close() {
      proxy.close();
      await entra.close();
      rmSync(trusted);
    },
  };
}
