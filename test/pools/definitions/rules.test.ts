import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { fieldOf } from '../../../src/config/definition/azure.js';
import {
  isSecretReference,
  poolDefinition,
  secretReference,
  startTask,
} from '../../../src/config/definition/index.js';
import { shapeOf } from '../../../src/config/definition/shape.js';
import { loadConfig } from '../../../src/signals/config.js';
import { fullLinuxPool, fullWindowsPool, newestPool, secret } from './full.js';

const ID = '/subscriptions/1/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/farm';
const configText = (definition, account = {}) =>
  stringify(
    {
      version: 1,
      accounts: { main: { id: ID, ...account } },
      pools: { p: { scale: { max: 5 }, definition } },
    },
    { aliasDuplicateObjects: false },
  );
const errors = (text) => loadConfig(text).diagnostics.filter(({ severity }) => severity === 'error');
const faults = (definition, account?) =>
  errors(configText(definition, account)).map(({ message }) => message.split(': ')[0]);

const ssh = {
  name: 'ssh',
  protocol: 'tcp',
  backendPort: 22,
  frontendPortRangeStart: 1000,
  frontendPortRangeEnd: 1100,
};
const endpoints = (...changes) => ({
  networkConfiguration: {
    endpointConfiguration: { inboundNatPools: changes.map((change) => ({ ...ssh, ...change })) },
  },
});
const ports = (start, end, name = 'ssh') => ({
  name,
  frontendPortRangeStart: start,
  frontendPortRangeEnd: end,
});
const rules = (count, first = 150) => ({
  networkSecurityGroupRules: Array.from({ length: count }, (_, index) => ({
    priority: first + index,
    access: 'allow',
    sourceAddressPrefix: '*',
  })),
});
const twoWithRules = (more) => endpoints(rules(13), { ...ports(2000, 2100, 'b'), ...rules(more, 500) });
const task = (fields) => ({ startTask: { commandLine: 'x', ...fields } });
const file = (fields) => task({ resourceFiles: [fields] });
const download = (fields) => file({ httpUrl: 'https://example.com/a', filePath: 'a', ...fields });
const machine = (fields) => ({
  vmSize: 'Standard_D2s_v3',
  deploymentConfiguration: {
    virtualMachineConfiguration: {
      imageReference: { id: '/image' },
      nodeAgentSkuId: 'batch.node.el 9',
      ...fields,
    },
  },
});
const mode = download({ fileMode: '0770' });
const market = { publisher: 'p', offer: 'o', sku: 's' };
const disk = (lun) => ({ lun, diskSizeGB: 1 });
const blob = (fields) => ({
  mountConfiguration: [
    {
      azureBlobFileSystemConfiguration: {
        accountName: 'a',
        containerName: 'c',
        relativeMountPath: 'c',
        ...fields,
      },
    },
  ],
});
const packages = (length) => ({
  applicationPackages: Array.from({ length }, (_, index) => ({ id: `a${index}` })),
});
const every = (evaluationInterval) => ({
  scaleSettings: { autoScale: { formula: 'x', evaluationInterval } },
});

