import { describe, expect, it } from 'vitest';
import { errorsOnceFilled, imported, PLACE } from './support.js';

const around = (pool) => ({
  parameters: {
    id: { type: 'string', defaultValue: 'work' },
    nodes: { type: 'int', defaultValue: 3 },
    key: { type: 'securestring', defaultValue: 'hunter2' },
  },
  variables: {
    os: { imageReference: { publisher: 'a', offer: 'b', sku: 'c' }, nodeAgentSKUId: 'batch.node.el 9' },
  },
  pool,
});
const POOL = {
  id: "[parameters('id')]",
  vmSize: 'STANDARD_D8S_V5',
  targetDedicatedNodes: "[parameters('nodes')]",
  virtualMachineConfiguration: "[variables('os')]",
};
const withPool = (more, files = {}) =>
  imported({ 'pool.json': around({ ...POOL, ...more }), ...files }, { ...PLACE, account: 'farm' });

describe('a pool template of the Batch CLI', () => {
  it.each([
    POOL,
    { type: 'Microsoft.Batch/batchAccounts/pools', apiVersion: '2016-12-01', properties: POOL },
  ])('gives its pool, in either layout: %#', async (pool) => {
    const { config, notes } = await imported({ 'pool.json': around(pool) }, { ...PLACE, account: 'farm' });
    expect(config.pools.work).toMatchObject({
      scale: { max: 3, fixed: 3 },
      definition: { vmSize: 'Standard_D8s_v5' },
    });
    expect([...notes, ...errorsOnceFilled(config)]).toEqual([]);
  });

  it('asks for a size whose parameter is null', async () => {
    const template = around(POOL);
    template.parameters.nodes.defaultValue = null;
    expect((await imported({ 'pool.json': template })).config.pools.work.scale.fixed).toContain('FILL IN');
  });

  it('asks for the account, which it never names', async () => {
    expect((await imported({ 'pool.json': around(POOL) })).notes).toEqual([
      expect.stringContaining('--account-name'),
    ]);
  });

  it.each([{ nodes: 5 }, { nodes: { value: 5 } }, { parameters: { nodes: { value: 5 } } }])(
    'takes its values from %j',
    async (values) => {
      expect((await withPool({}, { 'values.json': values })).config.pools.work.scale.fixed).toBe(5);
    },
  );

  it("works out expressions inside a text, and leaves the shell's brackets and secrets alone", async () => {
    const commandLine = "[ -f a ] || run [parameters('id')]-[parameters('nodes')] [[x] [parameters('key')]";
    const { config } = await withPool({ startTask: { commandLine } });
    expect(config.pools.work.startTask.commandLine).toBe(
      "[ -f a ] || run work-3 [x] <FILL IN: parameters('key')>",
    );
  });

  it("reads file groups, and the service's early names", async () => {
    const resourceFiles = [
      { source: { fileGroup: 'Tools' } },
      { blobSource: 'https://a.example.com/b', filePath: 'b' },
    ];
    const { config, notes } = await withPool({
      targetDedicatedNodes: undefined,
      targetDedicated: 2,
      startTask: { commandLine: 'run', runElevated: true, resourceFiles },
    });
    expect(config.pools.work).toMatchObject({
      scale: { fixed: 2 },
      startTask: {
        userIdentity: { autoUser: { elevationLevel: 'Admin' } },
        resourceFiles: [{ autoStorageContainerName: 'fgrp-tools' }, { httpUrl: 'https://a.example.com/b' }],
      },
    });
    expect(notes).toEqual([]);
  });

  it.each([
    { applicationPackageReferences: "[parameters('unset')]" },
    { applicationPackageReferences: ["[parameters('unset')]"] },
    { identity: "[parameters('unset')]" },
    { identity: { type: 'UserAssigned', userAssignedIdentities: "[parameters('unset')]" } },
    { startTask: { commandLine: 'run', runElevated: "[parameters('unset')]" } },
  ])('leaves a blank for %j', async (more) => {
    const { config, notes } = await withPool(more);
    expect(JSON.stringify(config)).toContain("<FILL IN: parameters('unset')>");
    expect(notes).toContainEqual(expect.stringContaining('has no default'));
  });

  it('takes values that are named like the fields of a pool', async () => {
    const template = around({ ...POOL, vmSize: "[parameters('vmSize')]" });
    template.parameters.vmSize = { type: 'string' };
    const { config } = await imported({
      'pool.json': template,
      'values.json': { id: 'mine', vmSize: 'Standard_F2' },
    });
    expect(Object.keys(config.pools)).toEqual(['mine']);
    expect(config.pools.mine.scale.fixed).toBe(3);
  });

  it('leaves the start task alone where the CLI would add to it', async () => {
    const packageReferences = [{ type: 'aptPackage', id: 'blender' }];
    const { config, notes } = await withPool({ packageReferences, startTask: { commandLine: 'blender -v' } });
    expect(config.pools.work.startTask).toBeUndefined();
    expect(notes).toEqual([expect.stringContaining('pool.packageReferences: is not carried over')]);
  });
});

