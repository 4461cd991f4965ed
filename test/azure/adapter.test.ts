import { describe, expect, it } from 'vitest';
import { azureAccounts } from '../../src/azure/accounts.js';
import { azureBatch } from '../../src/azure/batch/index.js';
import { azureDefinitions } from '../../src/azure/definitions.js';
import { azureDiscovery } from '../../src/azure/discovery.js';
import { MINUTE } from '../../src/core/clock.js';
import { ACCOUNT_ID, against, poolBody, sleeper, startAccount } from './account.js';

describe('the adapters', () => {
  it("ask once for a token, in Batch's own scope", async () => {
    const { wire, batchUrl } = await startAccount();
    const asked: unknown[] = [];
    const credential = {
      getToken: (scopes: string | string[]) => (asked.push(scopes), wire.context.credential.getToken(scopes)),
    };
    const port = azureBatch({ ...wire.context, credential }, batchUrl);
    await Promise.all([port.listPools(), port.listJobs('open')]);
    await port.listPools();
    expect(asked).toEqual([['https://batch.core.windows.net//.default']]);
  });

  it.each([
    [429, { kind: 'throttled', retryAfterMs: 1000 }],
    [503, { kind: 'unavailable' }],
    [403, { kind: 'denied' }],
  ])('try each call once when the answer is %i', async (status, failure) => {
    const { wire, port } = await startAccount();
    wire.gate.setFaults((['batch', 'arm'] as const).map((service) => ({ service, share: 1, status })));
    await expect(port.listPools()).rejects.toMatchObject({ name: 'AzureError', status, ...failure });
    await expect(port.stopResize('render')).rejects.toMatchObject({ status, ...failure });
    await expect(azureAccounts(wire.context).getAccount(ACCOUNT_ID)).rejects.toMatchObject(failure);
    expect(wire.gate.requests).toMatchObject({ batch: 2, arm: 1 });
  });

  it('give up on a server or a credential that never answers', async () => {
    const { wire, port, accounts } = await against(() => new Promise(() => {}));
    wire.context.requestTimeoutMs = 50;
    const credential = { getToken: () => new Promise<never>(() => {}) };
    const unsigned = azureBatch({ ...wire.context, credential }, wire.context.cloud.armUrl);
    const timeout = { kind: 'unavailable', code: 'Timeout' };
    await expect(port.listPools()).rejects.toMatchObject(timeout);
    await expect(port.stopResize('render')).rejects.toMatchObject(timeout);
    await expect(accounts.getAccount(ACCOUNT_ID)).rejects.toMatchObject(timeout);
    await expect(unsigned.listPools()).rejects.toMatchObject(timeout);
  });

  it("say what failed in Batch's words, without the request id", async () => {
    const { port } = await startAccount();
    await expect(port.stopResize('nope')).rejects.toThrow(
      /^Could not stop the resize of pool nope: The pool nope does not exist\. \(404 PoolNotFound\)$/,
    );
  });

  it('send jobs and tasks exactly as they were written', async () => {
    const { model, port } = await startAccount();
    const job = { id: 'shot', poolInfo: { poolId: 'render' }, constraints: { maxWallClockTime: 'P1DT2H' } };
    const task = sleeper('a', 1, {
      userIdentity: { username: 'fx' },
      containerSettings: { imageName: 'blender', registry: { username: 'fx', password: 'hunter2' } },
      environmentSettings: [{ name: '__proto__', value: '2027-01-05T02:00:00Z' }],
    });
    await port.addJob(job);
    await port.addTasks('shot', [task]);
    expect(model.jobRecord('shot').body).toEqual(job);
    expect(model.taskRecord('shot', 'a').body).toEqual(task);
    await expect(port.addTasks('shot', [sleeper('b', 1, { comandLine: 'x' })])).rejects.toMatchObject({
      kind: 'invalid',
      message: expect.stringContaining('comandLine'),
    });
  });

  it.each(['..', '', 'shot/tasks', 'shot?x=1'])('keep the id "%s" from naming something else', async (id) => {
    const { model, port } = await startAccount();
    model.addJob({ id: 'shot', poolInfo: { poolId: 'render' } });
    await expect(port.getJob(id)).rejects.toMatchObject({ kind: expect.stringMatching(/invalid|notFound/) });
  });
});

