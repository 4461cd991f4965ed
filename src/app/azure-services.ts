import { AzureBlobs } from '../azure/blobs.js';
import { azureBus } from '../azure/bus.js';
import { azureDefinitions } from '../azure/definitions.js';
import { azureJson } from '../azure/json/index.js';
import { azurePrices } from '../azure/prices.js';
import { azureQueues } from '../azure/queues.js';
import { azureTargets } from '../azure/targets/index.js';
import { azureContext, basePorts, type Surroundings } from './base-ports.js';
import type { Services } from './keeper/services.js';
import type { Settings } from './settings.js';

/** Joins the app's ports to Azure. Nothing is called until it is used. */
export function azureServices(settings: Settings, surroundings: Surroundings): Services {
  const { bus, adminKey, signIn, watchdog } = settings;
  const context = azureContext(settings, surroundings);
  return {
    ...basePorts(settings, context, surroundings),
    adminKey,
    signIn,
    watchdog: watchdog && new AzureBlobs(context, watchdog.storage, watchdog.container),
    definitions: azureDefinitions(context),
    prices: azurePrices(context, () => surroundings.clock.now()),
    queues: azureQueues(context),
    json: azureJson(context),
    targets: azureTargets(context),
    bus: bus && {
      port: azureBus({ ...bus.address, credential: context.credential }),
      requestQueue: bus.requestQueue,
      rejectedQueue: bus.rejectedQueue,
    },
  };
}
