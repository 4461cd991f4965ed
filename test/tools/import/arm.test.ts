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

  const nested = (name, template, more = {}) => ({
    type: 'Microsoft.Resources/deployments',
    apiVersion,
    name,
    properties: { template, ...more },
  });
  const INNER = { expressionEvaluationOptions: { scope: 'inner' } };
  const showing = (displayName) => pool({ properties: { displayName } });
  const shown = async (template) =>
    (await imported({ 't.json': template })).config.pools.p.definition.displayName;
  const withDefault = (defaultValue) => ({ show: { type: 'string', defaultValue } });

  it('gives a nested template its own parameters from language version 2.0', async () => {
    const inner = { parameters: withDefault('inner'), resources: [showing("[parameters('show')]")] };
    const outer = { parameters: withDefault('outer'), resources: [nested('m', inner)] };
    expect([await shown(outer), await shown({ ...outer, languageVersion: '2.0' })]).toEqual([
      'outer',
      'inner',
    ]);
  });

  it("takes no default for a module's parameters that are not known", async () => {
    const inner = { parameters: withDefault('inner'), resources: [showing("[parameters('show')]")] };
    const module = nested('m', inner, { ...INNER, parameters: "[parameters('unset')]" });
    expect(await shown({ resources: [module] })).toContain('FILL IN');
  });

  it("never takes one module's outputs for another's", async () => {
    const giving = (name, value) => nested(name, { outputs: { id: { value } } }, INNER);
    const open = (stem) => `take(format('${stem}-{0}', deployment().name), 64)`;
    const alike = [giving(`[${open('a')}]`, 'a'), giving(`[${open('b')}]`, 'b')];
    const either = [{ ...giving('m', 'off'), condition: false }, giving('m', 'on')];
    const using = (name) => showing(`[reference(${name}).outputs.id.value]`);
    expect(await shown({ resources: [...alike, using(open('b'))] })).toBe('<FILL IN: reference()>');
    expect(await shown({ resources: [...either, using("'m'")] })).toBe('on');
  });

  it.each(["[reference('m').outputs.pin.value]", "[reference('m').outputs.user.value.pin]", '[own.pin()]'])(
    'prints no output that its definitions make secure, in %s',
    async (expression) => {
      const definitions = { pin: { type: 'securestring' } };
      const type = { $ref: '#/definitions/pin' };
      const pin = { ...type, value: 'hunter2' };
      const user = { type: 'object', properties: { pin: type }, value: { pin: 'hunter2' } };
      const functions = [{ namespace: 'own', members: { pin: { output: pin } } }];
      const resources = [nested('m', { definitions, outputs: { pin, user } }, INNER), showing(expression)];
      expect(await shown({ definitions, functions, resources })).toMatch(
        /^<FILL IN: (pin|user|own\.pin\(\))>$/,
      );
    },
  );

  it.each([
    ["[coalesce(parameters('optional'), 'none')]", 'none'],
    ["[parameters('hidden')]", "<FILL IN: parameters('hidden')>"],
    [
      "[concat(parameters('users')[0].name, parameters('users')[0].pin)]",
      "ann<FILL IN: parameters('users')>",
    ],
  ])('follows the types of its definitions in %s', async (expression, value) => {
    const to = (name) => ({ $ref: `#/definitions/${name}` });
    const template = {
      definitions: {
        maybe: { type: 'string', nullable: true },
        pin: { type: 'securestring' },
        user: { type: 'object', properties: { name: { type: 'string' }, pin: to('pin') } },
      },
      parameters: {
        optional: to('maybe'),
        hidden: { ...to('pin'), defaultValue: 'hunter2' },
        users: { type: 'array', items: to('user'), defaultValue: [{ name: 'ann', pin: 'hunter2' }] },
      },
      resources: [showing(expression)],
    };
    expect(await shown(template)).toBe(value);
  });

  it('may be one resource alone', async () => {
    const { config } = await imported({
      'pool.json': pool({ name: "[concat('farm/', parameters('id'))]" }),
      'values.json': { parameters: { id: { value: 'alone' } } },
    });
    expect(config.pools).toMatchObject({ alone: { account: 'farm' } });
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
