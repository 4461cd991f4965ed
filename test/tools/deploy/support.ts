import { randomUUID } from 'node:crypto';
import { unzipSync, zipSync } from 'fflate';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { azureDeployments } from '../../../src/azure/deployments.js';
import { isoTime } from '../../../src/core/clock.js';
import { BatchModel } from '../../../src/model/batch/index.js';
import { requireConfig } from '../../../src/signals/config.js';
import { adminKeyFor, install } from '../../../src/tools/deploy/install.js';
import { planDeployment } from '../../../src/tools/deploy/plan.js';
import { appSettingsOf, deploymentsProvider } from '../../../src/tools/sandbox/arm/deployments/index.js';
import { armStandIn } from '../../../src/tools/sandbox/arm/index.js';
import { azureAccess } from '../../../src/tools/terminal/azure-access.js';
import { HOME, newEstate, resource, rolesOf } from '../../infra/support.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { Rig } from '../../support/rig.js';
import { startWire } from '../../support/wire.js';

export const account = resource('Microsoft.Batch/batchAccounts', 'farm', HOME);
const ZIP = zipSync({ 'host.json': Buffer.from('{}'), 'package.json': Buffer.from('{}') });

const WATCHDOG_ZIP = zipSync({ 'host.json': Buffer.from('{}'), 'watchdog.js': Buffer.from('') });

export const configText = (config: object) =>
  stringify({ version: 1, accounts: { main: { id: account.id } }, ...config });

/** Resource Manager, each Function App's publishing service and, once it is published, the real app. */
export async function startAzure(others: object[] = []) {
  const wire = await startWire();
  onTestFinished(() => wire.close());
  const existing = [account, ...others];
  const estate = newEstate(() => existing);
  const providers = [deploymentsProvider(estate), { routes: [], resources: () => existing }];
  const rig = new Rig();
  const accounts = existing
    .filter(({ type }) => type === account.type)
    .map(({ id, name }) => {
      rig.models.set(name, new BatchModel({ start: rig.clock.now() }));
      return { id, model: rig.models.get(name), batchUrl: `https://${name}.batch.invalid` };
    });
  const armUrl = await wire.serveArm(armStandIn({ accounts, clock: rig.clock, gate: wire.gate, providers }));
  const newSite = () => ({
    uploads: 0,
    failingUploads: 0,
    published: false,
    success: 4,
    reports: Infinity,
    files: {},
  });
  /** `answer` speaks in the app's place, where it gives a reply. */
  const site = { ...newSite(), starting: 1, answer: (_path: string): Response | undefined => undefined };
  const watchdog = newSite();
  const outcomes = new Map<string, number[]>();
  const adminKey = () => appSettingsOf(estate.all('Microsoft.Web/sites')[0]).POOLKEEPER_ADMIN_KEY;
  const refusal = (status: number) => new Response(null, { status });

  async function publishing(site: typeof watchdog, request: Request) {
    const { pathname } = new URL(request.url);
    if (request.headers.get('authorization') !== `Bearer ${wire.gate.tokens.app.arm}`) return refusal(401);
    const steps = outcomes.get(pathname);
    if (steps) {
      const status = steps.length > 1 ? steps.shift() : steps[0];
      site.published ||= status === site.success;
      if (site.reports-- <= 0) return refusal(404);
      return Response.json({ status, status_text: status === 3 ? 'InaccessibleStorageException' : '' });
    }
    // Flex Consumption has no /api/zipdeploy.
    if (request.method !== 'POST' || pathname !== '/api/publish') return refusal(404);
    if (request.headers.get('content-type') !== 'application/zip') return refusal(415);
    site.files = unzipSync(new Uint8Array(await request.arrayBuffer()));
    const works = site.uploads++ >= site.failingUploads && 'host.json' in site.files;
    const id = randomUUID();
    outcomes.set(`/api/deployments/${id}`, [1, works ? site.success : 3]);
    return Response.json(id, { status: 202 });
  }

  /** No timer runs here. sandbox.test.ts has real ones. */
  function working() {
    const at = isoTime(rig.clock.now());
    const watchdog = { ranAt: at, heartbeats: [{ account: 'main', at }] };
    return Response.json({ now: at, passes: [{ kind: 'account', name: 'main', at }], watchdog });
  }

  function app(request: Request) {
    if (request.headers.has('authorization')) throw new Error("The app was sent the user's token.");
    if (!site.published) return refusal(404);
    const path = new URL(request.url).pathname.replace('/api/v1', '');
    const answer = path === '/health/detail' ? working() : site.answer(path);
    if (answer) return answer;
    return site.starting-- > 0 ? refusal(503) : rig.newInstance({ adminKey: adminKey() }).fetch(request);
  }

  const routes = {
    'https://*-watchdog.scm.azurewebsites.net': await wire.serve({
      fetch: (request) => publishing(watchdog, request),
    }),
    'https://*.scm.azurewebsites.net': await wire.serve({ fetch: (request) => publishing(site, request) }),
    'https://*.azurewebsites.net': await wire.serve({ fetch: app }),
  };
  const caFile = scratchFile('ca.pem', wire.tls.ca);
  const tokens = { arm: wire.gate.tokens.app.arm };
  const endpoints = scratchFile('endpoints.json', JSON.stringify({ armUrl, routes, caFile, tokens }));
  return {
    estate,
    site,
    watchdog,
    rig,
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

/** The command's steps in this process, where waiting takes no time. */
export async function steps(others?: object[], subscription?: string) {
  const azure = await startAzure(others);
  const port = azureDeployments((await azureAccess({ cloud: 'public', endpoints: azure.endpoints })).context);
  const plan = (config: object, options: object = { location: 'westeurope' }) =>
    planDeployment(
      { config: requireConfig(configText(config), 'config'), name: 'pk', subscription, options },
      port,
    );
  async function run(
    config: object,
    options?: object,
    { rotate = false, wait = (_ms: number): unknown => undefined } = {},
  ) {
    const planned = await plan(config, options);
    const payload = {
      zip: ZIP,
      watchdogZip: planned.parameters.watchdog ? WATCHDOG_ZIP : undefined,
      config: { text: configText(config), query: { via: 'file' } },
      adminKey: await adminKeyFor(planned, port, rotate),
    };
    return install(planned, payload, {
      azure: port,
      clock: azure.rig.clock,
      wait: async (ms) => void (await wait(ms)),
      progress() {},
    });
  }
  const outside = (principalId?: string) =>
    rolesOf(azure.estate, principalId).filter(({ scope }) => !scope.includes('/rg-pk/'));
  return {
    ...azure,
    plan,
    run,
    roles: (principalId?: string) =>
      outside(principalId).map(({ role, scope }) => `${role}: ${scope.split('/').at(-1)}`),
  };
}
