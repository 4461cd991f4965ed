import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { examine } from '../../../src/tools/doctor/index.js';
import { az, quote } from '../../../src/tools/doctor/shell.js';
import { rightsNeeded } from '../../../src/tools/onboarding/rights.js';
import { SANDBOX_ACCOUNT_ID } from '../../../src/tools/sandbox/kit/config-source.js';
import { azureWith, configOf } from '../onboarding/support.js';

const VAULT = 'https://team.vault.azure.net';
const HOST = 'team.servicebus.windows.net';
const NAMESPACE_ID = '/subscriptions/s/resourceGroups/bus/providers/Microsoft.ServiceBus/namespaces/team';

const everything = (entry = {}) => ({
  pools: {
    render: {
      accept: ['submit'],
      scale: {
        max: 10,
        queues: {
          frames: { namespace: HOST, queue: 'frames' },
          shots: { namespace: NAMESPACE_ID, topic: 'work', subscription: 'shots' },
        },
      },
      startTask: {
        commandLine: 'true',
        environmentSettings: [{ name: 'TOKEN', value: { keyVault: `${VAULT}/secrets/token` } }],
      },
      certificates: [{ vault: VAULT, name: 'licence' }],
      ...entry,
    },
  },
});

async function troubles({ context }, config) {
  return (await examine(context, configOf(config), Date.now())).filter(({ status }) => status !== 'ok');
}

