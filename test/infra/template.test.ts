import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { sourcesHash } from '../../scripts/infra-sources.mjs';
import { readSettings, SETTINGS } from '../../src/app/settings.js';
import { ROLE_IDS } from '../../src/core/rights.js';
import { DERIVED, OPTION_NAMES } from '../../src/tools/deploy/options.js';
import { ROLES, TEMPLATE } from '../../src/tools/deploy/template.js';
import { appSettingsOf } from '../../src/tools/sandbox/arm/deployments/index.js';
import { Rig } from '../support/rig.js';
import { ADMIN_KEY, allows, deployed, HOME, OTHER, resource, rolesOf } from './support.js';

const CLIENT = '22222222-2222-4222-8222-222222222222';
const SUBMITTER = '33333333-3333-4333-8333-333333333333';
const account = resource('Microsoft.Batch/batchAccounts', 'farm');
const vault = resource('Microsoft.KeyVault/vaults', 'keys');

it('is compiled from the Bicep as it stands (else: npm run infra)', () => {
  expect(TEMPLATE.metadata.sourcesHash).toBe(sourcesHash());
});

it('has the parameters that deploy and azd give it', () => {
  const names = Object.keys(TEMPLATE.parameters);
  expect([...DERIVED, ...OPTION_NAMES].sort()).toEqual(names.sort());
  const { parameters } = JSON.parse(readFileSync('infra/main.parameters.json', 'utf8'));
  expect(names).toEqual(expect.arrayContaining(Object.keys(parameters)));
});

it('knows each role that doctor names, by the same id', () => {
  // For this one, the template defines a smaller role of its own.
  const assigned = Object.entries(ROLE_IDS).filter(
    ([role]) => !['Network Contributor', 'Contributor'].includes(role),
  );
  for (const [role, id] of assigned) expect([role, ROLES.get(role)?.id]).toEqual([role, id]);
});

describe('the app settings', () => {
  /** For a laptop, the sandbox or a cloud that poolkeeper does not know. */
  const NOT_FOR_AZURE = [
    'POOLKEEPER_STORAGE_CONNECTION_STRING',
    'POOLKEEPER_SERVICE_BUS',
    'POOLKEEPER_ARM_URL',
    'POOLKEEPER_ROUTES',
    'POOLKEEPER_ENTRA_AUTHORITY',
    'POOLKEEPER_CA_CERTIFICATES',
  ];
  const AT_THEIR_DEFAULTS = ['POOLKEEPER_WATCHDOG_CONTAINER'];

  it('are all that the code reads', () => {
    const given = appSettingsOf(deployed({ entraClientId: CLIENT }).one('Web/sites'));
    const unset = SETTINGS.map(({ name }) => name).filter((name) => !(name in given));
    expect(unset.sort()).toEqual([...NOT_FOR_AZURE, ...AT_THEIR_DEFAULTS].sort());
    expect(readSettings(given)).toMatchObject({ warnings: [], signIn: { entra: { audience: CLIENT } } });
  });

  it('name a container and queues that exist and that the identity may use', () => {
    const { estate, one } = deployed();
    const { storage, container, bus, clientId } = readSettings(appSettingsOf(one('Web/sites')));
    const [store, namespace] = [one('Storage/storageAccounts'), one('ServiceBus/namespaces')];
    const roles = rolesOf(estate);
    expect(clientId).toBe(one('ManagedIdentity/userAssignedIdentities').properties.clientId);
    expect(storage).toEqual({ url: `https://${store.name}.blob.core.windows.net` });
    expect(bus.address).toEqual({ namespace: `${namespace.name}.servicebus.windows.net` });

    const packages = one('Web/sites').properties.functionAppConfig.deployment.storage.value.split('/').at(-1);
    for (const name of [container, packages]) {
      const { id, type } = estate.require(`${store.id}/blobServices/default/containers/${name}`);
      expect(allows(roles, `${type}/blobs/write`, id)).toBe(true);
    }
    const queues = [bus.requestQueue, bus.rejectedQueue].map((name) =>
      estate.require(`${namespace.id}/queues/${name}`),
    );
    for (const { id } of queues)
      for (const verb of ['send', 'receive'])
        expect(allows(roles, `Microsoft.ServiceBus/namespaces/messages/${verb}/action`, id)).toBe(true);
    expect(queues[1].properties.maxDeliveryCount).toBeGreaterThanOrEqual(2000);
  });

  it.each([[''], [CLIENT]])(
    'trust the platform’s sign-in only where it is on (client id "%s")',
    (entraClientId) => {
      const { one } = deployed({ entraClientId });
      const { platform, globalValidation } = one('Web/sites/config').properties;
      expect(platform.enabled).toBe(entraClientId !== '');
      expect(readSettings(appSettingsOf(one('Web/sites'))).signIn.appServiceAuth).toBe(platform.enabled);
      expect(globalValidation.unauthenticatedClientAction).toBe('AllowAnonymous');
    },
  );
});

