import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { account, startAzure } from '../tools/deploy/support.js';
import { deployed, HOME, resource } from './support.js';

const project = parse(readFileSync('azure.yaml', 'utf8'));
const vault = resource('Microsoft.KeyVault/vaults', 'keys', HOME);
const inOwnGroup = (id: string) => id.replace('/theirs/', '/rg-poolkeeper/');

it('needs an azd that spares the groups that the template only touches, and builds nothing in Azure', () => {
  expect(project.requiredVersions.azd).toBe('>= 1.24.1');
  expect(Object.values(project.services).map(({ remoteBuild }) => remoteBuild)).toEqual([false, false]);
});

it.each([
  [{ batchAccountIds: [account.id] }],
  [{ vaultIds: [vault.id] }],
  [{ grants: [{ scope: account.id, role: 'Azure Batch Account Reader' }] }],
])('declares no group that holds a resource of the user: %j', (parameters) => {
  const declared = (resourceGroupName: string) =>
    deployed({ ...parameters, resourceGroupName, location: account.location }, [account, vault])
      .estate.all('Microsoft.Resources/resourceGroups')
      .map(({ name }) => name);
  expect([declared('Theirs'), declared('their')]).toEqual([[], ['their']]);
});

it('is given no parameters for a group that holds a Batch account, or will', async () => {
  const azure = await startAzure();
  const print = (config: object, ...flags: string[]) => azure.deploy(config, '--print-parameters', ...flags);
  expect(await print({}, '--resource-group', 'theirs')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('would delete resource group theirs, and with it farm'),
  });
  const accounts = { main: { id: inOwnGroup(account.id).replace(/farm$/, 'fresh'), definition: {} } };
  expect((await print({ accounts }, '--location', 'westeurope')).stderr).toContain('and with it fresh');
});

it.skipIf(process.platform === 'win32')(
  'stops azd down unless the group is seen to be ours alone',
  async () => {
    const azure = await startAzure([{ ...vault, id: inOwnGroup(vault.id) }]);
    const predown = (AZURE_ENV_NAME: string) =>
      promisify(execFile)('sh', ['-c', project.hooks.predown.posix.run], {
        env: {
          ...process.env,
          POOLKEEPER_ENDPOINTS: azure.endpoints,
          AZURE_SUBSCRIPTION_ID: HOME,
          AZURE_ENV_NAME,
        },
      });
    await predown('other');
    await expect(predown('poolkeeper')).rejects.toThrow(
      /Nothing was deleted.*rg-poolkeeper, and with it keys/,
    );
  },
);
