import { ServiceBusClient } from '@azure/service-bus';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DEFAULT_MACHINE } from '../../../src/tools/sandbox/arm/sample-pools.js';
import { loopbackAgent } from '../../../src/tools/terminal/loopback-agent.js';
import { fetchThrough } from '../../support/https.js';
import { SANDBOX_ACCOUNT_ID, testSandbox } from '../../support/sandbox.js';

const NAMESPACE = 'farm.servicebus.windows.net';
const ids = (things: { id: string }[]) => things.map(({ id }) => id).sort();

describe('what the sandbox creates', () => {
  const pools = {
    'nf-*': {
      scale: { max: 5, queues: { a: { namespace: NAMESPACE, topic: 'runs', subscription: 'all' } } },
    },
    'nf-sample': { scale: { max: 5 } },
    big: {
      scale: { max: 5 },
      startTask: {
        commandLine: 'setup',
        environmentSettings: [{ name: 'KEY', value: { keyVault: 'https://kv.vault.azure.net/secrets/key' } }],
      },
      definition: { taskSlotsPerNode: 4, scaleSettings: { fixedScale: { targetDedicatedNodes: 2 } } },
    },
  };

  it('makes each pool as defined, and one of its own for a glob', async () => {
    const { batch, broker, vault } = await testSandbox({ pools });
    expect(ids((await batch('GET', '/pools')).body.value)).toEqual(['big', 'nf-1', 'nf-sample']);
    expect((await batch('GET', '/pools/big')).body).toMatchObject({
      taskSlotsPerNode: 4,
      targetDedicatedNodes: 2,
      startTask: { commandLine: 'setup', environmentSettings: [{ name: 'KEY', value: expect.any(String) }] },
    });
    expect(broker.has('runs/Subscriptions/all')).toBe(true);
    expect(vault.versions('Secret', 'key')).toHaveLength(1);
  });

  it('makes a pool whose definition has tags, and fields that Azure has dropped', async () => {
    const { virtualMachineConfiguration } = DEFAULT_MACHINE.deploymentConfiguration;
    const dataDisks = [{ lun: 0, diskSizeGB: 64, storageAccountType: 'Premium_LRS' }];
    const definition = {
      ...DEFAULT_MACHINE,
      deploymentConfiguration: { virtualMachineConfiguration: { ...virtualMachineConfiguration, dataDisks } },
      tags: { team: 'render' },
      resourceTags: { team: 'old' },
      applicationLicenses: ['maya'],
      targetNodeCommunicationMode: 'Simplified',
    };
    const { arm } = await testSandbox({ pools: { old: { scale: { max: 5 }, definition } } });
    const { tags, properties } = (await arm('GET', `${SANDBOX_ACCOUNT_ID}/pools/old?api-version=2025-06-01`))
      .body;
    expect(tags).toEqual({ team: 'render' });
    expect(properties.deploymentConfiguration.virtualMachineConfiguration.dataDisks).toMatchObject([
      { managedDisk: { storageAccountType: 'Premium_LRS' } },
    ]);
  });

  it('makes only accounts and queues when empty', async () => {
    const { model, broker, arm } = await testSandbox({ pools, empty: true });
    expect(model.listPools()).toEqual([]);
    expect(broker.has('runs/Subscriptions/all')).toBe(true);
    expect((await arm('GET', SANDBOX_ACCOUNT_ID)).body.properties).toMatchObject({
      dedicatedCoreQuota: 10_000,
      lowPriorityCoreQuota: 10_000,
      dedicatedCoreQuotaPerVMFamilyEnforced: false,
      poolQuota: 500,
      activeJobAndJobScheduleQuota: 1000,
    });
  });

  it('keeps two sandboxes in one process apart', async () => {
    const [one, two] = await Promise.all(
      [1, 2].map((fixed) => testSandbox({ pools: { p: { scale: { max: 5, fixed } } } })),
    );
    await one!.advance('2m');
    expect([one!.nodes('p'), two!.nodes('p')]).toEqual([1, 0]);
    await two!.advance('2m');
    expect([one!.nodes('p'), two!.nodes('p')]).toEqual([1, 2]);
    expect(
      (await one!.api('GET', '/pools', undefined, { 'x-functions-key': two!.ready.adminKey })).status,
    ).toBe(401);
  });

  it('has linked storage, so an application package can be uploaded and activated', async () => {
    const { arm, standIns } = await testSandbox({ empty: true });
    const version = `${SANDBOX_ACCOUNT_ID}/applications/tool/versions/1`;
    const activate = async () => (await arm('POST', `${version}/activate`, { format: 'zip' })).status;
    await arm('PUT', `${SANDBOX_ACCOUNT_ID}/applications/tool`, {});
    const { storageUrl } = (await arm('PUT', version, {})).body.properties;
    expect(await activate()).toBeGreaterThanOrEqual(400);
    const upload = { method: 'PUT', headers: { 'x-ms-blob-type': 'BlockBlob' }, body: 'zip' };
    expect((await fetchThrough(standIns.agent)(storageUrl, upload)).status).toBe(201);
    expect(await activate()).toBe(200);
  });

  it.each([
    [{}, 'has no pool'],
    [{ p: { scale: { max: 0 } } }, 'its max is 0'],
    [{ p: { mode: 'observe', scale: { max: 1 } } }, 'observe mode'],
  ])('refuses a trace that could never finish on %j', async (pools, why) => {
    const trace = [{ submitSeconds: 0, durationSeconds: 1, count: 1 }];
    await expect(testSandbox({ pools, trace })).rejects.toThrow(why);
  });

  it('resolves no outside name', async () => {
    await expect(fetchThrough(loopbackAgent(''))('https://nowhere.invalid')).rejects.toThrow(
      'has no stand-in',
    );
  });
});

