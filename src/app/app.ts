import { conditionWatch } from './condition-watch.js';
import { withDashboard } from './dashboard/serve.js';
import { createApi } from './http/api.js';
import { Keeper } from './keeper/keeper.js';
import type { App, Services } from './keeper/services.js';
import { receive } from './messages/receive.js';
import { Ticker } from './tick.js';

export function createApp(services: Services): App {
  const keeper = new Keeper(services);
  const ticker = new Ticker(keeper);
  const web = withDashboard(createApi(keeper).fetch, services.signIn);
  return {
    tick: () => ticker.tick(),
    notify: conditionWatch(keeper),
    receive: (delivery) => receive(keeper, delivery),
    fetch: async (request) => web.fetch(request),
  };
}
