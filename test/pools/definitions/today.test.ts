import { expect, it } from 'vitest';
import { MINUTE } from '../../../src/core/clock.js';
import { DefinitionObserver } from '../../../src/pools/definitions/observe-definitions.js';
import { EMPTY_STATE } from '../../../src/pools/state/state.js';
import { CONFIG_READER, requireConfig } from '../../../src/signals/config.js';
import { accountId, configText, rigWith } from '../../support/rig.js';
import { newestPool } from './full.js';

const defined = (machine: object, more: object = {}) => ({
  scale: { max: 1 },
  definition: {
    vmSize: 'Standard_D2s_v3',
    deploymentConfiguration: {
      virtualMachineConfiguration: {
        imageReference: { communityGalleryImageId: '/CommunityGalleries/g/Images/i' },
        nodeAgentSkuId: 'batch.node.ubuntu 24.04',
        ...machine,
      },
    },
    ...more,
  },
});

async function applied(p: object) {
  const config = { pools: { p } };
  const rig = await rigWith(config, { pools: { p: null } });
  expect((await rig.api('POST', '/apply', {})).body).toMatchObject({ ok: true });
  expect((await rig.api('POST', '/plan', configText(config))).body.changes).toEqual([]);
  return rig.definitions.getPoolJson({ accountId: accountId(), poolId: 'p' });
}

it("creates a pool with the newest version's fields, and then finds no difference", async () => {
  const definition = newestPool('communityGalleryImageId');
  const { tags, vmSize: _, ...properties } = definition;
  expect(await applied({ scale: { max: 1 }, definition })).toMatchObject({ tags, properties });
});

it('notes each dropped field, sends none, and moves the kind of a data disk', async () => {
  const dropped = {
    applicationLicenses: ['maya'],
    certificates: [{ id: 'sha1-ab' }],
    resourceTags: { a: 'b' },
    targetNodeCommunicationMode: 'Classic',
  };
  const p = defined({ dataDisks: [{ lun: 0, diskSizeGB: 8, storageAccountType: 'Premium_LRS' }] }, dropped);
  const { ok, diagnostics } = CONFIG_READER.loadConfig(configText({ pools: { p } }));
  expect([ok, diagnostics.map(({ code, message }) => `${code} ${message}`)]).toEqual([
    true,
    ['managedDisk', 'own licences', 'Key Vault', '`tags`', 'simplified'].map((place) =>
      expect.stringMatching(`^dropped-field .*${place}`),
    ),
  ]);
  expect(await applied(p)).toMatchObject({
    properties: {
      deploymentConfiguration: {
        virtualMachineConfiguration: { dataDisks: [{ managedDisk: { storageAccountType: 'Premium_LRS' } }] },
      },
    },
  });
});

it("never puts one process's slow read in the place of another's later one", async () => {
  const p = { scale: { max: 1 }, definition: { applicationPackages: [{ id: 'blender' }] } };
  const [account] = requireConfig(configText({ pools: { p } }), 'config').accounts.values();
  let defaultVersion = '1';
  let answer: () => void;
  let slow = new Promise<void>((resolve) => (answer = resolve));
  const port = {
    async listApplications() {
      const seen = [{ name: 'blender', defaultVersion }];
      await slow;
      return seen;
    },
    listPackages: async () => ['1', '2'].map((version) => ({ version, activatedAt: 1 })),
  };
  const [one, other] = [new DefinitionObserver(port), new DefinitionObserver(port)];
  const read = (observer, definitions, minutes) =>
    observer.read(account, { ...EMPTY_STATE, definitions }, minutes * MINUTE);
  expect(await read(one, undefined, 0)).toBeUndefined();
  [defaultVersion, slow] = ['2', undefined];
  answer();
  const later = await read(other, undefined, 1);
  expect((await read(one, later, 7)).editions).toEqual(later.editions);
});
