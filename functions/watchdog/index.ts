// The composition root of the deployed watchdog, a Function App of its own.
import { Agent } from 'node:https';
import { ManagedIdentityCredential } from '@azure/identity';
import { trustAuthorities } from '../../src/app/authorities.js';
import { azureContext, basePorts } from '../../src/app/base-ports.js';
import { readSettings } from '../../src/app/settings.js';
import { systemClock } from '../../src/core/clock.js';
import { Watchdog } from '../../src/pools/watchdog/watchdog.js';
import { registerWatchdog } from './register.js';

const settings = readSettings(process.env);
trustAuthorities(settings.authorities, console);
const surroundings = {
  credential: new ManagedIdentityCredential({ clientId: settings.clientId }),
  agent: new Agent({ keepAlive: true }),
  clock: systemClock,
  log: console,
};
registerWatchdog(new Watchdog(basePorts(settings, azureContext(settings, surroundings), surroundings)));
