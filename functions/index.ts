// The composition root of the deployed app.
import { Agent } from 'node:https';
import { ManagedIdentityCredential } from '@azure/identity';
import { createApp } from '../src/app/app.js';
import { trustAuthorities } from '../src/app/authorities.js';
import { azureServices } from '../src/app/azure-services.js';
import { readSettings } from '../src/app/settings.js';
import { systemClock } from '../src/core/clock.js';
import { registerFunctions } from './register.js';

const settings = readSettings(process.env);
for (const warning of settings.warnings) console.warn(warning);
trustAuthorities(settings.authorities, console);

const services = azureServices(settings, {
  credential: new ManagedIdentityCredential({ clientId: settings.clientId }),
  agent: new Agent({ keepAlive: true }),
  clock: systemClock,
  log: console,
});
registerFunctions(createApp({ ...services, telemetry: console.log }), settings.bus?.requestQueue);
