import { describe, expect, it } from 'vitest';
import { DISK } from '../../../src/tools/import/convert/disk.js';
import { fixture, fixturePath, imported, PLACE } from './support.js';

const POOLS = 'Microsoft.Batch/batchAccounts/pools';
const holding = (data) => ({
  deploymentConfiguration: { virtualMachineConfiguration: { extensions: [{ settings: { data } }] } },
});
const held = ({ config }) =>
  config.pools.p.definition.deploymentConfiguration.virtualMachineConfiguration.extensions[0].settings.data;

async function inTerraform(expression, more = {}) {
  const pool = {
    type: `${POOLS}@2024-07-01`,
    name: 'p',
    body: { properties: holding(`\${[${expression}]}`) },
    ...more,
  };
  const code = { resource: { azapi_resource: { p: pool } } };
  return held(await imported({ [fixturePath('files/main.tf.json')]: code }, { ...PLACE, ...DISK }))[0];
}

describe("Terraform's functions", () => {
  // What `terraform console` gave, as JSON, or null where it failed. `npm run terraform:record` asks it again.
  const { names, values } = JSON.parse(fixture('functions.json').text);

  it.each(Object.entries<string | null>(values))(
    'give what Terraform gives for %s',
    async (expression, json) => {
      if (json === null) expect(await inTerraform(`can(${expression})`)).toBe(false);
      // In base64 and in pieces, as a digest can look like a key, which would not be printed.
      else {
        const pieces = await inTerraform(`regexall(".{1,40}", base64encode(jsonencode(${expression})))`);
        expect(JSON.parse(Buffer.from(pieces.join(''), 'base64').toString())).toEqual(JSON.parse(json));
      }
    },
  );

  it('are all tried, but for those that are secret or differ each time', () => {
    const tried = Object.keys(values).join();
    const untried = names.filter((name) => !new RegExp(`\\b${name}\\(`).test(tried));
    expect(untried.sort().join(' ')).toBe(
      'bcrypt nonsensitive plantimestamp rsadecrypt sensitive timestamp uuid',
    );
  });

  it('hide a signature that JSON has escaped', async () => {
    expect(await inTerraform('jsonencode("https://a.example.com/b?sv=1&sig=hunter2")')).not.toContain(
      'hunter2',
    );
  });

  it('match a pattern that would backtrack for ever', async () => {
    expect(await inTerraform(`can(regex("^(a+)+$", "${'a'.repeat(200)}b"))`)).toBe(false);
  });

  it.each([
    ['range(1e12)', {}, 'range() makes more than the limit of 5000 items'],
    ['1', { count: 1e12 }, 'azapi_resource.p makes more than the limit of 5000 items'],
    ['setproduct(range(1000), range(1000), range(1000))', {}, 'limit of 5000 items'],
    ['indent(100000000, "a\\nb")', {}, 'limit of 4 MB'],
    [`regex("${'a'.repeat(3000)}", "a")`, {}, 'limit of 2000 characters'],
    ['regexall("(.{1000})*b", indent(1000000, "\\n"))', {}, 'too much work'],
  ])('refuse what is too large: %#', async (expression, more, message) => {
    await expect(inTerraform(expression, more)).rejects.toThrow(message);
  });
});

const output = (value) => ({ type: 'int', value });
const FUNCTIONS = [
  {
    namespace: '__bicep',
    members: {
      twice: { parameters: [{ name: 'n', type: 'int' }], output: output("[mul(parameters('n'), 2)]") },
      fourfold: {
        parameters: [{ name: 'n', type: 'int' }],
        output: output("[__bicep.twice(__bicep.twice(parameters('n')))]"),
      },
      endless: { output: output('[add(__bicep.endless(), __bicep.endless())]') },
    },
  },
];
const NAMES_MODULE = {
  type: 'Microsoft.Resources/deployments',
  name: 'names',
  properties: {
    expressionEvaluationOptions: { scope: 'inner' },
    parameters: { show: { value: 'pilot' } },
    template: { parameters: { show: {} }, outputs: { pool: { value: "[toUpper(parameters('show'))]" } } },
  },
};

