// Against what the real azurerm provider wrote. `npm run terraform:record` and `terraform:trial` write it again.
import { describe, expect, it } from 'vitest';
import { errorsOnceFilled, fixture, imported, PLACE, terraformPool } from './support.js';

function samplesOf(type): [string[], unknown][] {
  if (type === 'string') return [[[], '1-7']];
  if (type === 'number') return [[[], 7]];
  if (type === 'bool') return [[[], true]];
  const [kind, inner] = type;
  if (kind === 'object')
    return fieldsOf({
      attributes: Object.fromEntries(Object.entries(inner).map(([name, one]) => [name, { type: one }])),
    });
  return samplesOf(inner).map(([path, value]) => [path, kind === 'map' ? { a: value } : [value]]);
}

/** Each field's path, with a block that sets that field alone. */
function fieldsOf({ attributes = {}, block_types: blocks = {} }): [string[], unknown][] {
  const within = (name, samples, wrap) =>
    samples.map(([path, value]) => [[name, ...path], { [name]: wrap(value) }]);
  return [
    ...Object.entries<{ type }>(attributes).flatMap(([name, { type }]) =>
      within(name, samplesOf(type), (one) => one),
    ),
    ...Object.entries<{ block }>(blocks).flatMap(([name, { block }]) =>
      within(name, fieldsOf(block), (one) => [one]),
    ),
  ];
}

const fromState = (attributes) =>
  imported({
    'a.tfstate': {
      version: 4,
      resources: [{ type: 'azurerm_batch_pool', name: 'p', instances: [{ attributes }] }],
    },
  });

const changed = (values, [name]: string[], to) =>
  JSON.parse(JSON.stringify(values, (key, value) => (key === name ? to(value) : value)));

it("carries over every field in the provider's schema of a pool, or says why not", async () => {
  const fields = fieldsOf(JSON.parse(fixture('provider/pool-schema.json').text));
  const lost: string[] = [];
  for (const [path, values] of fields) {
    const { printed } = await fromState(values);
    const without = await fromState(
      changed(values, path.slice(-1), (value) => (value === true ? false : null)),
    );
    if (printed === without.printed || printed.includes('no such field')) lost.push(path.join('.'));
  }
  expect(fields.length).toBeGreaterThan(120);
  // The id follows from the names, and a certificate's note tells of the rest.
  expect(lost).toEqual([
    'id',
    'certificate.id',
    'certificate.store_location',
    'certificate.store_name',
    'certificate.visibility',
  ]);
});

describe('what the provider wrote', () => {
  const configOf = async (name) => (await imported([fixture(`provider/${name}`)], PLACE)).config;

  it.each([
    ['plan.json', 'main.tf'],
    ['state.json', 'main.tf'],
    ['defaults-plan.json', 'defaults.tf'],
  ])('in %s gives the same config as %s', async (written, code) => {
    const config = await configOf(written);
    expect(await configOf(code)).toEqual(config);
    expect(errorsOnceFilled(config)).toEqual([]);
  });

  it('of an adopted pool gives its own metadata, and none of our marks', async () => {
    expect(fixture('provider/adopted-state.json').text).toContain('poolkeeper:owner');
    expect((await configOf('adopted-state.json')).pools.render.definition.metadata).toEqual([
      { name: 'team', value: 'lighting' },
    ]);
  });
});