describe('end to end', () => {
  it('buys 20 slots for 200 messages at 10 a slot, and gives them back when the queue is empty', async () => {
    const queues = { frames: { namespace: NAMESPACE, queue: 'frames', messagesPerSlot: 10 } };
    const sandbox = await testSandbox({ pools: { render: { scale: { max: 100, queues } } } });
    const client = new ServiceBusClient(sandbox.ready.serviceBus.connectionString);
    onTestFinished(() => client.close());

    await client.createSender('frames').sendMessages(Array.from({ length: 200 }, (_, body) => ({ body })));
    await sandbox.advance('5m');
    expect(sandbox.nodes('render')).toBe(20);

    const receiver = client.createReceiver('frames', { receiveMode: 'receiveAndDelete' });
    for (let left = 200; left > 0;) left -= (await receiver.receiveMessages(left)).length;
    await sandbox.until(() => sandbox.nodes('render') === 0);
    expect(sandbox.logged).toEqual([]);
  });

  it('runs a pass for a message, without waiting for the timer', async () => {
    const sandbox = await testSandbox({ pools: { render: { scale: { max: 5, fixed: 3 } } } });
    await sandbox.send({ version: 1, type: 'evaluate', pool: 'render' });
    expect(sandbox.model.getPool('render').target.dedicated).toBe(3);
  });

  it("passes on the vault's events about certificates and no others, as the deployment does", async () => {
    const { vault, broker } = await testSandbox({ empty: true });
    vault.setSecret('password', { value: 'x' });
    vault.addCertificate('server');
    expect(broker.peek('requests', 9).map(({ body }) => JSON.parse(String(body)).subject)).toEqual([
      'server',
    ]);
  });

  it('plays a demo in which every pool gets a decision and no task is interrupted', async () => {
    const sandbox = await testSandbox();
    await sandbox.advance('8m');
    expect(new Set(sandbox.journal.flatMap(({ pool }) => pool ?? []))).toEqual(
      new Set(ids(sandbox.model.listPools())),
    );
    expect(sandbox.model.figures().tasksCompleted).toBeGreaterThan(0);
    expect(sandbox.model.figures().tasksInterrupted).toBe(0);
    expect(sandbox.logged).toEqual([]);
    // The demo has a certificate running out, on purpose.
    expect(JSON.stringify(sandbox.journal)).toContain('CertificateExpiry');
  });

  it('submits each task of a trace at its own second, and sums up once the pool is at its minimum', async () => {
    const trace = [{ submitSeconds: 303, durationSeconds: 36, count: 3 }];
    const sandbox = await testSandbox({
      trace,
      pools: { warm: { scale: { min: 1, max: 1 } }, other: { scale: { max: 1 } } },
    });
    await sandbox.advance('7m');
    expect(await sandbox.summary).toMatchObject({
      tasks: 3,
      busyNodeHours: 0.03,
      meanWaitSeconds: 36,
      resizes: 1,
    });
  });

  it("keeps a trace's widths, on a node that fits them where there is no config", async () => {
    const trace = [{ submitSeconds: 0, durationSeconds: 36, count: 2, slots: 6 }];
    const sandbox = await testSandbox({ trace });
    await sandbox.advance('5m');
    expect(sandbox.model.getPool('trace')).toMatchObject({ vmSize: 'standard_d8ds_v5', slotsPerNode: 8 });
    expect(sandbox.model.listNodes('trace')).toHaveLength(2);
    expect(sandbox.model.exactTaskCounts('trace').slots.succeeded).toBe(12);
    expect(sandbox.logged).toEqual([]);
  });
});

