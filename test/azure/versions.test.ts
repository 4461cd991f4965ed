import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { azureAccounts } from '../../src/azure/accounts.js';
import { azureDefinitions } from '../../src/azure/definitions.js';
import { API_VERSIONS } from '../../src/core/api-versions.js';
import { MINUTE } from '../../src/core/clock.js';
import { TEMPLATE } from '../../src/tools/deploy/template.js';
import { ACCOUNT_ID, against, poolBody, startAccount } from './account.js';

const NEW = 'api-version=2025-06-01';

describe("Batch's API version", () => {
  it('is 2025-06-01 on both planes, and an older one only for old certificates', async () => {
    const { wire, model, port } = await startAccount();
    const [accounts, definitions] = [azureAccounts(wire.context), azureDefinitions(wire.context)];
    const sent = () => Object.values(wire.gate.apiVersions).map((versions) => [...versions]);
    model.addPool(poolBody('p', { startTask: { commandLine: 'true' } }));
    await Promise.all([port.listPools(), port.listJobs('open'), port.patchPool('p', { startTask: null })]);
    await port.resize('p', { dedicated: 1, spot: 0 }, 'taskcompletion');
    await accounts.getAccount(ACCOUNT_ID);
    await Promise.all([definitions.listPoolsJson(ACCOUNT_ID), definitions.listApplications(ACCOUNT_ID)]);
    expect(await accounts.listVmSizes(ACCOUNT_ID, 'eastus')).toContainEqual(
      expect.objectContaining({ name: 'standard_hc44rs', cores: 44, endOfLife: Date.parse('2027-05-31') }),
    );
    expect(sent()).toEqual([['2025-06-01'], ['2025-06-01']]);
    await port.listCertificateReferences();
    expect(sent()).toEqual([['2025-06-01', '2024-07-01.20.0'], ['2025-06-01']]);
  });

  it('carries new fields both ways, and refuses dropped ones', async () => {
    const { model, port, batch, arm } = await startAccount();
    model.addPool(poolBody('p'));
    const containerSettings = {
      imageName: 'x',
      containerHostBatchBindMounts: [{ source: 'Shared', isReadOnly: true }],
    };
    await port.patchPool('p', { startTask: { commandLine: 'true', containerSettings } });
    expect((await port.getPool('p')).startTask).toMatchObject({ containerSettings });
    expect((await batch('GET', `/pools?$select=id,certificateReferences&${NEW}`)).status).toBe(400);
    for (const properties of [
      { applicationLicenses: [] },
      { resourceTags: {} },
      { targetNodeCommunicationMode: 'Classic' },
      { certificates: [] },
    ])
      expect((await arm('PATCH', `${ACCOUNT_ID}/pools/p?${NEW}`, { properties })).status).toBe(400);
  });
});

it('has every API version of the templates in its one list', () => {
  const found = new Set<string>();
  JSON.stringify(TEMPLATE, (_, value) => {
    if (typeof value?.apiVersion === 'string') found.add(`${value.type.split('/')[0]} ${value.apiVersion}`);
    return value;
  });
  // A resource that is only referred to leaves no version in the compiled template.
  const infra = new URL('../../infra/', import.meta.url);
  for (const file of readdirSync(infra, { recursive: true, encoding: 'utf8' })) {
    const source = file.endsWith('.bicep') ? readFileSync(new URL(file, infra), 'utf8') : '';
    for (const [, provider, version] of source.matchAll(/'(Microsoft\.\w+)\/[\w/]+@([\w-]+)'/g))
      found.add(`${provider} ${version}`);
  }
  const providers = {
    Authorization: ['authorization'],
    Batch: ['batchManagement'],
    EventGrid: ['eventGrid'],
    Insights: ['applicationInsights', 'actionGroups', 'metricAlerts', 'logAlerts'],
    KeyVault: ['keyVaultManagement'],
    ManagedIdentity: ['managedIdentity'],
    Network: ['network', 'privateDns'],
    OperationalInsights: ['logAnalytics'],
    Resources: ['resources', 'modules'],
    ServiceBus: ['serviceBusManagement', 'serviceBusNamespaces'],
    Storage: ['storageManagement'],
    Web: ['web'],
  };
  const listed = Object.entries(providers).flatMap(([name, apis]) =>
    apis.map((api) => `Microsoft.${name} ${API_VERSIONS[api].version}`),
  );
  expect([...found].filter((one) => !listed.includes(one))).toEqual([]);
  expect(found).toContain('Microsoft.Batch 2025-06-01');
});

describe('a timeout', () => {
  it('tells Batch to give up before we do, in reads, next pages and commands', async () => {
    const timeouts: unknown[] = [];
    const { wire, port } = await against(({ req }) => {
      timeouts.push(req.queries('timeout'));
      if (req.method === 'POST') return new Response(null, { status: 202 });
      return Response.json({
        value: [],
        'odata.nextLink': req.query('more') ? undefined : `${req.url}&more=1`,
      });
    });
    wire.context.requestTimeoutMs = 20_000;
    await port.listPools();
    await port.stopResize('p');
    expect(timeouts).toEqual([['15'], ['15'], ['15']]);
  });

  it('ends a slow call in the stand-in, which then has no effect', async () => {
    const { wire, model, batch } = await startAccount();
    wire.gate.setFaults([{ service: 'batch', share: 1, latencyMs: MINUTE }]);
    const reply = await batch('POST', '/pools?timeout=1', poolBody('p'));
    expect([reply.status, reply.body.code, model.listPools()]).toEqual([500, 'OperationTimedOut', []]);
  });
});