describe('doctor', () => {
  it('names each right that is taken away in turn, with the command that grants it, and writes nothing', async () => {
    const azure = await azureWith(everything());
    expect(await troubles(azure, everything())).toEqual([]);
    const rights = rightsNeeded(configOf(everything()));
    expect(rights).toHaveLength(12);
    for (const { action, role, optional } of rights) {
      const restore = azure.gate.revoke({ action });
      const found = await troubles(azure, everything());
      expect(found.filter(({ message }) => !message.startsWith('not checked'))).toMatchObject([
        {
          status: optional ? 'warning' : 'failed',
          subject: action,
          fix: expect.stringMatching(new RegExp(`^az role assignment create .* --role '?${role}'? --scope `)),
        },
      ]);
      restore();
    }
    expect(Object.values(azure.gate.writes.user).filter(Boolean)).toEqual([]);
  }, 60_000);

  it("names the rights on a definition's identity, subnet, address and image", async () => {
    const id = (path: string) => `/subscriptions/s/resourceGroups/g/providers/Microsoft.${path}`;
    const identity = id('ManagedIdentity/userAssignedIdentities/nodes');
    const subnetId = id('Network/virtualNetworks/net/subnets/batch');
    const address = id('Network/publicIPAddresses/out');
    const image = id('Compute/galleries/team/images/render/versions/1.0.0');
    const definition = {
      vmSize: 'Standard_D2s_v3',
      identity: { type: 'UserAssigned', userAssignedIdentities: { [identity]: {} } },
      networkConfiguration: {
        subnetId,
        publicIPAddressConfiguration: { provision: 'UserManaged', ipAddressIds: [address] },
      },
      deploymentConfiguration: {
        virtualMachineConfiguration: {
          imageReference: { id: image },
          nodeAgentSkuId: 'batch.node.ubuntu 24.04',
        },
      },
    };
    const config = { pools: { render: { scale: { max: 1 }, definition } } };
    const azure = await azureWith({ pools: { render: { scale: { max: 1 } } } });
    expect(await troubles(azure, config)).toEqual([]);
    const links = [
      ['Microsoft.ManagedIdentity/userAssignedIdentities/assign/action', identity],
      ['Microsoft.Network/virtualNetworks/subnets/join/action', subnetId],
      ['Microsoft.Network/publicIPAddresses/join/action', address],
      ['Microsoft.Compute/galleries/images/versions/read', image],
    ];
    for (const [action] of links) azure.gate.revoke({ action });
    const found = await troubles(azure, config);
    expect(found.map(({ subject, fix }) => [subject, fix.split(' --scope ')[1]])).toEqual(links);
  });

  it('grants a secret, a queue or a renewal on that one alone, as deploy does', async () => {
    const azure = await azureWith(everything());
    for (const action of [
      '*/getSecret/action',
      '*/queues/read',
      '*/topics/subscriptions/read',
      '*/create/action',
    ])
      azure.gate.revoke({ action });
    const fixes = (await troubles(azure, everything())).filter(({ kind }) => kind === 'right');
    expect(fixes.map(({ fix }) => /(tsv\)|namespaces\/team)(\/[\w/]+)"?$/.exec(fix)?.[2]).sort()).toEqual([
      '/certificates/licence',
      '/queues/frames',
      '/secrets/token',
      '/topics/work/subscriptions/shots',
    ]);
  });

  it('asks for reads alone in observe mode', async () => {
    const config = everything({ mode: 'observe' });
    expect(rightsNeeded(configOf(config)).filter(({ write }) => write)).toEqual([]);
    const azure = await azureWith(config);
    azure.gate.revoke({ action: '*/write' });
    expect(await troubles(azure, config)).toEqual([]);
  });

  it('names what does not exist, with the command that creates it', async () => {
    const azure = await azureWith({ pools: { rendre: { scale: { max: 1 } } } });
    const gone = { id: SANDBOX_ACCOUNT_ID.replace(/\w+$/, 'gone') };
    const config = {
      ...everything({ account: 'main' }),
      accounts: { main: { id: SANDBOX_ACCOUNT_ID }, gone },
    };
    const failed = (await troubles(azure, config)).filter(({ status }) => status === 'failed');
    expect(failed.map(({ kind, subject, fix }) => [kind, subject, fix.split(' --')[0]])).toEqual([
      ['pool', 'render', 'az batch pool create'],
      ['account', 'gone', 'az batch account create'],
      ['queue', 'frames', 'az servicebus queue create'],
      ['queue', 'work/shots', 'az servicebus topic subscription create'],
      ['secret', 'token', 'az keyvault secret set'],
      ['certificate', 'licence', 'az keyvault certificate import'],
    ]);
    expect(failed[0].message).toContain('Did you mean "rendre"?');
    expect(failed[3].fix).toContain(
      '--resource-group bus --namespace-name team --topic-name work --name shots',
    );
  });

  it('fails a pool that quota keeps from its max, and warns of pools that must share', async () => {
    const sized = (a: object, b: object) => ({ pools: { a: { scale: a }, b: { scale: b } } });
    const azure = await azureWith(sized({ max: 1 }, { max: 1 }));
    const cores = Number(/\d+/.exec(azure.model.getPool('a').vmSize));
    azure.model.setQuota({ dedicatedCores: 10 * cores, spotCores: 4 * cores });
    expect(await troubles(azure, sized({ max: 10 }, { max: 4, spot: {} }))).toEqual([]);
    expect(await troubles(azure, sized({ max: 10 }, { max: 1 }))).toMatchObject([
      { kind: 'quota', status: 'warning' },
    ]);
    expect(await troubles(azure, sized({ max: 1 }, { max: 10, spot: { share: 0.5 } }))).toMatchObject([
      {
        status: 'failed',
        message: expect.stringMatching(/Spot core quota .* too small for b /),
        fix: expect.stringMatching(
          new RegExp(`^az support .*NewLimit\\W+${5 * cores},\\W+Type\\W+LowPriority`),
        ),
      },
    ]);
  });

  it('warns before the quota of active jobs is reached', async () => {
    const azure = await azureWith();
    azure.model.setQuota({ jobs: 5 });
    for (const id of ['a', 'b', 'c', 'd']) azure.model.addJob({ id, poolInfo: { poolId: 'gone' } });
    expect(await troubles(azure, {})).toMatchObject([
      { status: 'warning', message: expect.stringContaining('4 of its 5 active jobs') },
    ]);
  });

  it("fails where the quota of jobs has no room for a submitter's next", async () => {
    const config = { pools: { render: { accept: ['submit'], scale: { max: 1 } } } };
    const azure = await azureWith(config);
    azure.model.setQuota({ jobs: 1 });
    expect(await troubles(azure, config)).toEqual([]);
    azure.model.addJob({ id: 'job', poolInfo: { poolId: 'render' } });
    expect(await troubles(azure, config)).toMatchObject([
      { status: 'failed', message: expect.stringContaining('1 of its 1 jobs') },
    ]);
  });

  it('does not take a service that is down for a missing right', async () => {
    const config = { pools: { render: { scale: { max: 1 } } } };
    const azure = await azureWith(config);
    azure.gate.setFaults([{ service: 'batch', share: 1 }]);
    expect(await troubles(azure, config)).toMatchObject([
      { kind: 'account', status: 'failed', fix: undefined },
    ]);
  });
});

describe("a fix's arguments", () => {
  it.skipIf(process.platform === 'win32')('reach the command as they are', () => {
    const texts = ["o'brien", '$(echo no)', '`echo no`', 'a;b|c&d', 'two words', '"', '*', '~', '\\', '-x'];
    const commands = texts.map((name) => az('show', { name }));
    const printed = execFileSync('sh', ['-c', `az() { printf '%s\\n' "\${3-$2}"; }\n${commands.join('\n')}`]);
    expect(printed.toString().trimEnd().split('\n')).toEqual([...texts.slice(0, -1), '--name=-x']);
  });

  it("are quoted in PowerShell's way on Windows", () => {
    expect(quote("o'b’s $x", 'win32')).toBe("'o''b’’s $x'");
  });
});