describe('control calls', () => {
  const fixed = { render: { scale: { max: 5, fixed: 3 } } };
  const states = (nodes: { state: string }[]) => nodes.map(({ state }) => state).sort();

  it('counts requests and paid time, in model time', async () => {
    const { control, advance } = await testSandbox({ pools: fixed });
    await advance('100s');
    const { body } = await control('GET', '/stats');
    expect(body).toEqual({
      now: '2024-01-01T00:01:40.000Z',
      requests: { batch: expect.any(Number), arm: expect.any(Number), serviceBus: 0, keyVault: 0 },
      apiVersions: { batch: ['2025-06-01'], batchManagement: ['2025-06-01'] },
      poolkeeperApiVersions: { batch: ['2025-06-01'], batchManagement: ['2025-06-01'] },
      tasksInterrupted: 0,
      workersInterrupted: 0,
      paidNodeSeconds: 3 * 25,
    });
    expect(body.requests.batch).toBeGreaterThan(10);
  });

  it("tells poolkeeper's API versions from a user's, and gives a pool old certificates", async () => {
    const { control, advance, ready, standIns, model } = await testSandbox({ pools: fixed });
    const thumbprints = ['ab'.repeat(20)];
    await fetchThrough(standIns.agent)(`${ready.batchUrl}/pools?api-version=2022-10-01.16.0`, {
      headers: { authorization: `Bearer ${ready.tokens.batch}` },
    });
    expect((await control('PUT', '/old-certificates', { pool: 'render', thumbprints })).status).toBe(200);
    expect(model.listCertificateReferences()).toEqual([{ poolId: 'render', thumbprints }]);
    await advance('20s');
    const { apiVersions, poolkeeperApiVersions } = (await control('GET', '/stats')).body;
    expect(apiVersions.batch).toEqual(['2022-10-01.16.0', '2024-07-01.20.0', '2025-06-01']);
    expect(poolkeeperApiVersions.batch).toEqual(['2024-07-01.20.0', '2025-06-01']);
  });

  it('counts the workers that are removed while a message is in flight', async () => {
    const queues = { jobs: { namespace: 'sandbox.servicebus.windows.net', queue: 'jobs' } };
    const { control, model, broker, advance } = await testSandbox({
      pools: { render: { scale: { ...fixed.render.scale, queues } } },
    });
    const removeOne = async () => {
      model.removeNodes('render', [model.listNodes('render')[0].id], {});
      return (await control('GET', '/stats')).body.workersInterrupted;
    };
    await advance('4m');
    broker.send('jobs', [{ body: 'x' }]);
    expect(await removeOne()).toBe(0);
    await advance('3m');
    broker.receive('jobs', 1);
    expect(await removeOne()).toBe(1);
  });

  it('fails a service until the faults are cleared', async () => {
    const sandbox = await testSandbox({ pools: fixed });
    await sandbox.control('PUT', '/faults', [{ service: 'batch', share: 1, status: 503 }]);
    await sandbox.advance('20s');
    expect((await sandbox.batch('GET', '/pools')).status).toBe(503);
    expect(sandbox.model.getPool('render').target.dedicated).toBe(0);
    await sandbox.control('PUT', '/faults', []);
    await sandbox.until(() => sandbox.nodes('render') === 3);
  });

  it('sets one quota and leaves the other', async () => {
    const { control, arm } = await testSandbox({ empty: true });
    await control('PUT', '/quota', { dedicatedCores: 8 });
    const { properties } = (await arm('GET', SANDBOX_ACCOUNT_ID)).body;
    expect(properties).toMatchObject({ dedicatedCoreQuota: 8, lowPriorityCoreQuota: 10_000 });
  });

  it('preempts and breaks nodes without counting their tasks as interrupted, and fails new ones', async () => {
    const { control, model, advance, submit } = await testSandbox({ empty: true });
    model.addPool({ id: 'p', vmSize: 'standard_d2s_v3', targetLowPriorityNodes: 3 });
    submit('p', 3, '1h');
    await advance('4m');
    expect((await control('POST', '/preempt', { pool: 'p', count: 1 })).body.nodes).toHaveLength(1);
    await control('POST', '/break-nodes', { pool: 'P', count: 1 });
    await control('PUT', '/new-nodes', { pool: 'p', fail: true });
    model.resize('p', { dedicated: 1, spot: 3 });
    await advance('4m');
    expect(states(model.listNodes('p'))).toEqual(['preempted', 'running', 'starttaskfailed', 'unusable']);
    expect((await control('GET', '/stats')).body.tasksInterrupted).toBe(0);
  });

  it('refuses a bad call by saying what is wrong', async () => {
    const accounts = { a: { id: `${SANDBOX_ACCOUNT_ID}a` }, b: { id: `${SANDBOX_ACCOUNT_ID}b` } };
    const twin = (account: string) => ({ id: 'render', account, scale: { max: 1 } });
    const { control } = await testSandbox({
      config: { version: 1, accounts, pools: { a: twin('a'), b: twin('b') } },
    });
    const cases = [
      ['PUT', '/faults', '[', 400, 'must be JSON'],
      ['PUT', '/faults', [{ service: 'batch', share: 2 }], 400, 'share'],
      ['PUT', '/faults', [{ service: 'bath', share: 1 }], 400, 'batch'],
      ['PUT', '/faults', ' '.repeat(70_000), 413, '64 KB'],
      ['PUT', '/quota', {}, 400, 'dedicatedCores, spotCores or jobs'],
      ['PUT', '/quota', { account: 'c', spotCores: 1 }, 404, 'no account "c"'],
      ['POST', '/preempt', { pool: 'rendr', count: 1 }, 404, 'Did you mean render?'],
      ['POST', '/break-nodes', { pool: 'render', count: 1 }, 400, 'several accounts (a, b)'],
      ['PUT', '/new-nodes', { pool: 'render' }, 400, 'fail'],
      ['GET', '/stat', undefined, 404, 'GET /stats'],
    ] as const;
    for (const [method, path, body, status, words] of cases) {
      expect((await control(method, path, body)).body).toMatchObject({
        status,
        detail: expect.stringContaining(words),
      });
    }
    expect((await control('GET', '/stats', undefined, {})).status).toBe(401);
    expect((await control('GET', '/stats', undefined, { 'x-functions-key': 'wrong' })).status).toBe(401);
  });
});