describe('each rule, on either side of its boundary', () => {
  it.each([
    ['lowest backend port', endpoints({ backendPort: 1 }), endpoints({ backendPort: 0 }), 'backendPort'],
    [
      'highest backend port',
      endpoints({ backendPort: 65535 }),
      endpoints({ backendPort: 65536 }),
      'backendPort',
    ],
    ['port 29876', endpoints({ backendPort: 29875 }), endpoints({ backendPort: 29876 }), 'backendPort'],
    ['port 29877', endpoints({ backendPort: 29878 }), endpoints({ backendPort: 29877 }), 'backendPort'],
    ['lowest frontend port', endpoints(ports(1, 200)), endpoints(ports(0, 200)), 'RangeStart'],
    ['highest frontend port', endpoints(ports(65000, 65534)), endpoints(ports(65000, 65535)), 'RangeEnd'],
    ['below the reserved ports', endpoints(ports(49000, 49999)), endpoints(ports(49000, 50000)), 'RangeEnd'],
    [
      'above the reserved ports',
      endpoints(ports(55001, 56000)),
      endpoints(ports(55000, 56000)),
      'RangeStart',
    ],
    ['around the reserved ports', endpoints(ports(1, 49999)), endpoints(ports(1, 60000)), 'RangeEnd'],
    ['100 ports', endpoints(ports(1000, 1099)), endpoints(ports(1000, 1098)), 'RangeEnd'],
    [
      'overlap',
      endpoints({}, ports(1101, 1300, 'b')),
      endpoints({}, ports(1100, 1300, 'b')),
      '[1].frontendPortRangeStart',
    ],
    [
      'unique name',
      endpoints({}, ports(2000, 2100, 'b')),
      endpoints({}, ports(2000, 2100, 'SSH')),
      '[1].name',
    ],
    ["name's length", endpoints({ name: 'a'.repeat(77) }), endpoints({ name: 'a'.repeat(78) }), 'name'],
    ["name's letters", endpoints({ name: 'a_.-b' }), endpoints({ name: 'a b' }), 'name'],
    ["name's start", endpoints({ name: '1' }), endpoints({ name: '_a' }), 'name'],
    ["name's end", endpoints({ name: 'a_' }), endpoints({ name: 'a-' }), 'name'],
    ['protocol', endpoints({ protocol: 'Udp' }), endpoints({ protocol: 'icmp' }), 'protocol'],
    ['25 rules', twoWithRules(12), twoWithRules(13), '[1].networkSecurityGroupRules[12]'],
    ['priority', endpoints(rules(1, 150)), endpoints(rules(1, 149)), 'priority'],
    ['httpUrl needs filePath', download({}), download({ filePath: undefined }), 'httpUrl'],
    ['one source', download({}), download({ autoStorageContainerName: 'c' }), 'autoStorageContainerName'],
    ['some source', download({}), file({ filePath: 'a' }), 'resourceFiles[0]'],
    ['climbing out', download({ filePath: 'a/../b..c' }), download({ filePath: 'a/../../b' }), 'filePath'],
    ['climbing out on Windows', download({ filePath: 'a\\b' }), download({ filePath: '..\\b' }), 'filePath'],
    ['absolute path', download({ filePath: './a' }), download({ filePath: '/a' }), 'filePath'],
    ['drive letter', download({ filePath: 'c/a' }), download({ filePath: 'C:\\a' }), 'filePath'],
    [
      'blobPrefix',
      file({ autoStorageContainerName: 'c', blobPrefix: 'a' }),
      download({ blobPrefix: 'a' }),
      'blobPrefix',
    ],
    ['octal mode', download({ fileMode: '777' }), download({ fileMode: '778' }), 'fileMode'],
    [
      'mode on Linux only',
      { ...machine({}), ...mode },
      { ...machine({ nodeAgentSkuId: 'batch.node.windows amd64' }), ...mode },
      'fileMode',
    ],
    [
      'one image',
      machine({ imageReference: market }),
      machine({ imageReference: { id: '/i', sku: 's' } }),
      'sku',
    ],
    [
      'a whole image',
      machine({}),
      machine({ imageReference: { ...market, sku: undefined } }),
      'imageReference',
    ],
    ['agent', machine({}), machine({ nodeAgentSkuId: undefined }), 'nodeAgentSkuId'],
    ['size with image', machine({}), { ...machine({}), vmSize: undefined }, 'deploymentConfiguration'],
    [
      'luns',
      machine({ dataDisks: [disk(0), disk(63)] }),
      machine({ dataDisks: [disk(0), disk(0)] }),
      '[1].lun',
    ],
    [
      'one scale',
      every('5m'),
      { scaleSettings: { autoScale: { formula: 'x' }, fixedScale: {} } },
      'autoScale',
    ],
    ['shortest interval', every('PT5M'), every('299s'), 'evaluationInterval'],
    ['longest interval', every('168h'), every('168h1s'), 'evaluationInterval'],
    [
      'one user',
      task({ userIdentity: { username: 'a' } }),
      task({ userIdentity: { userName: 'a', autoUser: {} } }),
      'autoUser',
    ],
    [
      'one credential',
      blob({ sasKey: secret('a') }),
      blob({ sasKey: secret('a'), accountKey: secret('b') }),
      'sasKey',
    ],
    ['slots', { taskSlotsPerNode: 256 }, { taskSlotsPerNode: 257 }, 'taskSlotsPerNode'],
    ['10 packages', packages(10), packages(11), 'applicationPackages'],
    ['identities', { identity: { type: 'none' } }, { identity: { type: 'UserAssigned' } }, 'type'],
    ['blanks', { displayName: 'a' }, { displayName: '<FILL IN: name>' }, 'displayName'],
  ])('%s', (_, good, bad, field) => {
    expect(faults(good)).toEqual([]);
    expect(faults(bad).map((path) => path.slice(-field.length))).toEqual([field]);
  });

  it('user-subscription mode needs a vault', () => {
    const definition = { poolAllocationMode: 'usersubscription' };
    expect(faults({}, { definition: { ...definition, keyVaultReference: { id: 'a', url: 'b' } } })).toEqual(
      [],
    );
    expect(faults({}, { definition })).toEqual(['accounts.main.definition.poolAllocationMode']);
  });

  it('a default version names a package', () => {
    const blender = (defaultVersion) => ({
      applications: { blender: { defaultVersion, packages: { '4.2': 'b.zip' } } },
    });
    expect(faults({}, blender('4.2'))).toEqual([]);
    expect(faults({}, blender('constructor'))).toEqual(['accounts.main.applications.blender.defaultVersion']);
  });
});

