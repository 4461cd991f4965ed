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

  it('leaves the start task alone where the CLI would add to it', async () => {
    const packageReferences = [{ type: 'aptPackage', id: 'blender' }];
    const { config, notes } = await withPool({ packageReferences, startTask: { commandLine: 'blender -v' } });
    expect(config.pools.work.startTask).toBeUndefined();
    expect(notes).toEqual([expect.stringContaining('pool.packageReferences: is not carried over')]);
  });
});
