// Replies of the real Batch, as Microsoft's SDK tests recorded them.
import { expect, it } from 'vitest';
import { DAY, MINUTE } from '../../src/core/clock.js';
import { describeWithShared, readShared } from '../support/shared.js';
import { against, poolBody, sleeper, startAccount } from './account.js';

const FOLDER = 'azure/recordings';
const [OLD, NEW] = ['2024-07-01', '2025-06-01'];
const recorded = (name: string, version: string) =>
  JSON.parse(readShared(`${FOLDER}/${name}.${version}.json`));
const at = (version: string) => `api-version=${version === OLD ? `${OLD}.20.0` : version}`;

async function replaying(name: string, version: string, status = 200) {
  const { 'odata.nextLink': _, ...body } = recorded(name, version);
  return (await against(() => Response.json(body, { status }))).port;
}

/** Their values are words of Batch's own, so their letter case is compared too. */
const WORDS =
  /^(state|schedulingState|allocationState|nodeFillType|jobDefaultOrder|scope|elevationLevel|result|code|lang|onAllTasksComplete|onTaskFailure|dynamicVNetAssignmentScope|protocol|loginMode|vmSize|resizeTimeout|maxWallClockTime|retentionTime)$/;

function shapeOf(value: unknown, name = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => shapeOf(item, name));
  if (name === 'odata.metadata') return String(value).split('#')[1];
  if (typeof value !== 'object' || value === null) return WORDS.test(name) ? value : typeof value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shapeOf(item, key)]));
}

const without = (fields: object, ...names: string[]) =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));

/** What its owner would have sent to make a recorded pool, less all that Batch fills in. */
function madeLike(pool, more: object = {}) {
  const {
    id,
    displayName,
    vmSize,
    metadata,
    startTask,
    userAccounts,
    virtualMachineConfiguration,
    networkConfiguration: network,
  } = pool;
  return {
    ...{ id, displayName, vmSize: vmSize.toUpperCase(), metadata, virtualMachineConfiguration },
    startTask: startTask && { commandLine: startTask.commandLine },
    userAccounts: userAccounts?.map((user) => ({ ...user, password: 'made-up' })),
    networkConfiguration: network && without(network, 'dynamicVNetAssignmentScope'),
    ...more,
  };
}