describe('a reply that cannot be trusted', () => {
  async function realNode() {
    const { model, clock, batch } = await startAccount();
    model.addPool(poolBody('render', { targetDedicatedNodes: 1 }));
    clock.advance(5 * MINUTE);
    return (await batch('GET', '/pools/render/nodes')).body.value[0];
  }

  it.each(['runningTasksCount', 'isDedicated', 'schedulingState'])(
    'marks a node that lacks %s as unreadable',
    async (field) => {
      const node = { ...(await realNode()), state: 'running', [field]: undefined };
      const { port } = await against((c) => c.json({ value: [node] }));
      const unreadable = `the reply has no usable ${field} for ${node.id}`;
      expect(await port.listNodes('render')).toMatchObject([{ id: node.id, state: 'unknown', unreadable }]);
    },
  );

  it.each(['unusable', 'leavingpool', 'rebooting', 'upgradingos', 'deallocated'])(
    'is not blinded by a node that is %s and has no counts',
    async (state) => {
      const node = { ...(await realNode()), state, runningTasksCount: undefined };
      const { port } = await against((c) => c.json({ value: [node] }));
      expect(await port.listNodes('render')).toMatchObject([{ state, runningTasks: 0 }]);
    },
  );

  it('reads a state from a later API version as unknown', async () => {
    const node = { ...(await realNode()), state: 'hibernating' };
    const { port } = await against((c) => c.json({ value: [node] }));
    expect(await port.listNodes('render')).toMatchObject([
      { state: 'unknown', unreadable: expect.any(String) },
    ]);
  });

  it('never passes for an empty list, a zero count or no quota', async () => {
    const properties = { accountEndpoint: 'main', poolQuota: 1, activeJobAndJobScheduleQuota: 1 };
    const { port, accounts } = await against((c) =>
      c.json({ location: 'eastus', properties, taskCounts: {} }),
    );
    const incomplete = { kind: 'unavailable', code: 'IncompleteReply' };
    await expect(port.listJobs('open')).rejects.toMatchObject(incomplete);
    await expect(port.taskCounts('shot')).rejects.toMatchObject(incomplete);
    await expect(accounts.getAccount(ACCOUNT_ID)).rejects.toMatchObject(incomplete);
  });

  it('is not quoted when it is cut off', async () => {
    const headers = { 'content-type': 'application/json' };
    const { port } = await against(() => new Response('{"value":[{"secret":"hunter2', { headers }));
    const failure = await port.listPools().catch((error) => error);
    expect(failure.kind).toBe('unavailable');
    expect(failure.message).not.toContain('hunter2');
  });

  it('is not followed to another origin, or round in a circle', async () => {
    const other = await startAccount();
    const away = await against((c) => c.json({ value: [], 'odata.nextLink': `${other.batchUrl}/pools` }));
    const circle = await against((c) => c.json({ value: [], 'odata.nextLink': c.req.url }));
    await expect(away.port.listPools()).rejects.toThrow('next page');
    await expect(circle.port.listPools()).rejects.toThrow('next page');
    expect(other.wire.gate.requests.batch).toBe(0);
  });

  it('is not followed that way in Resource Manager either', async () => {
    const other = await startAccount();
    for (const link of [() => other.wire.context.cloud.armUrl, (url: string) => url]) {
      const { context } = (await against((c) => c.json({ value: [], nextLink: link(c.req.url) }))).wire;
      await expect(azureDefinitions(context).listPoolsJson(ACCOUNT_ID)).rejects.toThrow('next page');
      await expect(azureDiscovery(context).subscriptions()).rejects.toThrow('next page');
    }
    expect(other.wire.gate.requests.arm).toBe(0);
  });

  it('leaves a task that Batch did not mention to be tried again', async () => {
    const { port } = await against((c) => c.json({ value: [{ status: 'Success', taskId: 'b' }] }));
    const results = await port.addTasks('shot', [sleeper('a'), sleeper('b')]);
    expect(results.map(({ outcome }) => outcome)).toEqual(['failed', 'added']);
  });
});