describe('a definition', () => {
  it('has no field that the full definitions leave out', () => {
    const used = (value, path = []) =>
      typeof value === 'object'
        ? [
            fieldOf(path),
            ...Object.entries(value).flatMap(([key, item]) =>
              used(item, [...path, Array.isArray(value) ? 0 : key]),
            ),
          ]
        : [fieldOf(path)];
    const all = (shape, path = []) =>
      shape.kind === 'list'
        ? all(shape.item, path)
        : [fieldOf(path), ...[...(shape.fields ?? [])].flatMap(([key, field]) => all(field, [...path, key]))];
    const pools = [
      fullLinuxPool(),
      fullWindowsPool(),
      newestPool('sharedGalleryImageId'),
      { ...newestPool('communityGalleryImageId'), certificates: [] },
    ];
    const covered = new Set(pools.flatMap((pool) => used(pool)));
    expect(all(shapeOf(poolDefinition)).filter((field) => !covered.has(field))).toEqual([]);
    expect(pools.flatMap((pool) => faults(pool))).toEqual([]);
  });

  it('reports every error at once, each at its line, whatever else is wrong', () => {
    const text = configText({
      taskSlotsPerNode: 1.5,
      ...endpoints({ backendPort: 'ssh', protocol: 'x' }, { ...ports(1050, 1060), colour: 1 }),
      ...download({ filePath: undefined, fileMode: 9 }),
    });
    expect(errors(text).map(({ line }) => text.split('\n')[line - 1].replace(/^[ -]+/, ''))).toEqual([
      'taskSlotsPerNode: 1.5',
      'protocol: x',
      'backendPort: ssh',
      'name: ssh',
      'frontendPortRangeStart: 1050',
      'frontendPortRangeEnd: 1060',
      'colour: 1',
      'httpUrl: https://example.com/a',
      'fileMode: 9',
    ]);
  });

  it("takes a start task in the Batch service's spelling", () => {
    const given = {
      commandLine: 'x',
      userIdentity: { autoUser: { scope: 'pool', elevationLevel: 'nonadmin' } },
    };
    expect(startTask.parse(given).userIdentity).toEqual({
      autoUser: { scope: 'Pool', elevationLevel: 'NonAdmin' },
    });
  });
});

describe('a secret', () => {
  const url = 'https://keys.vault.azure.net/secrets/a/0123abcd';

  it.each([[{ keyVault: url }], [url], [`@Microsoft.KeyVault(SecretUri=${url})`]])(
    'may be written %j',
    (given) => {
      expect(secretReference.parse(given)).toEqual({ keyVault: url });
      expect(isSecretReference(secretReference.parse(given))).toBe(true);
    },
  );

  it.each([['hunter2'], [{ hunter2: 1 }], [{ keyVault: 'hunter2' }], [`${url}?hunter2`]])(
    'is refused as %j, and not repeated',
    (password) => {
      const found = errors(configText({ userAccounts: [{ name: 'a', password }] }));
      expect(found.map(({ message }) => message)).toEqual([
        expect.stringContaining('password: a secret belongs in Key Vault'),
      ]);
      expect(JSON.stringify(found)).not.toContain('hunter2');
    },
  );
});
