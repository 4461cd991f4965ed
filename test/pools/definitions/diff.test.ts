import { describe, expect, it } from 'vitest';
import { poolDefinition } from '../../../src/config/definition/index.js';
import { diffDefinition, mergeDefinition } from '../../../src/pools/definitions/diff/index.js';
import { fullLinuxPool, fullWindowsPool, IDENTITY, secret } from './full.js';

const ACCOUNT = '/subscriptions/1/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/farm';
const id = `${ACCOUNT}/pools/render`;
const VM = 'deploymentConfiguration.virtualMachineConfiguration';
const machineOf = (pool) => pool.deploymentConfiguration.virtualMachineConfiguration;
const WITHHELD = ['password', 'accountKey', 'sasKey', 'sshPrivateKey', 'protectedSettings'];

/** The pool as Azure gives it back: without secrets, with its lists turned round and its own additions. */
function readBack(definition) {
  const { body } = mergeDefinition(poolDefinition.parse(definition), { id });
  const live = JSON.parse(JSON.stringify(body), (key, value) => {
    if (WITHHELD.includes(key)) return undefined;
    if (value?.keyVault) return 'resolved-secret';
    if (['vmSize', 'subnetId', 'publisher', 'id'].includes(key)) return value.toUpperCase();
    return Array.isArray(value) ? value.reverse() : value;
  });
  live.identity.userAssignedIdentities = { [IDENTITY.toLowerCase()]: { principalId: 'p', clientId: 'c' } };
  live.properties = {
    taskSlotsPerNode: 1,
    taskSchedulingPolicy: { nodeFillType: 'Spread' },
    allocationState: 'Steady',
    upgradePolicy: { mode: 'Manual' },
    ...live.properties,
    startTask: { maxTaskRetryCount: 0, waitForSuccess: true, ...live.properties.startTask },
  };
  for (const disk of machineOf(live.properties).dataDisks ?? []) {
    Object.assign(disk, { caching: 'None', storageAccountType: 'Standard_LRS', tier: 'P10', ...disk });
  }
  return { id, name: 'render', etag: 'W/"1"', ...live };
}

function changed(change) {
  const definition = fullLinuxPool();
  change(definition);
  return poolDefinition.parse(definition);
}

describe('the difference', () => {
  it.each([fullLinuxPool, fullWindowsPool])(
    'is empty for a pool that was made from the definition',
    (full) => {
      const { properties, ...outer } = readBack(full());
      expect(diffDefinition(poolDefinition.parse(full()), { ...outer, properties })).toEqual([]);
      expect(diffDefinition(poolDefinition.parse(full()), { ...outer, ...properties })).toEqual([]);
      expect(diffDefinition({}, { ...outer, properties })).toEqual([]);
    },
  );

  it('does not count defaults that only one side spells out', () => {
    const bare = { startTask: { commandLine: 'x', resourceFiles: [{ autoStorageContainerName: 'c' }] } };
    const spelt = {
      taskSlotsPerNode: 1,
      interNodeCommunication: 'Disabled',
      metadata: [],
      identity: { type: 'None' },
      startTask: {
        commandLine: 'x',
        resourceFiles: [{ autoStorageContainerName: 'c', fileMode: '770' }],
        userIdentity: { autoUser: { scope: 'pool', elevationLevel: 'nonadmin' } },
        waitForSuccess: true,
      },
    };
    expect(diffDefinition(poolDefinition.parse(bare), spelt)).toEqual([]);
    expect(diffDefinition(poolDefinition.parse(spelt), bare)).toEqual([]);
  });

  it.each([
    [(d) => (d.metadata[1].value = 'pilot'), 'metadata[1].value', 'Pilot', 'pilot', 'inPlace'],
    [(d) => d.metadata.pop(), 'metadata[0]', { name: 'show', value: 'Pilot' }, undefined, 'inPlace'],
    [(d) => delete d.startTask.maxTaskRetryCount, 'startTask.maxTaskRetryCount', 2, 0, 'reboot'],
    [(d) => (d.applicationPackages[0].version = '5'), 'applicationPackages[0].version', '4.2', '5', 'reboot'],
    [(d) => (d.vmSize = 'Standard_D8s_v3'), 'vmSize', 'STANDARD_D4S_V3', 'Standard_D8s_v3', 'emptyPool'],
    [
      (d) => (machineOf(d).imageReference.sku = '24'),
      `${VM}.imageReference.sku`,
      '22_04-lts',
      '24',
      'emptyPool',
    ],
    [(d) => (machineOf(d).dataDisks[1].diskSizeGB = 9), `${VM}.dataDisks[1].diskSizeGB`, 64, 9, 'emptyPool'],
    [
      (d) => delete machineOf(d).extensions[1].settings.port,
      `${VM}.extensions[1].settings.port`,
      22,
      undefined,
      'emptyPool',
    ],
    [(d) => (d.tags = { team: 'Risk' }), 'tags.team', undefined, 'Risk', 'inPlace'],
  ])('finds %s', (change, path, from, to, takes) => {
    expect(diffDefinition(changed(change), readBack(fullLinuxPool()))).toEqual([{ path, from, to, takes }]);
  });

  it("leaves a pool's size alone, and compares an autoscale interval by its length", () => {
    const fixed = readBack(fullLinuxPool());
    const auto = readBack(fullWindowsPool());
    const scale = (scaleSettings) => poolDefinition.parse({ scaleSettings });
    const { autoScale } = fullWindowsPool().scaleSettings;
    auto.properties.scaleSettings.autoScale.evaluationInterval = 'PT300S';
    expect(diffDefinition(scale({ fixedScale: { targetDedicatedNodes: 9 } }), fixed)).toEqual([]);
    expect(diffDefinition(scale({ autoScale }), fixed)).toEqual([]);
    expect(diffDefinition(scale({ autoScale }), auto)).toEqual([]);
    expect(
      diffDefinition(scale({ autoScale: { ...autoScale, evaluationInterval: '6m' } }), auto),
    ).toHaveLength(1);
  });
});

