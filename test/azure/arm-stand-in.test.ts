import type { Pool } from '@azure/arm-batch';
import { describe, expect, it } from 'vitest';
import { azureAccounts } from '../../src/azure/accounts.js';
import { MINUTE } from '../../src/core/clock.js';
import { ACCOUNT_ID, IMAGE, poolBody, startAccount, SUBSCRIPTION } from './account.js';

const POOL = `${ACCOUNT_ID}/pools/render`;
const IDENTITY = `/subscriptions/${SUBSCRIPTION}/resourceGroups/farm/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;

const machine = { imageReference: IMAGE, nodeAgentSkuId: 'batch.node.ubuntu 24.04' };
const plain = {
  vmSize: 'Standard_D2s_v3',
  deploymentConfiguration: { virtualMachineConfiguration: machine },
};
const sized = (targetDedicatedNodes: number) => ({ scaleSettings: { fixedScale: { targetDedicatedNodes } } });

/** With `secret` left out, this is what must come back. */
function fullPool(secret?: string) {
  const hidden = <T extends object>(fields: T) => (secret === undefined ? {} : fields);
  const registry = { registryServer: 'fx.example', userName: 'fx', ...hidden({ password: secret }) };
  const identityReference = { resourceId: IDENTITY };
  const rule = { priority: 150, access: 'Deny', sourceAddressPrefix: '*', sourcePortRanges: ['1-9'] };
  const ports = { backendPort: 22, frontendPortRangeStart: 1000, frontendPortRangeEnd: 1100 };
  const share = { accountName: 'fx', azureFileUrl: 'https://fx.example/s', relativeMountPath: 'share' };
  const blobs = { accountName: 'fx', containerName: 'c', relativeMountPath: 'blobs' };
  const cifs = { source: '//nas', userName: 'fx', relativeMountPath: 'nas' };
  const extension = { name: 'e', publisher: 'p', type: 't', settings: { scope: 'task', password: 'public' } };
  return {
    identity: { type: 'UserAssigned', userAssignedIdentities: { [IDENTITY]: {} } },
    displayName: 'Render',
    vmSize: 'STANDARD_D4S_V3',
    taskSlotsPerNode: 4,
    interNodeCommunication: 'Enabled',
    taskSchedulingPolicy: { nodeFillType: 'Pack' },
    targetNodeCommunicationMode: 'Simplified',
    metadata: [{ name: 'owner', value: 'fx' }],
    scaleSettings: {
      fixedScale: { targetDedicatedNodes: 1, targetLowPriorityNodes: 2, resizeTimeout: 'PT30M' },
    },
    deploymentConfiguration: {
      virtualMachineConfiguration: {
        imageReference: { id: '/subscriptions/s/images/render' },
        nodeAgentSkuId: 'batch.node.windows amd64',
        licenseType: 'Windows_Server',
        windowsConfiguration: { enableAutomaticUpdates: false },
        dataDisks: [{ lun: 0, diskSizeGB: 64, caching: 'ReadOnly', storageAccountType: 'StandardSSD_LRS' }],
        diskEncryptionConfiguration: { targets: ['OsDisk', 'TemporaryDisk'] },
        nodePlacementConfiguration: { policy: 'Zonal' },
        osDisk: { ephemeralOSDiskSettings: { placement: 'CacheDisk' } },
        containerConfiguration: { type: 'DockerCompatible', containerRegistries: [registry] },
        extensions: [
          { ...extension, enableAutomaticUpgrade: true, ...hidden({ protectedSettings: { secret } }) },
        ],
      },
    },
    networkConfiguration: {
      subnetId: '/subscriptions/s/subnets/nodes',
      dynamicVnetAssignmentScope: 'job',
      publicIPAddressConfiguration: { provision: 'UserManaged', ipAddressIds: ['/subscriptions/s/ips/1'] },
      endpointConfiguration: {
        inboundNatPools: [{ name: 'ssh', protocol: 'TCP', ...ports, networkSecurityGroupRules: [rule] }],
      },
    },
    startTask: {
      commandLine: 'setup',
      userIdentity: { userName: 'fx' },
      maxTaskRetryCount: -1,
      waitForSuccess: false,
      resourceFiles: [{ httpUrl: 'https://fx.example/setup', filePath: 'setup', identityReference }],
      containerSettings: { imageName: 'setup', workingDirectory: 'ContainerImageDefault', registry },
    },
    userAccounts: [
      {
        name: 'fx',
        elevationLevel: 'Admin',
        linuxUserConfiguration: { uid: 1, gid: 1, ...hidden({ sshPrivateKey: secret }) },
        windowsUserConfiguration: { loginMode: 'Interactive' },
        ...hidden({ password: secret }),
      },
    ],
    mountConfiguration: [
      { azureFileShareConfiguration: { ...share, ...hidden({ accountKey: secret }) } },
      { azureBlobFileSystemConfiguration: { ...blobs, ...hidden({ sasKey: secret }) } },
      { cifsMountConfiguration: { ...cifs, ...hidden({ password: secret }) } },
      { nfsMountConfiguration: { source: 'nas:/x', relativeMountPath: 'nfs' } },
    ],
  } as Pool;
}

describe('Resource Manager', () => {
  it('leads from the subscriptions to the data plane, whatever the letter case', async () => {
    const { arm, wire, batchUrl } = await startAccount();
    const subscriptions = await arm('GET', '/subscriptions?api-version=2022-12-01');
    expect(subscriptions.body.value).toMatchObject([{ subscriptionId: SUBSCRIPTION }]);
    const ofType = async (type: string) => {
      const query = `api-version=2021-04-01&$filter=resourceType eq '${type}'`;
      return (await arm('GET', `/subscriptions/${SUBSCRIPTION}/resources?${query}`)).body.value;
    };
    expect(await ofType('microsoft.batch/batchaccounts')).toMatchObject([{ id: ACCOUNT_ID }]);
    expect(await ofType('Microsoft.KeyVault/vaults')).toEqual([]);
    const accounts = await arm(
      'GET',
      `/subscriptions/${SUBSCRIPTION}/providers/Microsoft.Batch/batchAccounts`,
    );
    expect(accounts.body.value).toMatchObject([{ name: 'main' }]);
    expect(await azureAccounts(wire.context).getAccount(ACCOUNT_ID.toUpperCase())).toMatchObject({
      batchUrl,
    });
  });

  it('refuses what Azure refuses, with its code', async () => {
    const { arm, wire } = await startAccount();
    const put = (properties: object) => ['PUT', POOL, { properties: { ...plain, ...properties } }] as const;
    const cases: [code: string, method: string, path: string, body?: unknown, headers?: object][] = [
      ['InvalidApiVersionParameter', 'GET', `${ACCOUNT_ID}?api-version=1999-01-01`],
      ['ResourceNotFound', 'GET', `${ACCOUNT_ID}2/pools`],
      ['PoolNotFound', 'PATCH', POOL, {}],
      [
        'InvalidAuthenticationToken',
        'GET',
        POOL,
        undefined,
        { authorization: `Bearer ${wire.gate.tokens.user.batch}` },
      ],
      ['InvalidRequestContent', 'PUT', POOL, '{'],
      ['InvalidRequestBody', ...put({ colour: 'red' })],
      ['InvalidRequestBody', ...put({ taskSlotsPerNode: '2' })],
      ['InvalidRequestBody', ...put({ scaleSettings: { fixedScale: {}, autoScale: { formula: '' } } })],
      ['InvalidPropertyValue', ...put({ taskSlotsPerNode: 9 })],
      ['MissingRequiredProperty', ...put({ userAccounts: [{ name: 'fx' }] })],
      ['CertificateRetired', ...put({ certificates: [{ id: `${ACCOUNT_ID}/certificates/sha1-abc` }] })],
      [
        'InvalidApplicationPackageReferences',
        ...put({ applicationPackages: [{ id: `${ACCOUNT_ID}/applications/x` }] }),
      ],
    ];
    for (const [code, ...request] of cases) {
      expect((await arm(...request)).body.error?.code, JSON.stringify(request)).toBe(code);
    }
    expect((await arm('GET', `${ACCOUNT_ID}/pools`)).body.value).toEqual([]);
  });
});

describe('a pool in Resource Manager', () => {
  it('comes back with every field but its secrets, and takes the same definition again', async () => {
    const { armSdk, arm, batch } = await startAccount();
    const pools = armSdk().poolOperations;
    await pools.create('farm', 'main', 'render', fullPool('hunter2'));
    expect(await pools.get('farm', 'main', 'RENDER')).toMatchObject(fullPool());
    const onDataPlane = await batch('GET', '/pools/render');
    expect(onDataPlane.body).toMatchObject({
      targetLowPriorityNodes: 2,
      taskSchedulingPolicy: { nodeFillType: 'Pack' },
      startTask: { userIdentity: { username: 'fx' } },
      virtualMachineConfiguration: {
        imageReference: { virtualMachineImageId: '/subscriptions/s/images/render' },
      },
    });
    expect(onDataPlane.text + (await arm('GET', POOL)).text).not.toContain('hunter2');
    expect(await pools.create('farm', 'main', 'render', fullPool('hunter2'))).toMatchObject(fullPool());
  });

  it("shows a data-plane pool with Azure's defaults, and takes back what it showed", async () => {
    const { arm, model, clock } = await startAccount();
    model.addPool(poolBody('render', { targetDedicatedNodes: 2, startTask: { commandLine: 'x' } }));
    clock.advance(5 * MINUTE);
    const { body } = await arm('GET', POOL);
    expect(body.properties).toMatchObject({
      vmSize: 'STANDARD_D2S_V3',
      allocationState: 'Steady',
      interNodeCommunication: 'Disabled',
      taskSchedulingPolicy: { nodeFillType: 'Spread' },
      startTask: { waitForSuccess: true, userIdentity: { autoUser: { elevationLevel: 'NonAdmin' } } },
    });
    expect((await arm('PUT', POOL, body)).body.properties).toMatchObject({
      allocationState: 'Steady',
      ...sized(2),
    });
  });

  it('keeps what a PATCH omits and drops what a PUT omits, its nodes included', async () => {
    const { arm, model, clock } = await startAccount();
    const metadata = [{ name: 'a', value: 'b' }];
    await arm('PUT', POOL, {
      properties: { ...plain, ...sized(2), metadata, startTask: { commandLine: 'x' } },
    });
    clock.advance(5 * MINUTE);
    await arm('PATCH', POOL, { properties: { startTask: {} } });
    expect(model.getPool('render')).toMatchObject({ metadata, target: { dedicated: 2 } });
    expect(model.getPool('render').startTask).toBeUndefined();
    await arm('PUT', POOL, { properties: plain });
    expect(model.getPool('render')).toMatchObject({ metadata: [], target: { dedicated: 0 } });
  });

  it('changes its VM size only when empty, and only from API version 2024-07-01 on', async () => {
    const { armSdk, clock } = await startAccount();
    const update = (pool: Pool, version?: string) =>
      armSdk(version).poolOperations.update('farm', 'main', 'render', pool);
    await armSdk().poolOperations.create('farm', 'main', 'render', { ...plain, ...sized(1) });
    clock.advance(5 * MINUTE);
    const larger = { vmSize: 'STANDARD_D4S_V3' };
    await expect(update(larger, '2024-07-01')).rejects.toMatchObject({ statusCode: 409 });
    await update(sized(0));
    clock.advance(5 * MINUTE);
    await expect(update(larger)).rejects.toMatchObject({ code: 'PropertyCannotBeUpdated' });
    expect(await update(larger, '2024-07-01')).toMatchObject(larger);
  });

  it('is guarded by If-Match and If-None-Match', async () => {
    const pools = (await startAccount()).armSdk().poolOperations;
    const put = (options: object) => pools.create('farm', 'main', 'render', plain, options);
    const { etag } = await put({ ifNoneMatch: '*' });
    await expect(put({ ifNoneMatch: '*' })).rejects.toMatchObject({ statusCode: 412 });
    await pools.update(
      'farm',
      'main',
      'render',
      { metadata: [{ name: 'a', value: 'b' }] },
      { ifMatch: etag },
    );
    await expect(put({ ifMatch: etag })).rejects.toMatchObject({ statusCode: 412 });
  });

  it('refuses a second resize whole, until the first is stopped', async () => {
    const { arm, model, clock } = await startAccount();
    await arm('PUT', POOL, { properties: { ...plain, ...sized(2) } });
    const autoScale = { formula: '$TargetDedicatedNodes = 0;', evaluationInterval: 'PT5M' };
    const change = { properties: { scaleSettings: { autoScale }, metadata: [{ name: 'a', value: 'b' }] } };
    expect((await arm('PATCH', POOL, change)).status).toBe(409);
    expect(model.getPool('render').metadata).toEqual([]);
    await arm('POST', `${POOL}/stopResize`);
    clock.advance(5 * MINUTE);
    expect((await arm('PATCH', POOL, change)).body.properties).toMatchObject(change.properties);
    expect((await arm('POST', `${POOL}/disableAutoScale`)).body.properties).toMatchObject(sized(0));
  });

  it('is deleted as a long-running operation, whatever If-Match says', async () => {
    const { arm, clock } = await startAccount();
    await arm('PUT', POOL, { properties: { ...plain, ...sized(1) } });
    clock.advance(5 * MINUTE);
    const { headers } = await arm('DELETE', POOL, undefined, { 'if-match': 'W/"0x0"' });
    const { pathname, search } = new URL(headers.get('location')!);
    expect((await arm('GET', pathname + search)).status).toBe(202);
    clock.advance(5 * MINUTE);
    expect((await arm('GET', pathname + search)).status).toBe(200);
    expect((await arm('DELETE', POOL)).status).toBe(204);
  });
});

it('lets a pool use a package once it is uploaded and active, and honours allowUpdates', async () => {
  const blobs = new Set<string>();
  const { armSdk, model } = await startAccount({
    packageStorage: { uploadUrl: (name) => `blob:${name}`, isUploaded: (name) => blobs.has(`blob:${name}`) },
  });
  const { applicationOperations: apps, applicationPackageOperations: packages, poolOperations } = armSdk();
  const app = ['farm', 'main', 'blender'] as const;
  const activate = () => packages.activate(...app, '4.2', { format: 'zip' });
  await apps.create(...app, { parameters: { displayName: 'Blender', allowUpdates: false } });
  await expect(apps.update(...app, { defaultVersion: '4.2' })).rejects.toMatchObject({ statusCode: 409 });
  const { storageUrl = '' } = await packages.create(...app, '4.2');
  await expect(activate()).rejects.toMatchObject({ code: 'ApplicationPackageBlobNotFound' });
  blobs.add(storageUrl);
  expect(await activate()).toMatchObject({ state: 'Active' });
  await expect(packages.create(...app, '4.2')).rejects.toMatchObject({ statusCode: 409 });
  const updated = await apps.update(...app, { defaultVersion: '4.2' });
  expect(updated).toMatchObject({ displayName: 'Blender', defaultVersion: '4.2' });
  await poolOperations.create('farm', 'main', 'render', {
    ...plain,
    applicationPackages: [{ id: updated.id! }],
  });
  expect(model.getPool('render').applicationPackages).toEqual([{ applicationId: 'blender' }]);
  await expect(apps.delete(...app)).rejects.toMatchObject({ code: 'ApplicationPackagesNotEmpty' });
});
