import { randomUUID } from 'node:crypto';
import { unzipSync, zipSync } from 'fflate';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { appSettingsOf, deploymentsProvider } from '../../src/sandbox/arm/deployments/index.js';
import { armApp } from '../../src/sandbox/arm/kit.js';
import { subscriptionsProvider } from '../../src/sandbox/arm/subscriptions.js';
import { HOME, newEstate, resource } from '../infra/support.js';
import { runCli, scratchFile } from '../support/cli.js';
import { Rig } from '../support/rig.js';
import { startWire } from '../support/wire.js';

export const account = resource('Microsoft.Batch/batchAccounts', 'farm', HOME);
export const ZIP = zipSync({ 'host.json': Buffer.from('{}'), 'package.json': Buffer.from('{}') });

export const configText = (config: object) =>
  stringify({ version: 1, accounts: { main: { id: account.id } }, ...config });

/** Resource Manager, the Function App's publishing service and, once it is published, the real app. */
export async function startAzure(others: object[] = []) {
  const wire = await startWire();
  onTestFinished(() => wire.close());
  const existing = [account, ...others];
  const estate = newEstate(() => existing);
  const providers = [deploymentsProvider(estate), { routes: [], resources: () => existing }];
  const armUrl = await wire.serveArm(armApp(wire.gate, [subscriptionsProvider(providers), ...providers]));
  const rig = new Rig();
  const site = { uploads: 0, failingUploads: 0, published: false, success: 4, starting: 1 };
  const outcomes = new Map<string, number[]>();
  const adminKey = () => appSettingsOf(estate.all('Microsoft.Web/sites')[0]).POOLKEEPER_ADMIN_KEY;
  const refusal = (status: number) => new Response(null, { status });

  async function publishing(request: Request) {
    const { pathname } = new URL(request.url);
    if (request.headers.get('authorization') !== `Bearer ${wire.gate.tokens.app.arm}`) return refusal(401);
    const steps = outcomes.get(pathname);
    if (steps) {
      const status = steps.length > 1 ? steps.shift() : steps[0];
      site.published ||= status === site.success;
      return Response.json({ status, status_text: status === 3 ? 'InaccessibleStorageException' : '' });
    }
    // Flex Consumption has no /api/zipdeploy.
    if (request.method !== 'POST' || pathname !== '/api/publish') return refusal(404);
    if (request.headers.get('content-type') !== 'application/zip') return refusal(415);
    const files = unzipSync(new Uint8Array(await request.arrayBuffer()));
    const works = site.uploads++ >= site.failingUploads && 'host.json' in files;
    const id = randomUUID();
    outcomes.set(`/api/deployments/${id}`, [1, works ? site.success : 3]);
    return Response.json(id, { status: 202 });
  }

  function app(request: Request) {
    if (request.headers.has('authorization')) throw new Error("The app was sent the user's token.");
    if (!site.published) return refusal(404);
    return site.starting-- > 0 ? refusal(503) : rig.newInstance({ adminKey: adminKey() }).fetch(request);
  }

  const routes = {
    'https://*.scm.azurewebsites.net': await wire.serve({ fetch: publishing }),
    'https://*.azurewebsites.net': await wire.serve({ fetch: app }),
  };
  const caFile = scratchFile('ca.pem', wire.tls.ca);
  const tokens = { arm: wire.gate.tokens.app.arm };
  const endpoints = scratchFile('endpoints.json', JSON.stringify({ armUrl, routes, caFile, tokens }));
  return {
    estate,
    site,
    gate: wire.gate,
    endpoints,
    adminKey,
    async storedConfig() {
      const headers = { 'x-functions-key': adminKey(), accept: 'application/yaml' };
      return (await app(new Request('https://app.test/api/v1/config', { headers }))).text();
    },
    deploy: (config: object, ...flags: string[]) =>
      runCli([
        ...['deploy', scratchFile('config.yaml', configText(config)), '--endpoints', endpoints],
        ...['--package', scratchFile('app.zip', ZIP), ...flags],
      ]),
  };
}
