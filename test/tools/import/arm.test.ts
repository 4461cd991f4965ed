import { describe, expect, it } from 'vitest';
import { GROUP, imported } from './support.js';

const apiVersion = '2024-07-01';
const POOLS = 'Microsoft.Batch/batchAccounts/pools';
const pool = (more = {}) => ({ type: POOLS, apiVersion, name: 'farm/p', properties: {}, ...more });

describe('an ARM template', () => {
  it.each([
    ["[concat('it''s ', string(add(1, 2)))]", "it's 3"],
    ["[format('{0}-{1:D2} {{x}}', toUpper('a'), 7)]", 'A-07 {x}'],
    ["[if(empty(parameters('Tags').team), div(1, 'x'), parameters('tags')['team'])]", 'fx'],
    ["[last(split(resourceGroup().id, '/'))]", 'batch'],
    ['[[literal]', '[literal]'],
    ["[concat('p', utcNow())]", 'p<FILL IN: utcnow()>'],
    ["[parameters('unset')]", "<FILL IN: parameters('unset')>"],
    ["[variables('loop')]", "<FILL IN: variables('loop')>"],
  ])('reads %s', async (displayName, value) => {
    const { config } = await imported({
      't.json': {
        parameters: { tags: { type: 'object', defaultValue: { team: 'fx' } }, unset: { type: 'string' } },
        variables: { loop: "[variables('loop')]" },
        resources: [pool({ properties: { displayName } })],
      },
    });
    expect(config.pools.p.definition.displayName).toBe(value);
  });

  it('follows child resources, loops and conditions', async () => {
    const child = pool({
      type: 'pools',
      name: "[concat('p', copyIndex(1))]",
      copy: { name: 'all', count: 3 },
      condition: '[not(equals(copyIndex(), 1))]',
    });
    const account = { type: 'Microsoft.Batch/batchAccounts', apiVersion, name: 'farm', resources: [child] };
    const { config, notes } = await imported({ 't.json': { resources: [account] } });
    expect(Object.keys(config.pools)).toEqual(['p1', 'p3']);
    expect(notes).toEqual(['t.json: pools[p2].condition: is false, so the resource is left out.']);
  });

  it("follows Bicep's modules and symbolic names", async () => {
    const template = {
      parameters: { name: { type: 'string' } },
      resources: { pool: pool({ name: "[format('{0}/{1}', 'farm', parameters('name'))]" }) },
    };
    const properties = {
      expressionEvaluationOptions: { scope: 'inner' },
      parameters: { name: { value: 'inner' } },
      template,
    };
    const module = {
      type: 'Microsoft.Resources/deployments',
      apiVersion,
      name: 'm',
      resourceGroup: 'other',
      properties,
    };
    const { config } = await imported({ 't.json': { languageVersion: '2.0', resources: { module } } });
    expect(Object.keys(config.pools)).toEqual(['inner']);
    expect(config.accounts.farm.id).toContain('/resourceGroups/other/');
  });

  it('keeps apart pools of one id in two accounts', async () => {
    const { config } = await imported({ 't.json': { resources: [pool(), pool({ name: 'spare/p' })] } });
    expect(config.pools).toMatchObject({ p: { account: 'farm' }, 'spare-p': { id: 'p', account: 'spare' } });
  });
});

describe('targets', () => {
  it.each([
    [
      'Microsoft.ServiceFabric/managedClusters/nodeTypes',
      'c/t',
      { vmInstanceCount: 5 },
      { min: 5, max: 5, fixed: 5 },
    ],
    ['Microsoft.Discovery/supercomputers', 't', {}, undefined],
    [
      'Microsoft.Discovery/supercomputers/nodePools',
      's/t',
      { minNodeCount: 1, maxNodeCount: 4 },
      { max: 4, fixed: 1 },
    ],
    ['Microsoft.NetworkCloud/clusterManagers', 't', {}, undefined],
    [
      'Microsoft.NetworkCloud/kubernetesClusters/agentPools',
      'k/t',
      { count: 3 },
      { min: 3, max: 3, fixed: 3 },
    ],
  ])('come from %s', async (type, name, properties, scale) => {
    const { config } = await imported({ 't.json': { resources: [{ type, apiVersion, name, properties }] } });
    expect(config.targets.t).toEqual({
      id: expect.stringMatching(`^${GROUP}/providers/.*/t$`),
      mode: 'observe',
      scale,
    });
  });

  it('come from azurerm and azapi resources', async () => {
    const { config } = await imported({
      'a.tf': `
        resource "azurerm_service_fabric_managed_cluster" "c" {
          name = "c"
          node_type {
            name              = "backend"
            vm_instance_count = 7
          }
        }
        resource "azapi_resource" "gpu" {
          type      = "Microsoft.Discovery/supercomputers/nodePools@2026-06-01"
          name      = "gpu"
          parent_id = "${GROUP}/providers/Microsoft.Discovery/supercomputers/lab"
          body      = { properties = { maxNodeCount = 4 } }
        }`,
    });
    expect(config.targets).toMatchObject({
      backend: {
        id: `${GROUP}/providers/Microsoft.ServiceFabric/managedClusters/c/nodeTypes/backend`,
        scale: { fixed: 7 },
      },
      gpu: {
        id: `${GROUP}/providers/Microsoft.Discovery/supercomputers/lab/nodePools/gpu`,
        scale: { max: 4, fixed: 0 },
      },
    });
  });
});