describe('secrets', () => {
  it('leaves identity as the only way in', () => {
    const { estate, one } = deployed();
    const each = (type: string, field: string) =>
      estate.all(`Microsoft.${type}`).map(({ properties }) => properties[field]);
    expect(each('Storage/storageAccounts', 'allowSharedKeyAccess')).toEqual([false, false]);
    expect(one('ServiceBus/namespaces').properties.disableLocalAuth).toBe(true);
    expect(each('Insights/components', 'DisableLocalAuth')).toEqual([true, true]);
    expect(each('Web/sites/basicPublishingCredentialsPolicies', 'allow')).toEqual(Array(4).fill(false));
    expect(JSON.stringify(TEMPLATE)).not.toMatch(/\blist[A-Z]\w*\(/);
  });

  it('passes the admin key through secure parameters to one app setting, and nowhere else', () => {
    const { estate, outputs, one } = deployed();
    expect(appSettingsOf(one('Web/sites')).POOLKEEPER_ADMIN_KEY).toBe(ADMIN_KEY);
    expect(JSON.stringify([estate.all(), outputs]).split(ADMIN_KEY)).toHaveLength(2);
    const { parameters, template } = TEMPLATE.resources.app.properties;
    expect(JSON.stringify({ ...parameters, adminKey: undefined })).not.toContain('adminKey');
    for (const { adminKey } of [TEMPLATE.parameters, template.parameters]) {
      expect(adminKey.type).toBe('securestring');
      expect(adminKey).not.toHaveProperty('defaultValue');
    }
  });
});

describe('roles', () => {
  const outside = (estate) => rolesOf(estate).filter(({ scope }) => scope.includes(OTHER));

  it('reach accounts and vaults in another subscription, once however often they are named', () => {
    const grants = [{ scope: vault.id.toUpperCase(), role: 'Key Vault Reader' }];
    const parameters = { batchAccountIds: [account.id, account.id], vaultIds: [vault.id], grants };
    const { estate } = deployed(parameters, [account, vault]);
    deployed(parameters, [], estate);
    expect(outside(estate).map(({ role, scope }) => [role, scope])).toEqual([
      ['poolkeeper VM Size Reader', `/subscriptions/${OTHER}`],
      ['Azure Batch Data Contributor', account.id.toLowerCase()],
      ['Key Vault Reader', vault.id.toLowerCase()],
    ]);
  });

  it('only read in an observe-only deployment, whichever were asked for', () => {
    const grants = [...ROLES.keys()].map((role) => ({ scope: vault.id, role }));
    const actions = (observeOnly) =>
      outside(deployed({ observeOnly, grants, batchAccountIds: [account.id] }, [account, vault]).estate)
        .flatMap((role) => role.actions)
        .filter((action) => !/\/(read|(readMetadata|getSecret)\/action)$/.test(action));
    expect(actions(true)).toEqual([]);
    expect(actions(false)).toContain('Microsoft.Discovery/supercomputers/nodePools/write');
  });

  it.each([
    ['ServiceFabric/managedClusters', 'nodeTypes', 'Service Fabric Managed Cluster Contributor'],
    ['Discovery/supercomputers', 'nodePools', 'poolkeeper Discovery Operator'],
    ['NetworkCloud/kubernetesClusters', 'agentPools', 'poolkeeper NetworkCloud Operator'],
  ])('let the app scale the one %s child that is named', (type, children, role) => {
    const parent = resource(`Microsoft.${type}`, 'parent');
    const child = (name) => `${parent.id}/${children}/${name}`;
    const roles = rolesOf(deployed({ grants: [{ scope: child('ours'), role }] }, [parent]).estate);
    const mayWrite = (name) => allows(roles, `${parent.type}/${children}/write`, child(name));
    expect([mayWrite('ours'), mayWrite('theirs')]).toEqual([true, false]);
  });

  it('let Flex Consumption count the request queue, which it starts the function by', () => {
    const { estate, one } = deployed();
    const requests = `${one('ServiceBus/namespaces').id}/queues/requests`;
    expect(allows(rolesOf(estate), 'Microsoft.ServiceBus/namespaces/*/read', requests)).toBe(true);
  });

  it('go on a resource group alone, where that is the scope', () => {
    const scope = vault.id.split('/', 5).join('/');
    const { estate } = deployed({ grants: [{ scope, role: 'Reader' }] }, [vault]);
    expect(outside(estate).map((role) => role.scope)).toEqual([scope.toLowerCase()]);
  });

  it('let a submitter send requests and take replies, and nothing else', () => {
    const { estate } = deployed({ submitterIds: [SUBMITTER, SUBMITTER], replyQueues: ['team/answers'] });
    expect(rolesOf(estate, SUBMITTER).map(({ role, scope }) => [role, scope.split('/').at(-1)])).toEqual([
      ['Azure Service Bus Data Sender', 'requests'],
      ['Azure Service Bus Data Receiver', 'team~answers'],
    ]);
  });
});

it("delivers a vault's certificate events to the request queue, by the topic's identity", () => {
  const { estate, one } = deployed({ vaultIds: [vault.id] }, [vault]);
  const topic = one('EventGrid/systemTopics');
  const { deliveryWithResourceIdentity, filter } = one(
    'EventGrid/systemTopics/eventSubscriptions',
  ).properties;
  const queue = deliveryWithResourceIdentity.destination.properties.resourceId;
  expect(topic).toMatchObject({ location: vault.location, properties: { source: vault.id } });
  expect(queue).toBe(`${one('ServiceBus/namespaces').id}/queues/requests`);
  expect(filter.includedEventTypes).toContain('Microsoft.KeyVault.CertificateNewVersionCreated');
  expect(rolesOf(estate, topic.identity.principalId)).toMatchObject([
    { role: 'Azure Service Bus Data Sender', scope: queue.toLowerCase() },
  ]);
});

it('closes storage, Service Bus and the app behind private endpoints, under the longest name', () => {
  const { estate, one } = deployed({ name: 'x'.repeat(24), privateNetworking: true, privateApi: true });
  for (const type of ['Storage/storageAccounts', 'ServiceBus/namespaces', 'Web/sites'])
    expect(one(type).properties.publicNetworkAccess).toBe('Disabled');
  expect(one('Web/sites').properties.virtualNetworkSubnetId).toBe(
    `${one('Network/virtualNetworks').id}/subnets/app`,
  );
  expect(one('ServiceBus/namespaces/networkRuleSets').properties.trustedServiceAccessEnabled).toBe(true);
  expect(estate.all('Microsoft.Network/privateDnsZones').map(({ name }) => name)).toEqual([
    'privatelink.blob.core.windows.net',
    'privatelink.servicebus.windows.net',
    'privatelink.azurewebsites.net',
  ]);
});

it('makes nothing that belongs to Service Bus when told to do without', () => {
  const parameters = {
    serviceBus: false,
    privateNetworking: true,
    vaultIds: [vault.id],
    replyQueues: ['answers'],
  };
  const { estate, one, outputs } = deployed(parameters, [vault]);
  expect(JSON.stringify(estate.all())).not.toMatch(/service_?bus|EventGrid/i);
  expect(readSettings(appSettingsOf(one('Web/sites')))).toMatchObject({ bus: undefined, warnings: [] });
  expect(outputs.SERVICE_BUS_NAMESPACE.value).toBe('');
  expect(rolesOf(estate)).toContainEqual(expect.objectContaining({ role: 'Key Vault Reader' }));
});

it('runs both apps on the version of Node that is asked for', () => {
  const versions = (parameters: object) =>
    deployed(parameters)
      .estate.all('Microsoft.Web/sites')
      .map(({ properties }) => properties.functionAppConfig.runtime.version);
  expect([versions({}), versions({ nodeVersion: '22' })]).toEqual([
    ['24', '24'],
    ['22', '22'],
  ]);
});

describe('a new Batch account', () => {
  const id = `/subscriptions/${HOME}/resourceGroups/rg-poolkeeper/providers/Microsoft.Batch/batchAccounts/fresh`;
  const keyVaultReference = { id: vault.id, url: 'https://keys.vault.azure.net/' };
  const [poolAllocationMode, storageAccountId, tags] = ['UserSubscription', '/a/store', { team: 'risk' }];
  const newBatchAccounts = [
    { id, poolAllocationMode, keyVaultReference, storageAccountId, tags, starterPool: { id: 'first' } },
  ];

  it('has its vault, storage, tags and an empty pool, and the app may manage it', () => {
    const { estate } = deployed({ newBatchAccounts });
    expect(estate.require(id)).toMatchObject({
      tags,
      properties: { poolAllocationMode, keyVaultReference, autoStorage: { storageAccountId } },
    });
    expect(estate.require(`${id}/pools/first`).properties.scaleSettings.fixedScale.targetDedicatedNodes).toBe(
      0,
    );
    expect(allows(rolesOf(estate), 'Microsoft.Batch/batchAccounts/pools/write', id)).toBe(true);
  });

  it('does not have its pool set back to no nodes by the next azd up', () => {
    const starterPoolsMade = deployed({ newBatchAccounts }).outputs.STARTER_POOLS_MADE.value;
    expect(deployed({ newBatchAccounts, starterPoolsMade }).one('Batch/batchAccounts/pools')).toBeUndefined();
  });
});

describe('alerts', () => {
  const { estate, one } = deployed({ alertEmails: ['ops@example.org'] });

  /** The log alerts that these lines, as one window of the app's traces, would fire. */
  const fired = (lines: string[]) =>
    estate.all('Microsoft.Insights/scheduledQueryRules').flatMap(({ name, properties }) => {
      if (properties.scopes[0] !== one('Insights/components').id) return [];
      const [{ query, operator, threshold }] = properties.criteria.allOf;
      const pattern = new RegExp(/^traces \| where message matches regex "(.*)"$/.exec(query)[1]);
      const count = lines.filter((line) => pattern.test(line)).length;
      const fires = { LessThan: count < threshold, GreaterThanOrEqual: count >= threshold }[operator];
      return fires ? name.replace(/-poolkeeper.*/, '') : [];
    });

  it("fire on the app's real log lines, and on their absence", async () => {
    const rig = new Rig({ services: ({ logs }) => ({ telemetry: (line) => void logs.push(line) }) });
    const window = async () => {
      rig.logs.length = 0;
      await rig.run('5m');
      return fired(rig.logs);
    };
    expect(await window()).toEqual(['no-pass']);
    await rig.configure({ pools: { render: { scale: { max: 3, fixed: 1 } } } });
    expect(await window()).toEqual([]);
    await rig.configure({
      pools: { render: { scale: { max: 3, fixed: 1 }, startTask: { commandLine: 'exit 1' } } },
    });
    const later = [];
    for (let windows = 0; windows < 6; windows++) later.push(...(await window()));
    expect(new Set(later)).toEqual(new Set(['needs-a-person']));
    expect(later.length).toBeGreaterThan(1);
  });

  it('watch the rejected queue and both dead-letter queues, and reach the people named', () => {
    const [group] = estate.all('Microsoft.Insights/actionGroups');
    const alerts = estate.all('Microsoft.Insights/metricAlerts').map(({ properties }) => properties);
    expect(
      alerts.map(({ criteria: { allOf } }) => [allOf[0].metricName, allOf[0].dimensions[0].values]),
    ).toEqual([
      ['IncomingMessages', ['rejected']],
      ['DeadletteredMessages', ['requests', 'rejected']],
    ]);
    expect(alerts[0].actions).toEqual([{ actionGroupId: group.id }]);
    expect(group.properties.emailReceivers).toMatchObject([{ emailAddress: 'ops@example.org' }]);
  });
});
