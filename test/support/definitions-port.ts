// The real adapter and SDK, joined to the Resource Manager stand-in without a socket.
import { Agent } from 'node:https';
import { armClientOptions } from '../../src/azure/client-options.js';
import { CLOUDS } from '../../src/azure/cloud.js';
import { azureDefinitions } from '../../src/azure/definitions.js';
import type { Clock } from '../../src/core/clock.js';
import type { DefinitionsPort } from '../../src/core/ports/definitions.js';
import { type ArmAccount, armStandIn } from '../../src/tools/sandbox/arm/index.js';
import { SandboxGate } from '../../src/tools/sandbox/kit/gate.js';
import { inMemoryClient } from './in-memory-client.js';

/** `accounts` is read at each request. */
export function definitionsInMemory(accounts: ArmAccount[], clock: Clock): DefinitionsPort {
  const gate = new SandboxGate();
  const arm = armStandIn({ accounts, clock, gate });
  const context = {
    credential: gate.credential(),
    cloud: { ...CLOUDS.public, armUrl: 'https://arm.invalid' },
    agent: new Agent(),
    route: (origin: string) => origin,
    requestTimeoutMs: 1000,
  };
  const httpClient = inMemoryClient(arm);
  return azureDefinitions(context, { ...armClientOptions(context), httpClient });
}