describe('the body to write', () => {
  const live = readBack(fullLinuxPool());

  it('keeps the fields that we do not know, and drops those that Azure reports', () => {
    const { body } = mergeDefinition(
      changed((d) => (machineOf(d).dataDisks[1].diskSizeGB = 9)),
      live,
    );
    expect(Object.keys(body)).toEqual(['identity', 'properties']);
    expect(body.properties.upgradePolicy).toEqual({ mode: 'Manual' });
    expect(machineOf(body.properties).dataDisks[1]).toEqual({
      lun: 1,
      diskSizeGB: 9,
      caching: 'None',
      tier: 'P10',
    });
    expect(body.properties).not.toHaveProperty('allocationState');
    expect(body.properties).not.toHaveProperty('timeouts');
    expect(body.properties.applicationPackages).toEqual([
      { id: `${ACCOUNT}/applications/blender`, version: '4.2' },
    ]);
  });

  it('does not mix two images', () => {
    const { body } = mergeDefinition(
      changed((d) => (machineOf(d).imageReference = { id: '/image' })),
      live,
    );
    expect(machineOf(body.properties).imageReference).toEqual({ id: '/image' });
  });

  it("keeps the live pool's size, and ends no task", () => {
    const fixedScale = { targetDedicatedNodes: 0, nodeDeallocationOption: 'Requeue' };
    const { body } = mergeDefinition(
      changed((d) => (d.scaleSettings = { fixedScale })),
      live,
    );
    expect(body.properties.scaleSettings.fixedScale).toMatchObject({
      targetDedicatedNodes: 1,
      nodeDeallocationOption: 'TaskCompletion',
    });
  });

  it('keeps the references for the moment of writing, and loses no secret', () => {
    const { body, lostSecrets, maybeLostSecrets } = mergeDefinition(
      changed(() => undefined),
      live,
    );
    expect(body.properties.userAccounts[0].password).toEqual(secret('artist'));
    expect(JSON.stringify(body).match(/"keyVault"/g)).toHaveLength(10);
    expect(lostSecrets).toEqual([]);
    expect(maybeLostSecrets).toEqual([`${VM}.extensions[0].protectedSettings`]);
  });

  it('names the withheld secrets that it would lose', () => {
    expect(mergeDefinition({ metadata: [] }, live).lostSecrets).toEqual([
      `${VM}.containerConfiguration.containerRegistries[0].password`,
      'startTask.containerSettings.registry.password',
      'userAccounts[0].password',
      'mountConfiguration[4].azureBlobFileSystemConfiguration.accountKey',
      'mountConfiguration[5].azureBlobFileSystemConfiguration.accountKey',
      'mountConfiguration[2].azureFileShareConfiguration.accountKey',
      'mountConfiguration[1].cifsMountConfiguration.password',
    ]);
  });
});
