// Lets a deployment to the sandbox take effect on the sandbox's own app and watchdog.
import { KEY_HEADER, sameSecret } from '../../../app/http/auth/guard.js';
import type { Services } from '../../../app/keeper/services.js';
import { readSettings, type Settings } from '../../../app/settings.js';
import type { FunctionApps, SiteRunner } from '../arm/deployments/function-apps.js';
import { appSettingsOf } from '../arm/deployments/index.js';
import type { AppName, Hosts } from '../kit/hosts.js';

type Fetch = SiteRunner['fetch'];

function deployedSettings(apps: FunctionApps): Settings | undefined {
  const site = apps.site('app');
  return site && readSettings(appSettingsOf(site));
}

/** Without the parts that a deployment has left out. */
export function asDeployed(services: Services, apps: FunctionApps): Services {
  const { bus, watchdog } = deployedSettings(apps) ?? services;
  return { ...services, bus: bus && services.bus, watchdog: watchdog && services.watchdog };
}

/** A deployment's key opens the app as well as the one that the sandbox printed. */
export function withDeployedKey(fetch: Fetch, apps: FunctionApps, ownKey: string): Fetch {
  return (request) => {
    const [given, site] = [request.headers.get(KEY_HEADER), apps.site('app')];
    if (given && site && sameSecret(given, appSettingsOf(site).POOLKEEPER_ADMIN_KEY ?? ''))
      request.headers.set(KEY_HEADER, ownKey);
    return fetch(request);
  };
}

/** As in Azure, publishing does not start an app that someone has stopped. */
export function siteRunner(hosts: Hosts, fetch: Fetch): SiteRunner {
  const removed = new Set<AppName>();
  return {
    fetch,
    async restart(name) {
      if (!removed.delete(name) && !hosts.hostOf(name)) return;
      await hosts.setRunning(name, false);
      await hosts.setRunning(name, true);
    },
    remove(name) {
      removed.add(name);
      return hosts.setRunning(name, false);
    },
  };
}
