import { receive } from '../intake/receive.js';
import { conditionWatch } from '../notify/watch.js';
import { Keeper } from './keeper.js';
import { lazyPort } from './lazy-port.js';
import type { App, Services } from './services.js';
import { Ticker } from './tick.js';

async function loadWeb(keeper: Keeper): Promise<Pick<App, 'fetch'>> {
  const { createApi } = await import('../api/api.js');
  const { withDashboard } = await import('../dashboard/serve.js');
  const web = withDashboard(createApi(keeper).fetch);
  return { fetch: async (request) => web.fetch(request) };
}

export function createApp(services: Services): App {
  const keeper = new Keeper(services);
  const ticker = new Ticker(keeper);
  // The platform may run the timer and the queue on instances that never see a request.
  const web = lazyPort(() => loadWeb(keeper));
  return {
    tick: () => ticker.tick(),
    notify: conditionWatch(keeper),
    receive: (delivery) => receive(keeper, delivery),
    fetch: (request) => web.fetch(request),
  };
}
