// Format 1 of a stored config was read by YAML's own rules.
import { expect, it } from 'vitest';
import { encodeJson } from '../../src/engine/storage/format.js';
import { accountId, rigWith } from '../support/rig.js';

const HEAD = `version: 1\naccounts:\n  main:\n    id: ${accountId()}\n`;
const NODE_TYPE =
  '/subscriptions/0/resourceGroups/g/providers/Microsoft.ServiceFabric/managedClusters/c/nodeTypes/n';
const YAML = { accept: 'application/yaml' };

async function upgradedWith(text, pools = []) {
  const rig = await rigWith({});
  for (const id of pools) rig.addPool(id);
  const revision = {
    version: 1,
    revision: 1,
    savedAt: '2024-01-01T00:00:00.000Z',
    salt: 'ab',
    text,
    by: 'someone',
  };
  await rig.blobs.port.write('config/current.json', encodeJson(revision), 'any');
  rig.restart();
  return rig;
}

const NUMBERS = `${HEAD}pools:
  007: { scale: { max: 010, fixed: 010 } } # seven
  render: { scale: { max: 1.000, fixed: 5 }, price: { dedicated: 0.10 } }
`;

it('sizes the same pools to the same sizes, though the same file would now be refused', async () => {
  const rig = await upgradedWith(NUMBERS, ['7', '007', 'render']);
  await rig.run('1m');
  expect(['7', '007', 'render'].map((id) => rig.target(id))).toEqual([10, 0, 1]);
  expect((await rig.api('PUT', '/config', NUMBERS)).status).toBe(400);
});

it('is shown as it is meant, and can be edited and reverted to', async () => {
  const rig = await upgradedWith(NUMBERS, ['7', 'render']);
  const original = rig.blobs.stored.get('config/current.json').bytes;
  const shown = async () => (await rig.api('GET', '/config', undefined, YAML)).body;
  const meant = NUMBERS.replace('007', '7').replaceAll('010', '10').replace('1.000', '1');
  expect(await shown()).toBe(meant);
  expect((await rig.api('PUT', '/config', meant.replace('7:', '007:'))).status).toBe(200);
  expect(await shown()).toContain('007:');
  expect(rig.blobs.stored.get('config/revisions/00000001.json').bytes).toEqual(original);
  expect((await rig.api('POST', '/config/revert', { revision: 1 })).status).toBe(200);
  expect(await shown()).toBe(meant);
});

it.each([
  ['the cap that a folded comment had swallowed', '$TargetDedicatedNodes = 2;', 2],
  ['the formula that ran, where what was swallowed is not code', 'and so on', 9],
])('runs %s', async (_, swallowed, nodes) => {
  const formula = `>\n        $TargetDedicatedNodes = 9; // the most\n        ${swallowed}\n`;
  const rig = await upgradedWith(
    `${HEAD}pools:\n  render:\n    scale:\n      formula: ${formula}      max: 010\n`,
    ['render'],
  );
  await rig.run('1m');
  expect(rig.target('render')).toBe(nodes);
});

it('runs that cap beside a window that a new file may not have', async () => {
  const scale = `
      max: 10
      schedules: [{ from: "08:00", to: "08:00", min: 1 }]
      formula: >
        $TargetDedicatedNodes = 9; // the most
        $TargetDedicatedNodes = 2;
`;
  const rig = await upgradedWith(`${HEAD}pools:\n  render:\n    scale:${scale}`, ['render']);
  await rig.run('1m');
  expect(rig.target('render')).toBe(2);
});

it("runs a formula whose own variable has a signal's name", async () => {
  const formula = '$Signal_level = 3; $TargetDedicatedNodes = $Signal_level + 1;';
  const pools = `pools: { render: { scale: { max: 9, formula: "${formula}" } } }`;
  const rig = await upgradedWith(HEAD + pools, ['render']);
  await rig.run('1m');
  expect(rig.target('render')).toBe(4);
  const sampled = pools.replace('+ 1', '+ max($Signal_level.GetSample(1))');
  expect((await rig.api('PUT', '/config', HEAD + sampled)).body.detail).toContain('no configured signal');
});

it.each([
  [
    'keys that are now one',
    'pools: { 007: { scale: { max: 1 } }, "007": { scale: { max: 2 } } }',
    { pools: { 7: { scale: { max: 1 } }, '007': { scale: { max: 2 } } } },
  ],
  [
    'a version that was named as YAML read it',
    '    applications: { a: { defaultVersion: "1.1", packages: { 1.10: a.zip } } }',
    { accounts: { main: { applications: { a: { packages: { '1.1': 'a.zip' } } } } } },
  ],
  [
    'labels',
    `targets: { t: { id: ${NODE_TYPE}, tags: { a: 1.10, b: True, c: 1,000 } } }`,
    { targets: { t: { tags: { a: '1.1', b: 'true', c: '1', 0: null } } } },
  ],
  [
    "an extension's settings",
    `targets: { t: { id: ${NODE_TYPE}, vmExtensions: [{ name: e, properties: { publisher: p, type: t, typeHandlerVersion: "1", settings: { a: 1.10 } } }] } }`,
    { targets: { t: { vmExtensions: [{ properties: { settings: { a: 1.1 } } }] } } },
  ],
])('keeps the meaning of %s', async (_, rest, meant) => {
  const rig = await upgradedWith(HEAD + rest);
  expect((await rig.api('GET', '/config?reveal=true')).body).toMatchObject(meant);
  expect((await rig.api('GET', '/pools')).status).toBe(200);
});