describeWithShared(
  "Batch's recorded replies",
  () => {
    it('give pools', async () => {
      const [page] = await (await replaying('pools-page', NEW)).listPools();
      expect(page).toMatchObject({
        vmSize: 'standard_d2s_v3',
        fill: 'spread',
        allocation: 'steady',
        current: { dedicated: 4, spot: 0 },
        resizeTimeoutMs: 15 * MINUTE,
        startTask: { waitForSuccess: true },
      });
      expect(page.unreadable).toBeUndefined();
      expect(await (await replaying('pools-extension', NEW)).listPools()).toMatchObject([
        { metadata: [{ name: 'foo' }], extensions: [{ type: 'GenevaMonitoring' }] },
      ]);
      const pool = async (name: string) => (await replaying(name, OLD)).getPool('any');
      expect(await pool('pool-after-enableautoscale')).toMatchObject({
        allocation: 'resizing',
        autoScale: { interval: 'PT7M' },
      });
      expect(await pool('pool-after-disableautoscale')).toMatchObject({
        allocation: 'stopping',
        autoScale: undefined,
      });
      expect(await pool('pool-resize-stopped')).toMatchObject({
        target: { spot: 2 },
        resizeErrors: [{ code: 'ResizeStopped' }],
      });
    });

    it('give nodes', async () => {
      expect(await (await replaying('nodes-creating', OLD)).listNodes('p')).toMatchObject([
        { state: 'creating', bootedAt: undefined, dedicated: true },
      ]);
      const nodes = await (await replaying('nodes-mixed', OLD)).listNodes('p');
      expect(
        nodes.map(({ state, schedulingEnabled, startTaskRun }) => [
          state,
          schedulingEnabled,
          startTaskRun?.result,
        ]),
      ).toEqual([
        ['rebooting', true, 'success'],
        ['reimaging', true, 'success'],
        ['idle', true, 'success'],
        ['deallocating', false, 'success'],
      ]);
    });

    it('give jobs, tasks, counts and a lasting refusal', async () => {
      expect(await (await replaying('jobs', NEW)).listJobs('open')).toMatchObject([
        { state: 'active', poolId: 'dummypool', maxParallelTasks: undefined, usesTaskDependencies: true },
      ]);
      expect(await (await replaying('tasks', NEW)).listTasks('j', { limit: 10 })).toMatchObject({
        complete: true,
        tasks: [{ state: 'active', retentionMs: 7 * DAY }],
      });
      expect(await (await replaying('taskcounts', NEW)).taskCounts('j')).toMatchObject({
        tasks: { active: 0, failed: 5 },
        slots: { failed: 5 },
      });
      await expect((await replaying('error-409', NEW, 409)).listJobNodes('j')).rejects.toMatchObject({
        kind: 'invalid',
        status: 409,
      });
    });

    it.each(['pools-page', 'pools-extension'])(
      "have the shape and letter case of the stand-in's: %s",
      async (name) => {
        const { batch, clock } = await startAccount({ pageSize: 1 });
        const real = recorded(name, NEW);
        expect(
          (await batch('POST', `/pools?${at(NEW)}`, madeLike(real.value[0], { targetDedicatedNodes: 4 })))
            .status,
        ).toBe(201);
        if (real['odata.nextLink']) await batch('POST', '/pools', poolBody('second'));
        clock.advance(5 * MINUTE);
        expect(shapeOf((await batch('GET', `/pools?${at(NEW)}`)).body)).toEqual(shapeOf(real));
      },
    );

    it('show what the stand-in shows when autoscale goes on and off, and when a resize is stopped', async () => {
      const { batch, clock } = await startAccount();
      const [on, off, stopped] = ['after-enableautoscale', 'after-disableautoscale', 'resize-stopped'].map(
        (name) => recorded(`pool-${name}`, OLD),
      );
      const after = async (id: string, call: string, body?: object) => {
        await batch('POST', `/pools/${id}/${call}`, body);
        return (await batch('GET', `/pools/${id}?${at(OLD)}`)).body;
      };
      await batch('POST', `/pools?${at(OLD)}`, madeLike(on));
      const ours = [
        await after(on.id, 'enableautoscale', { autoScaleFormula: on.autoScaleFormula }),
        await after(on.id, 'disableautoscale'),
      ];
      expect(shapeOf(ours)).toEqual(shapeOf([on, off]));
      expect([off.eTag, ours[1].eTag]).toEqual([on.eTag, ours[0].eTag]);

      await batch('POST', `/pools?${at(OLD)}`, madeLike(stopped, { targetLowPriorityNodes: 2 }));
      await after(stopped.id, 'stopresize');
      clock.advance(MINUTE);
      expect(shapeOf((await batch('GET', `/pools/${stopped.id}?${at(OLD)}`)).body)).toEqual(shapeOf(stopped));
    });

    it("have the shape and letter case of the stand-in's nodes", async () => {
      const { batch, clock, model } = await startAccount();
      const listed = async () =>
        (await batch('GET', `/pools/p/nodes?${at(OLD)}`)).body.value.map((node) =>
          without(node, 'url', 'affinityId', 'startTask'),
        );
      model.addPool(
        poolBody('p', {
          vmSize: 'standard_d1_v2',
          targetDedicatedNodes: 3,
          startTask: { commandLine: 'true' },
        }),
      );
      clock.advance(80_000);
      // The model's nodes are first listed once they are starting.
      const [creating] = recorded('nodes-creating', OLD).value;
      expect(shapeOf((await listed())[0])).toEqual(
        shapeOf({ ...creating, state: 'starting', vmSize: 'standard_d1_v2' }),
      );
      clock.advance(5 * MINUTE);
      const [first, , last] = await listed();
      await batch('POST', `/pools/p/nodes/${first.id}/reboot`);
      await batch('POST', `/pools/p/nodes/${last.id}/deallocate?${at(OLD)}`);
      const real = recorded('nodes-mixed', OLD).value.filter(({ state }) => state !== 'reimaging');
      expect(shapeOf(await listed())).toEqual(shapeOf(real));
    });

    it("have the shape and letter case of the stand-in's jobs, tasks, counts and errors", async () => {
      const { batch } = await startAccount();
      const get = async (path: string) => shapeOf((await batch('GET', `${path}?${at(NEW)}`)).body);
      await batch('POST', '/jobs', {
        id: 'j',
        poolInfo: { poolId: 'p' },
        usesTaskDependencies: true,
        onTaskFailure: 'performExitOptionsJobAction',
      });
      await batch('POST', '/jobs/j/tasks', sleeper('a'));
      expect(await get('/jobs')).toEqual(shapeOf(recorded('jobs', NEW)));
      expect(await get('/jobs/j/taskcounts')).toEqual(shapeOf(recorded('taskcounts', NEW)));
      expect(await get('/jobs/j/jobpreparationandreleasetaskstatus')).toEqual(
        shapeOf(recorded('error-409', NEW)),
      );
      // The recorded task had run once before.
      const tasks = recorded('tasks', NEW);
      const value = tasks.value.map((task) => without(task, 'previousState', 'previousStateTransitionTime'));
      expect(await get('/jobs/j/tasks')).toEqual(shapeOf({ ...tasks, value }));
    });
  },
  FOLDER,
);
