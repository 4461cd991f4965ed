import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { poolDefinition } from '../../../src/config/definition/index.js';
import { InputError } from '../../../src/core/errors.js';
import { diffDefinition, mergeDefinition } from '../../../src/pools/definitions/diff/index.js';
import { poolEntry, renderConfig } from '../../../src/tools/import/index.js';
import { fullLinuxPool, fullWindowsPool } from '../../pools/definitions/full.js';
import { runCli } from '../../support/cli.js';
import { errorsIn, errorsOnceFilled, fixture, fixturePath, GROUP, imported, SAME_POOL } from './support.js';

const filesOf = (names) => names.map((name) => fixture(`same-pool/${name}`));
const expected = parse(fixture('same-pool/expected.yaml').text);

describe('one pool', () => {
  it.each(Object.entries(SAME_POOL))('gives the same config from %s, and no secret', async (_, names) => {
    const { config, printed, notes } = await imported(filesOf(names));
    expect(config).toEqual(expected);
    expect(printed).not.toContain('hunter2');
    expect(notes.filter((note) => /not carried over|cannot be resolved/.test(note))).toEqual([]);
  });

  it('validates once its blanks are filled, and not before', () => {
    expect(errorsOnceFilled(expected)).toEqual([]);
    expect(errorsIn(renderConfig(expected))).toHaveLength(5);
  });

  it('is imported once from two files, and each completes the id of the other', async () => {
    const { config, notes } = await imported(filesOf(['az-pool-show.json', 'terraform.tfstate']), {});
    expect(config).toEqual(expected);
    expect(notes.join('\n')).toContain('render in same-pool/az-pool-show.json is the same resource');
  });

  it.each([fullLinuxPool, fullWindowsPool])('loses no field on its way from Azure into an entry', (full) => {
    const id = `${GROUP}/providers/Microsoft.Batch/batchAccounts/farm/pools/p`;
    const live = { id, ...mergeDefinition(poolDefinition.parse(full()), { id }).body };
    const entry = poolEntry(live, () => undefined);
    const definition = poolDefinition.parse({ ...entry.definition, startTask: entry.startTask });
    const remade = { id, ...mergeDefinition(definition, { id }).body };
    expect(diffDefinition(poolDefinition.parse(full()), remade)).toEqual([]);
  });
});

it.each([
  [
    {
      enableAutoScale: true,
      autoScaleFormula: 'most = 12; $TargetDedicatedNodes = min(most, max($PendingTasks.GetSample(1)));',
    },
    /max: 12\n/,
  ],
  [
    { enableAutoScale: true, autoScaleFormula: '$TargetDedicatedNodes = max($PendingTasks.GetSample(1));' },
    /max: 10 # .*no cap of its own/,
  ],
  [{ autoScaleFormula: '$TargetDedicatedNodes = 7;' }, /max: 7\n/],
  [{ enableAutoScale: true, autoScaleFormula: '$TargetDedicatedNodes = min(30, ;' }, /max: "<FILL IN/],
  [{ targetDedicatedNodes: 4 }, /max: 4\n/],
  [{ targetDedicatedNodes: 0 }, /max: 10 # .*no cap of its own/],
])('writes the cap of %j as max', async (sizing, line) => {
  const { config } = await imported({ 'pool.json': { id: 'p', vmSize: 'Standard_D2s_v3', ...sizing } });
  expect(renderConfig(config)).toMatch(line);
});

describe('the JSON that creates a pool', () => {
  const vmSize = 'Standard_F2';
  const machine = {
    imageReference: { publisher: 'a', offer: 'b', sku: 'c' },
    nodeAgentSkuId: 'batch.node.el 9',
  };
  const properties = {
    vmSize,
    deploymentConfiguration: { virtualMachineConfiguration: machine },
    scaleSettings: { fixedScale: { targetDedicatedNodes: 4 } },
  };
  const service = { vmSize, virtualMachineConfiguration: machine, targetDedicatedNodes: 4 };
  const poolsOf = async (json) => (await imported({ 'pool.json': json })).config.pools;

  it.each([
    ['p', { name: 'p', type: 'Microsoft.Batch/batchAccounts/pools', properties }],
    ['p', { name: 'farm/p', properties }],
    ['p', { id: 'p', ...properties }],
    ['p', { Id: 'p', VmSize: vmSize, VirtualMachineConfiguration: machine, TargetDedicatedNodes: 4 }],
    ['<FILL IN: id>', { properties }],
    ['<FILL IN: id>', service],
  ])('gives the pool %s: %#', async (id, json) => {
    const [[key, entry]] = Object.entries(await poolsOf(json));
    expect(entry.id ?? key).toBe(id);
    expect(entry).toMatchObject({
      scale: { fixed: 4 },
      definition: { vmSize, deploymentConfiguration: properties.deploymentConfiguration },
    });
  });

  it("keeps the fields that are written in Resource Manager's names", async () => {
    const user = `${GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/u`;
    const more = {
      applicationPackages: [{ id: 'tool', version: '2' }],
      interNodeCommunication: 'Enabled',
      identity: { type: 'UserAssigned', userAssignedIdentities: { [user]: {} } },
    };
    expect((await poolsOf({ id: 'p', ...service, ...more })).p.definition).toMatchObject(more);
  });
});

describe('the command', () => {
  it('prints the config on stdout and the notes on stderr', async () => {
    const folder = fixturePath('same-pool/terraform');
    const { stdout, stderr } = await runCli(['import', folder, `${folder}/prod.tfvars`, '--json']);
    expect(JSON.parse(stdout)).toEqual(expected);
    expect(stderr).toContain(
      'main.tf: azurerm_batch_pool.render.mount[0].azure_file_share[0].account_key: is a literal secret',
    );
  }, 60_000);
});

describe('a file that cannot be read', () => {
  it.each([
    ['a.json', '{\n"password": "hunter2"\n"b": 1}', 'a.json is not valid JSON near line 3'],
    ['a.json', '{\n"a": 1\n"b": "hunter2\n\n\n\n\n\n\n\n"}', 'near line 3'],
    ['a.json', '{"password": hunter2}', 'a.json is not valid JSON'],
    ['a.tf', '\npassword = "hunter2\n', 'a.tf:2:'],
    ['a.json', '{"name": "hunter2"}', 'in no format that can be imported'],
    ['a.bicep', "param a string = 'hunter2'", 'az bicep build'],
    ['a.json', '['.repeat(100_000), 'limit of 200'],
    ['a.tf', `a = ${'('.repeat(100_000)}`, 'limit of 200'],
  ])('is refused without being quoted: %s %#', async (path, text, message) => {
    const error = await imported({ [path]: text }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('hunter2');
  });
});

it('takes an object with a key named toString for a value of the wrong type', async () => {
  const odd = { toString: 1 };
  const identity = { type: 'UserAssigned', userAssignedIdentities: [{ resourceId: odd }] };
  const pool = { id: 'p', vmSize: 'Standard_D2s_v3', identity, certificateReferences: [{ thumbprint: odd }] };
  expect(Object.keys((await imported({ 'pool.json': pool })).config.pools)).toEqual(['p']);
});