describe("a job's auto pool", () => {
  const place = { ...PLACE, account: 'farm' };
  const job = (targetDedicatedNodes, autoPoolIdPrefix = 'night') => {
    const pool = { vmSize: 'Standard_F2', targetDedicatedNodes, startTask: { commandLine: 'run' } };
    return { id: 'j', poolInfo: { autoPoolSpecification: { autoPoolIdPrefix, pool } } };
  };
  const template = (properties) => ({ ...around(undefined), job: { properties } });

  it.each([
    ['a template', { 'job.json': template(job("[parameters('nodes')]")), 'values.json': { nodes: 4 } }],
    ['a job', { 'job.json': job(4) }],
    ['a schedule', { 'job.json': { id: 's', jobSpecification: job(4) } }],
    ['a list of jobs', { 'job.json': [job(4), { id: 'k', poolInfo: { poolId: 'p' } }, job(4)] }],
  ])('gives its sizing under a glob, from %s', async (_, files) => {
    const { config, notes } = await imported(files, place);
    expect(config.pools).toEqual({
      night: { id: 'night_*', account: 'farm', mode: 'observe', scale: { max: 4, fixed: 4 } },
    });
    expect(notes).toContainEqual(expect.stringContaining('only its sizing is imported'));
    expect(errorsOnceFilled(config)).toEqual([]);
  });

  it.each([place, PLACE])('shares one entry with others of its prefix, in %j', async (where) => {
    const poolsOf = async (...sizes) =>
      (await imported({ 'jobs.json': sizes.map((size) => job(size)) }, where)).config.pools;
    const night = { id: 'night_*', account: expect.any(String), mode: 'observe' };
    expect(await poolsOf(4, 4)).toEqual({ night: { ...night, scale: { max: 4, fixed: 4 } } });
    expect(await poolsOf(4, 40, 4)).toEqual({ night });
  });

  it('says why it has no scale, and validates without', async () => {
    const { config, notes } = await imported({ 'a.json': job(4), 'b.json': job(40) }, place);
    expect(notes).toContainEqual(expect.stringMatching(/^b\.json.*each pool keeps its own cap/));
    expect(errorsOnceFilled(config)).toEqual([]);
  });

  it.each([false, true])('has a note on a misspelt size, with sizingOnly %s', async (sizingOnly) => {
    const text = JSON.stringify(job(2)).replace('DedicatedNodes', 'DedicatedNode');
    const { notes } = await imported({ 'job.json': text }, { ...place, sizingOnly });
    expect(notes.slice(1)).toEqual([expect.stringContaining('j.targetDedicatedNode: is not carried over')]);
  });

  it('matches no other pool where it has no prefix', async () => {
    expect((await imported({ 'job.json': job(4, null) }, place)).config.pools.j.id).toMatch(/^<FILL IN/);
  });

  it('is not made up for a job that names its pool', async () => {
    const { config, notes } = await withPool({}, { 'job.json': template({ poolInfo: { poolId: 'work' } }) });
    expect(Object.keys(config.pools)).toEqual(['work']);
    expect(notes).toEqual(['job.json: job: left out: not of a kind that poolkeeper keeps.']);
  });
});
