// The real adapter and SDK, joined to the Resource Manager stand-in without a socket.
import { Agent } from 'node:https';
import type { PipelineRequest } from '@azure/core-rest-pipeline';
import { lazyPort } from '../../src/app/lazy-port.js';
import type { Clock } from '../../src/core/clock.js';
import type { DefinitionsPort } from '../../src/core/ports/definitions.js';
import type { ArmAccount } from '../../src/sandbox/arm/index.js';

async function connect(accounts: ArmAccount[], clock: Clock): Promise<DefinitionsPort> {
  const { createHttpHeaders } = await import('@azure/core-rest-pipeline');
  const { armClientOptions } = await import('../../src/azure/client-options.js');
  const { CLOUDS } = await import('../../src/azure/cloud.js');
  const { azureDefinitions } = await import('../../src/azure/definitions.js');
  const { armStandIn } = await import('../../src/sandbox/arm/index.js');
  const { SandboxGate } = await import('../../src/sandbox/gate.js');
  const gate = new SandboxGate();
  const arm = armStandIn({ accounts, clock, gate });
  const context = {
    credential: gate.credential(),
    cloud: { ...CLOUDS.public, armUrl: 'https://arm.invalid' },
    agent: new Agent(),
    route: (origin: string) => origin,
    requestTimeoutMs: 1000,
  };
  const httpClient = {
    async sendRequest(request: PipelineRequest) {
      const { url, method, headers, body } = request;
      const reply = await arm.request(url, {
        method,
        headers: headers.toJSON(),
        body: body as string | undefined,
      });
      const replyHeaders = createHttpHeaders(Object.fromEntries(reply.headers));
      return { request, status: reply.status, headers: replyHeaders, bodyAsText: await reply.text() };
    },
  };
  return azureDefinitions(context, { ...armClientOptions(context), httpClient });
}

/** Loads the SDK only once it is called, since most tests never do. `accounts` is read at each request. */
export function definitionsInMemory(accounts: ArmAccount[], clock: Clock): DefinitionsPort {
  return lazyPort(() => connect(accounts, clock));
}