describe("a provider's function", () => {
  const valueOf = async (expression, place: object = PLACE) => {
    const text = `resource "azurerm_subnet" "s" { name = "nodes" }${terraformPool(
      `display_name = jsonencode(${expression})`,
    )}`;
    return (await imported({ 'a.tf': text }, place)).config.pools.p.definition.displayName;
  };
  const IN_GROUP = '/subscriptions/S/resourceGroups/G/providers';
  const SLOPPY = '"/Subscriptions/S/resourcegroups/G/PROVIDERS/microsoft.batch/BATCHACCOUNTS/Farm/Pools/P"';
  const DISKS = `${IN_GROUP}/Microsoft.Storage/storageAccounts/a`;

  // Those of azurerm and terraform are as Terraform 1.15 and azurerm 4.74 gave them.
  it.each([
    [
      `provider::azurerm::normalise_resource_id(${SLOPPY})`,
      `${IN_GROUP}/Microsoft.Batch/batchAccounts/Farm/pools/P`,
    ],
    [
      `provider::azurerm::parse_resource_id(${SLOPPY})`,
      {
        full_resource_type: 'Microsoft.Batch/batchAccounts/pools',
        parent_resources: { batchAccounts: 'Farm' },
        resource_group_name: 'G',
        resource_name: 'P',
        resource_provider: 'Microsoft.Batch',
        resource_scope: '',
        resource_type: 'pools',
        subscription_id: 'S',
      },
    ],
    [
      `values(provider::azurerm::parse_resource_id("${DISKS}/providers/Microsoft.Authorization/roleAssignments/r"))`,
      [
        'Microsoft.Authorization/roleAssignments',
        {},
        '',
        'r',
        'Microsoft.Authorization',
        DISKS,
        'roleAssignments',
        '',
      ],
    ],
    [
      'values(provider::azurerm::parse_resource_id("/subscriptions/s/resourceGroups/G"))',
      ['/resourceGroups', {}, 'G', '', '', '', 'resourceGroups', 's'],
    ],
    ['can(provider::azurerm::parse_resource_id("nonsense"))', false],
    [
      'provider::terraform::encode_expr({ a = [1, [2]], bcd = { e = "é\\t" }, f = 1, ghi = 2 })',
      '{\n  a = [1, [2]]\n  bcd = {\n    e = "é\\t"\n  }\n  f   = 1\n  ghi = 2\n}',
    ],
    [
      'provider::terraform::encode_tfvars({ bb = 1, a = "x$${y}", list = [1, { k = 1 }], m = { "a b" = true, long = {} } })',
      'a  = "x$${y}"\nbb = 1\nlist = [1, {\n  k = 1\n}]\nm = {\n  "a b" = true\n  long  = {}\n}\n',
    ],
    ['can(provider::terraform::encode_tfvars({ "a b" = 1 }))', false],
    [
      'provider::terraform::decode_tfvars("# c\\na = 1 + 2\\nb = { c = [\\"x\\",\\n\\"y\\"] }\\nh = <<-E\\n  t\\n  E\\n")',
      { a: 3, b: { c: ['x', 'y'] }, h: 't\n' },
    ],
    ['[for text in ["a = b", "a = abs(1)"] : can(provider::terraform::decode_tfvars(text))]', [false, false]],
    [
      'provider::azapi::build_resource_id("/subscriptions/S/resourceGroups/G", "Microsoft.Storage/storageAccounts", "a")',
      DISKS,
    ],
    [
      `provider::azapi::build_resource_id("${DISKS}", "Microsoft.Storage/storageAccounts/blobServices", "b")`,
      `${DISKS}/blobServices/b`,
    ],
    [
      '[for type in ["s@2021-04-01", "sX"] : provider::azapi::build_resource_id("/subscriptions/S", "Microsoft.Resources/resourceGroup${type}", "G")]',
      [
        '/subscriptions/S/resourceGroups/G',
        '/subscriptions/S/providers/Microsoft.Resources/resourceGroupsX/G',
      ],
    ],
    [
      'provider::azapi::resource_group_resource_id("S", "G", "Microsoft.Storage/storageAccounts", ["a"])',
      DISKS,
    ],
  ])('%s comes to its value', async (expression, value) => {
    expect(JSON.parse(await valueOf(expression))).toEqual(value);
  });

  it('gives the known parts of an id whose subscription is not known', async () => {
    const parts = 'provider::azurerm::parse_resource_id(azurerm_subnet.s.id)';
    expect(await valueOf(`[${parts}.resource_name, ${parts}.subscription_id]`, {})).toBe(
      '["nodes","<FILL IN: subscription id>"]',
    );
  });
});
