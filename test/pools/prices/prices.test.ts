import { describe, expect, it } from 'vitest';
import { AzureError } from '../../../src/core/errors.js';
import { accountId, rigWith } from '../../support/rig.js';
import { testSandbox } from '../../support/sandbox.js';

const small = { scale: { max: 1 } };
const pricesIn = async ({ api }) =>
  Object.fromEntries((await api('GET', '/pools')).body.pools.map(({ id, price }) => [id, price]));
const WINDOWS = {
  imageReference: { publisher: 'microsoftwindowsserver', offer: 'windowsserver', sku: '2022-datacenter' },
  nodeAgentSKUId: 'batch.node.windows amd64',
};

describe('prices', () => {
  it("come from Azure's list by size, system and kind, in the chosen currency and less the discount", async () => {
    const accounts = { main: { id: accountId(), discount: 0.5 } };
    const pools = { 'nf-*': small, own: { ...small, price: { dedicated: 7 } } };
    const sandbox = await testSandbox({
      config: { version: 1, currency: 'eur', accounts, pools },
      empty: true,
    });
    const linux = {
      imageReference: { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' },
      nodeAgentSKUId: 'batch.node.ubuntu 24.04',
    };
    const add = (id, vmSize, virtualMachineConfiguration = linux) =>
      sandbox.model.addPool({ id, vmSize, virtualMachineConfiguration });
    add('nf-wide', 'Standard_D32ds_v5');
    add('nf-last-page', 'Standard_NC6s_v3');
    add('nf-windows', 'Standard_D2s_v3', WINDOWS);
    add('nf-unlisted', 'Standard_A2_v2');
    add('own', 'Standard_D2s_v3');
    await sandbox.until(async () => (await sandbox.status('nf-wide'))?.price);

    const listed = (dollars) => ({
      dedicated: expect.closeTo(dollars * 0.9 * 0.5, 5),
      spot: expect.closeTo(dollars * 0.9 * 0.5 * 0.2, 5),
      currency: 'EUR',
      source: 'list',
    });
    expect(await pricesIn(sandbox)).toEqual({
      'nf-wide': listed(1.808),
      'nf-last-page': listed(3.06),
      'nf-windows': listed(0.188),
      'nf-unlisted': null,
      own: { dedicated: 7, spot: 7, currency: 'EUR', source: 'config' },
    });
  });

  async function rigWithOutage(down) {
    const outage = { down };
    const rig = await rigWith({ pools: { render: small } });
    rig.intercept((call, proceed) => {
      if (call.service === 'prices' && outage.down)
        throw new AzureError('unavailable', 'Could not read the list prices');
      return proceed();
    });
    const terms = async () => (await rig.api('GET', '/history')).body.prices;
    const price = async () => (await pricesIn({ api: rig.api.bind(rig) })).render?.dedicated;
    return { rig, outage, terms, price };
  }

  it('are read once a day, however many instances there are', async () => {
    const { rig } = await rigWithOutage(false);
    const reads = () => rig.calls.filter(({ service }) => service === 'prices').length;
    await rig.tick();
    rig.restart();
    await rig.run('1h');
    expect(reads()).toBe(1);
    rig.advance('23h');
    await rig.tick();
    expect(reads()).toBe(2);
  });

  it('stay as last known through an outage and a restart, and the reply says so', async () => {
    const { rig, outage, terms, price } = await rigWithOutage(false);
    await rig.tick();
    const day = new Date(rig.clock.now()).toISOString().slice(0, 10);
    outage.down = true;
    rig.advance('3d');
    rig.restart();
    await rig.tick();
    expect(await price()).toBe(0.096);
    expect((await terms()).warning).toContain(`The last known prices, of ${day}, are used.`);
    outage.down = false;
    await rig.run('16m');
    expect(await terms()).toEqual({ currency: 'USD', note: 'at list prices' });
  });

  it('are unknown, and not 0, until they have been read', async () => {
    const { rig, terms } = await rigWithOutage(true);
    await rig.tick();
    expect((await rig.api('GET', '/pools/render')).body).toMatchObject({ price: null, costPerHour: null });
    expect((await terms()).warning).toContain('no known cost');
  });
});
