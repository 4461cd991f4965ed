import { describe, expect, it } from 'vitest';
import { errorsIn, GROUP, imported, PLACE, terraformPool } from './support.js';

const ID = `${GROUP}/providers/Microsoft.Batch/batchAccounts/farm`;

const armPool = (name: string, properties = {}) => ({
  $schema: 'https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#',
  parameters: { account: { type: 'string' } },
  resources: [{ type: 'Microsoft.Batch/batchAccounts/pools', name, properties }],
});

describe('an account that the files name by a variable with no value', () => {
  const module = `variable "account" {}\nvariable "group" {}\n${terraformPool('')}`
    .replace('"farm"', 'var.account')
    .replace('"batch"', 'var.group');

  it.each([
    ['main.tf', module],
    ['main.json', armPool("[concat(parameters('account'), '/p')]")],
  ])('is the one of the flags, in %s', async (path, text) => {
    const { config, notes } = await imported({ [path]: text }, { ...PLACE, account: 'farm' });
    expect(config.accounts).toEqual({ farm: { id: ID } });
    expect(notes.filter((note) => note.includes('Fill'))).toEqual([]);
  });

  it('asks only for the flag that is missing', async () => {
    const { notes } = await imported({ 'main.tf': module });
    expect(notes.at(-1)).toMatch(/or pass --account-name\.$/);
  });

  it('is never put in place of one that the files do name', async () => {
    const flags = { ...PLACE, resourceGroup: 'other', account: 'other' };
    expect((await imported({ 'main.tf': terraformPool('') }, flags)).config.accounts).toEqual({
      farm: { id: ID },
    });
  });
});

describe('an account whose rounds cannot be counted', () => {
  const importedWith = (rounds: string, name: string, more: string, reference: string) =>
    imported({
      'main.tf': `resource "azurerm_batch_account" "a" {
        ${rounds} = var.unset
        name = "${name}"
        resource_group_name = "batch"
      }${terraformPool(more).replace('"farm"', reference)}`,
    });

  it.each([
    ['count', 'farm', '', 'azurerm_batch_account.a[0].name', 'farm'],
    ['count', 'farm${count.index}', '', 'azurerm_batch_account.a[0].name', 'main'],
    ['for_each', 'farm${each.key}', 'for_each = azurerm_batch_account.a', 'each.value.name', 'main'],
  ])('is the account of its pool: %s %s', async (rounds, name, more, reference, key) => {
    const { config } = await importedWith(rounds, name, more, reference);
    expect([...Object.keys(config.accounts), config.pools.p.account]).toEqual([key, key]);
  });

  it('is not taken to exist where the code allows that it may not', async () => {
    const { config } = await importedWith('count', 'farm', '', 'try(azurerm_batch_account.a[0].name, "old")');
    expect(config.accounts[config.pools.p.account].id).toContain('FILL IN');
  });
});

describe('fields of earlier API versions', () => {
  it('are imported with a note on what takes their place', async () => {
    const { notes } = await imported({
      'main.tf': terraformPool(`target_node_communication_mode = "Simplified"
        data_disks {
          lun = 0
          disk_size_gb = 64
          storage_account_type = "Premium_LRS"
        }`),
    });
    expect(notes).toEqual([
      expect.stringContaining('Every pool now uses simplified communication'),
      expect.stringContaining('write managedDisk.storageAccountType'),
    ]);
  });

  it("include a template's blobSource", async () => {
    const resourceFiles = [{ blobSource: 'https://a.example.com/b', filePath: 'b' }];
    const { config } = await imported({
      'main.json': armPool('farm/p', { startTask: { commandLine: 'run', resourceFiles } }),
    });
    expect(config.pools.p.startTask.resourceFiles).toEqual([
      { httpUrl: 'https://a.example.com/b', filePath: 'b' },
    ]);
  });
});

it.each([
  ['a number', 'p: { scale: { max: "<FILL IN: most nodes>" } }'],
  ['a section', 'p: { scale: "<FILL IN: scale>" }'],
  ['a list', 'p: { scale: { max: 1 }, certificates: "<FILL IN: certificates>" }'],
  ['an id', 'p: { id: "<FILL IN: id>", scale: { max: 1 } }'],
  ['a key', '"<FILL IN: name>": { scale: { max: 1 } }'],
])('a blank that is left for %s is called a blank', (_, pool) => {
  const errors = errorsIn(`version: 1\naccounts: { farm: { id: "${ID}" } }\npools:\n  ${pool}\n`);
  expect(errors).toEqual([expect.stringContaining('fill in this blank')]);
});

it.each([
  ['a secret', 'user_accounts {\nname = "u"\npassword = "hunter2"\nelevation_level = "Admin"\n}'],
  ['an identity', 'identity {\ntype = "UserAssigned"\nidentity_ids = [var.unset]\n}'],
])('the blank that an import leaves for %s is all that validate finds', async (_, block) => {
  const { config } = await imported({ 'main.tf': terraformPool(block) });
  expect(errorsIn(JSON.stringify(config))).toEqual([expect.stringContaining('fill in this blank')]);
});

it('a blank hides no unknown key beside it', () => {
  const pools = { p: { scale: { max: '<FILL IN: most nodes>', mxa: 1 } } };
  const errors = errorsIn(JSON.stringify({ version: 1, accounts: { farm: { id: ID } }, pools }));
  expect(errors).toEqual([expect.stringContaining('this blank'), expect.stringContaining('unknown key')]);
});