async function inArm(expression, more = {}) {
  const template = {
    functions: FUNCTIONS,
    parameters: { unset: { type: 'string' } },
    variables: {
      n: [3, 1, 2],
      dogs: [
        { name: 'Evie', age: 5 },
        { name: 'Kira', age: 5 },
      ],
    },
    resources: [
      NAMES_MODULE,
      { type: POOLS, apiVersion: '1', name: 'a/p', properties: holding([`[${expression}]`]), ...more },
    ],
  };
  return held(await imported({ 't.json': template }))[0];
}

describe("ARM's functions", () => {
  const [n, dogs, x, y] = [
    "variables('n')",
    "variables('dogs')",
    "lambdaVariables('x')",
    "lambdaVariables('y')",
  ];
  const all = (...expressions) => `createArray(${expressions.join(', ')})`;

  it.each([
    [`map(${n}, lambda('x', 'y', add(${x}, ${y})))`, [3, 2, 4]],
    [
      `map(range(1, 2), lambda('x', map(range(1, 2), lambda('y', mul(${x}, ${y})))))`,
      [
        [1, 2],
        [2, 4],
      ],
    ],
    [`filter(${n}, lambda('x', greater(${x}, 1)))`, [3, 2]],
    [`reduce(${n}, 10, lambda('x', 'y', add(${x}, ${y})))`, 16],
    [`sort(${n}, lambda('x', 'y', less(${x}, ${y})))`, [1, 2, 3]],
    [`toObject(${dogs}, lambda('x', ${x}.name), lambda('x', ${x}.age))`, { Evie: 5, Kira: 5 }],
    [`mapValues(groupBy(${dogs}, lambda('x', string(${x}.age))), lambda('x', length(${x})))`, { 5: 2 }],
    [
      `filter(${n}, lambda('x', empty(parameters('unset'))))`,
      "<FILL IN: a value made from parameters('unset')>",
    ],
    [`map(${n}, lambda('x', __bicep.fourfold(${x})))`, [12, 4, 8]],
    [
      "reference(resourceId('Microsoft.Resources/deployments', 'names'), '2022-09-01').outputs.pool.value",
      'PILOT',
    ],
    [all(`indexOf(${n}, 2)`, "indexOf('abcdef', 'CD')", "lastIndexOf('test', 't')"), [2, 2, 3]],
    [
      all(`indexFromEnd(${n}, 1)`, `tryIndexFromEnd(${n}, 9)`, `tryGet(${dogs}, 1, 'name')`),
      [2, null, 'Kira'],
    ],
    [all(`intersection(${n}, range(2, 5))`, `intersection(${dogs}[0], ${dogs}[1])`), [[3, 2], { age: 5 }]],
    [
      all(`objectKeys(${dogs}[0])`, `shallowMerge(${dogs}).name`, 'distinct(createArray(1, 1))'),
      [['age', 'name'], 'Kira', [1]],
    ],
    [
      all("less('A', 'b')", "like('Standard_D2', 'standard*d*')", "and(false(), empty(parameters('unset')))"),
      [true, true, false],
    ],
    ["split('a,b;c', createArray(',', ';'))", ['a', 'b', 'c']],
    [
      "format('{0:N0} {1:x2} {2,3}|{3} {4:F1}', 8175133, 11, 'a', true(), float('1.26'))",
      '8,175,133 0b   a|True 1.3',
    ],
    [
      all("base64ToString('b25l')", "base64ToJson('WzFd')", "dataUriToString(dataUri('Hello'))"),
      ['one', [1], 'Hello'],
    ],
    [all("uriComponent('http://a/b c')", "uriComponentToString('a%2Fb')"), ['http%3A%2F%2Fa%2Fb%20c', 'a/b']],
    [
      all("uri('http://a.org/first', 'my.sh')", "uri('http://a.org/first/', 'my.sh')"),
      ['http://a.org/my.sh', 'http://a.org/first/my.sh'],
    ],
    [
      all("parseUri('https://a.org:8443/b/c?d=1')", "parseUri('https://a.org/b').port"),
      [{ scheme: 'https', host: 'a.org', port: 8443, path: '/b/c', query: '?d=1' }, null],
    ],
    [
      all(
        "buildUri(createObject('scheme', 'https', 'host', 'a.org', 'port', 8443, 'path', 'b/c', 'query', 'd=1'))",
        "buildUri(parseUri('https://a.org/b?d=1'))",
        "buildUri(createObject('host', 'a.org'))",
      ),
      ['https://a.org:8443/b/c?d=1', 'https://a.org/b?d=1', '<FILL IN: builduri()>'],
    ],
    [
      "subscriptionResourceId('s', 'Microsoft.Resources/resourceGroups', 'g')",
      '/subscriptions/s/resourceGroups/g',
    ],
    [
      "union(createObject('a', parameters('unset')), createObject('a', createObject('b', 1)))",
      { a: "<FILL IN: a value made from parameters('unset')>" },
    ],
    [String.raw`json('{''a'': ''b: "c"'', "d": "it''s: e", f: 1}')`, { a: 'b: "c"', d: "it's: e", f: 1 }],
    // From here to the ranges, the values are those of Resource Manager's own evaluator, in Bicep.
    [all("uniqueString('a')", "uniqueString('abcdefgh', 'é', 'xyz12')"), ['eveiun73364hy', 'ypoiygpdzfwac']],
    ["guid('a', 'b')", '2d796349-8c7e-55ec-9624-54ece82ed031'],
    ["objectKeys(createObject('b', 1, 'C', 2, 'a', 3))", ['a', 'b', 'C']],
    ["objectKeys(createObject('_c', 1, 'a_b', 2, 'aa', 3))", ['aa', 'a_b', '_c']],
    [
      all(
        "union(createObject('a', 1), createObject('a', null(), 'b', null()))",
        "union(createObject('a', 1), createObject('A', 2))",
        "shallowMerge(createArray(createObject('a', 1), createObject('A', 2)))",
      ),
      [{ a: 1, b: null }, { A: 2 }, { a: 2 }],
    ],
    [
      all("join(createArray(1, true()), '-')", "uriComponentToString('a+b')", "length('😀')"),
      ['1-True', 'a b', 2],
    ],
    [
      all(
        "dateTimeAdd('2020-01-31 14:53:14Z', 'P1M')",
        "dateTimeAdd('2020-04-07T14:53:14Z', '-P9DT1H', 'dd MMM yyyy HH:mm')",
      ),
      ['2020-03-01T14:53:14Z', '29 Mar 2020 13:53'],
    ],
    [
      all('dateTimeFromEpoch(1683040573)', "dateTimeToEpoch('2023-05-02T15:16:13Z')"),
      ['2023-05-02T15:16:13Z', 1683040573],
    ],
    [
      all(
        "cidrSubnet('10.144.0.0/20', 24, 2)",
        "cidrHost('10.144.3.0/24', 0)",
        "parseCidr('10.144.0.0/20').lastUsable",
      ),
      ['10.144.2.0/24', '10.144.3.1', '10.144.15.254'],
    ],
    [
      all(
        "subscriptionResourceId('s', 'A.B/c', 'd')",
        "tenantResourceId('A.B/c', 'd')",
        "extensionResourceId('/x', 'A.B/c', 'd')",
      ),
      ['/subscriptions/s/providers/A.B/c/d', '/providers/A.B/c/d', '/x/providers/A.B/c/d'],
    ],
    ['environment().suffixes.storage', 'core.windows.net'],
    ['newGuid()', '<FILL IN: newguid()>'],
  ])('give the value of %s', async (expression, value) => {
    expect(await inArm(expression)).toEqual(value);
  });

  it.each([
    ['range(0, 2000000000)', {}, 'limit of 5000 items'],
    ['true()', { copy: { name: 'c', count: 1e12 } }, 'limit of 5000 items'],
    ['__bicep.endless()', {}, 'limit of 50'],
    [`reduce(range(0, 99), 'a', lambda('x', 'y', concat(${x}, ${x})))`, {}, 'too much work'],
  ])('refuse what is too large: %s', async (expression, more, message) => {
    await expect(inArm(expression, more)).rejects.toThrow(message);
  });
});
