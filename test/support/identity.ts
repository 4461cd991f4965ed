import { randomUUID } from 'node:crypto';
import type { TokenCredential } from '@azure/identity';
import { DAY } from '../../src/core/clock.js';
import { serve } from '../../src/tools/sandbox/kit/serve.js';

/** App Service's token endpoint, on loopback. With `env` set, a managed identity asks it and nothing else. */
export async function startIdentity(credential: TokenCredential) {
  const secret = randomUUID();
  const asked: URLSearchParams[] = [];
  const served = await serve({
    async fetch(request) {
      if (request.headers.get('x-identity-header') !== secret) return new Response(null, { status: 401 });
      const query = new URL(request.url).searchParams;
      asked.push(query);
      const resource = query.get('resource');
      const { token, expiresOnTimestamp } = (await credential.getToken(`${resource}/.default`))!;
      // As in Azure, a day at most. The Service Bus client sets a timer by it, and a year would overflow that.
      const expires_on = String(Math.floor(Math.min(expiresOnTimestamp, Date.now() + DAY) / 1000));
      return Response.json({ access_token: token, expires_on, resource, token_type: 'Bearer' });
    },
  });
  return {
    env: { IDENTITY_ENDPOINT: `${served.url}/token`, IDENTITY_HEADER: secret },
    asked,
    close: served.close,
  };
}
