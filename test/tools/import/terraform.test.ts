import { describe, expect, it } from 'vitest';
import { errorsOnceFilled, GROUP, imported, PLACE, terraformPool as pool } from './support.js';

const DECLARED = `
variable "unset" {}
variable "sizes" { default = { small = 2, large = 8 } }
variable "key" {
  default   = "hunter2"
  sensitive = true
}
variable "pair" {
  type    = tuple([object({ size = optional(number, 3) })])
  default = [{}]
}
locals {
  names = ["b", "a"]
  loop  = local.loop
}
`;
const readFile = (path) =>
  path.endsWith('greet.tpl') ? '%{ for n in names ~}\nhi ${n}\n%{ endfor ~}\n' : undefined;
const withName = (expression) =>
  imported({ 'main.tf': DECLARED + pool(`display_name = ${expression}`) }, { ...PLACE, readFile });

describe('an expression', () => {
  it.each([
    ['"${1 + 2 * 3}-${(1 + 2) % 2}-${-var.sizes.small}"', '7-1--2'],
    ['var.sizes["large"] > 4 && !false ? "big" : "small"', 'big'],
    ['join(",", [for k, v in var.sizes : "${upper(k)}=${v}" if v > 1])', 'LARGE=8,SMALL=2'],
    ['jsonencode({ for n in local.names : n => length(n) })', '{"a":1,"b":1}'],
    ['format("%s-%03d %%", local.names[0], 7)', 'b-007 %'],
    ['try(var.sizes.medium, lookup(var.sizes, "constructor", "none"))', 'none'],
    ['join("", [{ a = "x" }, { a = "y" }][*].a)', 'xy'],
    ['{ a = var.unset } != null ? "set" : "unset"', 'set'],
    ['var.pair[0].size', '3'],
    ['max(values(var.sizes)...)', '8'],
    ['"%{ if var.sizes.small == 2 }two%{ else }other%{ endif }"', 'two'],
    ['"curl -w %%{http_code} $${HOME} $PWD \\"é\\" a\\\\b"', 'curl -w %{http_code} ${HOME} $PWD "é" a\\b'],
    ['trimspace(<<-EOT\n    a ${local.names[1]}\n      b\n    EOT\n)', 'a a\n  b'],
    ['templatefile("${path.module}/greet.tpl", { names = local.names })', 'hi b\nhi a\n'],
  ])('%s comes to its value', async (expression, value) => {
    expect((await withName(expression)).config.pools.p.definition.displayName).toBe(value);
  });

  it.each([
    ['"farm-${var.unset}"', 'farm-<FILL IN: var.unset>', 'var.unset has no default'],
    ['try(var.unset, "guess")', '<FILL IN: var.unset>', 'var.unset has no default'],
    ['var.unset == 1 ? "a" : "b"', '<FILL IN: a value made from var.unset>', 'var.unset has no default'],
    ['[var.unset] == [1] ? "a" : "b"', '<FILL IN: a value made from var.unset>', 'var.unset has no default'],
    ['upper(var.key)', '<FILL IN: a value made from var.key>', 'var.key is secret'],
    ['local.loop', '<FILL IN: local.loop>', 'local.loop depends on itself'],
    ['module.names.pool', '<FILL IN: module.names.pool>', 'module.names is not known'],
    ['uuid()', '<FILL IN: uuid()>', 'uuid() is not evaluated here'],
    ['file("gone.txt")', '<FILL IN: file()>', 'file() names a file that cannot be read'],
  ])('%s leaves a blank, with its file and field', async (expression, value, reason) => {
    const { config, notes } = await withName(expression);
    expect(config.pools.p.definition.displayName).toBe(value);
    expect(notes).toEqual([
      expect.stringContaining(`main.tf: azurerm_batch_pool.p.display_name: cannot be resolved: ${reason}`),
    ]);
  });

  it('that doubles without end is refused', async () => {
    const doublings = Array.from({ length: 60 }, (_, n) => `a${n + 1} = [local.a${n}, local.a${n}]`).join(
      '\n',
    );
    const text = `locals {\na0 = 1\n${doublings}\n}${pool('metadata = local.a60')}`;
    await expect(imported({ 'main.tf': text })).rejects.toThrow('too much work');
  }, 30_000);
});

describe('Terraform code', () => {
  it('makes a pool for each of count and for_each', async () => {
    const counted = await imported({ 'a.tf': pool('count = 2', '"p${count.index}"') });
    const each = await imported({
      'a.tf':
        DECLARED +
        pool('for_each = var.sizes\nfixed_scale { target_dedicated_nodes = each.value }', 'each.key'),
    });
    expect(Object.keys(counted.config.pools)).toEqual(['p0', 'p1']);
    expect(each.config.pools).toMatchObject({
      large: { scale: { fixed: 8 } },
      small: { scale: { fixed: 2 } },
    });
    expect(errorsOnceFilled(each.config)).toEqual([]);
  });

  it("takes Terraform's default of one dedicated node, and gives Spot its share", async () => {
    const { config } = await imported({ 'a.tf': pool('fixed_scale { target_low_priority_nodes = 3 }') });
    expect(config.pools.p.scale).toEqual({ max: 4, fixed: 4, spot: { share: 0.75 } });
  });

  it.each([
    ['fixed_scale[0].target_dedicated_nodes', 'target_dedicated_nodes = 0', {}],
    ['fixed_scale.0.target_low_priority_nodes', 'target_low_priority_nodes = 1', { spot: { share: 0.5 } }],
    ['metadata, fixed_scale', 'target_dedicated_nodes = 5', {}],
  ])('asks for a max, and fixes no size, where changes to %s are ignored', async (ignored, size, more) => {
    const { config, notes } = await imported({
      'a.tf': pool(`fixed_scale { ${size} }\nlifecycle { ignore_changes = [${ignored}] }`),
    });
    expect(config.pools.p.scale).toEqual({ max: '<FILL IN: most nodes>', ...more });
    expect(notes).toEqual([
      expect.stringContaining('ignore_changes: says that something else sizes the pool'),
    ]);
    expect(errorsOnceFilled(config)).toEqual([]);
  });

  it('lets a pool that is made empty follow its tasks', async () => {
    const { config } = await imported({ 'a.tf': pool('fixed_scale { target_dedicated_nodes = 0 }') });
    expect(config.pools.p.scale).toEqual({ max: { nodes: 10 } });
  });

  it('keeps a fixed size where only other changes are ignored', async () => {
    const ignoring = 'lifecycle { ignore_changes = [fixed_scale[0].resize_timeout, start_task] }';
    const { config } = await imported({ 'a.tf': pool(`fixed_scale {}\n${ignoring}`) });
    expect(config.pools.p.scale).toEqual({ max: 1, fixed: 1 });
  });

  it.each(['[var.unset]', 'var.unset'])(
    'has only the note about the blank for identities of %s',
    async (ids) => {
      const identity = `identity {\ntype = "UserAssigned"\nidentity_ids = ${ids}\n}`;
      const { notes } = await imported({ 'a.tf': DECLARED + pool(identity) });
      expect(notes).toEqual([expect.stringMatching(/identity_ids: .*cannot be resolved/)]);
    },
  );

  it('lists what it does not carry over, and the rules that the source breaks', async () => {
    const { config, notes } = await imported({
      'a.tf': `module "more" { source = "./more" }${pool(`
        colour = "hunter2"
        max_tasks_per_node = 999
        dynamic "mount" {
          for_each = var.mounts
          content {}
        }
        certificate {
          id             = "/certificates/sha1-${'ab'.repeat(20)}"
          store_location = "CurrentUser"
        }`)}`,
    });
    expect(notes).toEqual([
      expect.stringContaining('module.more: is not followed'),
      expect.stringContaining('p.colour: is not carried over'),
      expect.stringContaining('p.mount[0]: cannot be resolved: var.mounts'),
      expect.stringContaining('p.taskSlotsPerNode: will not validate'),
      expect.stringContaining(`certificate ${'ab'.repeat(20)} in Key Vault`),
    ]);
    expect(Object.keys(config.pools.p.certificates[0])).toEqual(['vault', 'name']);
  });

  it('gives accounts their definition and applications', async () => {
    const { config, printed } = await imported({
      'a.tf': `
        resource "azurerm_batch_account" "a" {
          name                = "farm"
          resource_group_name = "batch"
          location            = "West Europe"
          tags                = { team = "fx" }
        }
        resource "azurerm_batch_application" "b" {
          name                = "blender"
          account_name        = azurerm_batch_account.a.name
          resource_group_name = "batch"
          default_version     = "4.2"
        }
        resource "azurerm_batch_certificate" "c" {
          account_name        = "farm"
          resource_group_name = "batch"
          certificate         = "hunter2"
          password            = "hunter2"
        }`,
    });
    expect(config.accounts.farm).toEqual({
      id: `${GROUP}/providers/Microsoft.Batch/batchAccounts/farm`,
      definition: { location: 'westeurope', poolAllocationMode: 'BatchService', tags: { team: 'fx' } },
      applications: { blender: { allowUpdates: true, defaultVersion: '4.2' } },
    });
    expect(errorsOnceFilled(config)).toEqual([]);
    expect(printed).toContain('azurerm_batch_certificate.c: is not carried over');
    expect(printed).not.toContain('hunter2');
  });
});

describe('an address that follows from a name', () => {
  const STORAGE = `
    resource "azurerm_storage_account" "a" { name = "disks" }
    resource "azurerm_storage_account" "zoned" {
      name              = "zoned"
      dns_endpoint_type = "AzureDnsZone"
    }
    resource "azurerm_storage_share" "s" {
      name               = "scenes"
      storage_account_id = azurerm_storage_account.a.id
    }
    resource "azurerm_storage_blob" "b" {
      name                   = "boot.sh"
      storage_account_name   = azurerm_storage_account.a.name
      storage_container_name = "tools"
    }
    resource "azurerm_container_registry" "r" { name = "Images" }
    data "azurerm_container_registry" "r" { name = "theirs" }
    data "azurerm_key_vault" "v" { name = "keys" }`;
  const ADDRESSES = {
    'azurerm_storage_account.a.primary_blob_endpoint': 'https://disks.blob.core.windows.net/',
    'azurerm_storage_account.a.primary_file_host': 'disks.file.core.windows.net',
    'azurerm_storage_share.s.url': 'https://disks.file.core.windows.net/scenes',
    'azurerm_storage_blob.b.url': 'https://disks.blob.core.windows.net/tools/boot.sh',
    'azurerm_container_registry.r.login_server': 'images.azurecr.io',
    'data.azurerm_key_vault.v.vault_uri': 'https://keys.vault.azure.net/',
  };
  const addresses = async (references: string[], more = '') => {
    const text = STORAGE + more + pool(`display_name = join("|", [${references.join()}])`);
    return (await imported({ 'a.tf': text }, {})).config.pools.p.definition.displayName.split('|');
  };
  const blanks = (references: string[]) => references.map((one) => `<FILL IN: ${one}>`);

  it('is worked out', async () => {
    expect(await addresses(Object.keys(ADDRESSES))).toEqual(Object.values(ADDRESSES));
  });

  it('is asked for from Key Vault when it ends in a signature', async () => {
    const url = '"${azurerm_storage_blob.b.url}${data.azurerm_storage_account_sas.s.sas}"';
    const task = pool(`start_task {\nresource_file { http_url = ${url} }\n}`);
    const { config } = await imported({
      'a.tf': `${STORAGE}\ndata "azurerm_storage_account_sas" "s" {}${task}`,
    });
    expect(config.pools.p.startTask.resourceFiles[0].httpUrl).toEqual({
      keyVault: '<FILL IN: URL of a Key Vault secret>',
    });
  });

  it('stays blank where Azure may have chosen another', async () => {
    const open = [
      'azurerm_storage_account.zoned.primary_blob_host',
      'data.azurerm_container_registry.r.login_server',
    ];
    expect(await addresses(open)).toEqual(blanks(open));
    const all = Object.keys(ADDRESSES);
    expect(await addresses(all, '\nprovider "azurerm" { environment = "china" }')).toEqual(blanks(all));
  });
});

describe('the size of a pool', () => {
  it.each([
    ['an argument that the provider lacks', pool('scaling { formula = "$TargetDedicatedNodes = 4;" }')],
    [
      'a body that is not known',
      `resource "azapi_resource" "p" {
        type = "Microsoft.Batch/batchAccounts/pools@2024-07-01"
        name = "p"
        body = var.unset
      }`,
    ],
  ])('in %s is a blank, and not zero', async (_, text) => {
    const { config } = await imported({ 'a.tf': text });
    expect(config.pools.p.scale).toEqual({
      max: '<FILL IN: most nodes>',
      fixed: '<FILL IN: number of nodes>',
    });
  });
});

describe('azapi', () => {
  const farm = (inGroup: string, inPool = '') => `
    resource "azapi_resource" "group" {
      type = "Microsoft.Resources/resourceGroups@2024-03-01"
      name = "theirs"
      ${inGroup}
    }
    resource "azapi_resource" "farm" {
      type      = "Microsoft.Batch/batchAccounts@2024-07-01"
      name      = "farm"
      parent_id = azapi_resource.group.id
    }
    resource "azapi_resource" "p" {
      type      = "Microsoft.Batch/batchAccounts/pools@2024-07-01"
      name      = "p"
      parent_id = azapi_resource.farm.id
      ${inPool}
    }\n`;

  it.each([
    [PLACE.subscription, farm('')],
    ['parent', farm('parent_id = "/subscriptions/parent"')],
    ['own', `${farm('')}provider "azapi" { subscription_id = "own" }`],
  ])('puts an account in the group that it makes, in the subscription %s', async (subscription, text) => {
    expect((await imported({ 'a.tf': text })).config.accounts.farm.id).toBe(
      `/subscriptions/${subscription}/resourceGroups/theirs/providers/Microsoft.Batch/batchAccounts/farm`,
    );
  });

  it('tells of the parts of a pool that are outside its body', async () => {
    const { printed } = await imported({
      'a.tf': `${farm('', 'sensitive_body = { properties = { userAccounts = [{ password = "hunter2" }] } }')}
        resource "azapi_update_resource" "more" {
          type        = "Microsoft.Batch/batchAccounts/pools@2024-07-01"
          resource_id = azapi_resource.p.id
        }`,
    });
    expect(printed).toContain('azapi_resource.p.sensitive_body: is not carried over');
    expect(printed).toContain('azapi_update_resource.more.body: is not carried over');
    expect(printed).not.toContain('hunter2');
  });
});

it('reads tags that are written as a block, and tells that an account is closed to the public', async () => {
  const { config, notes } = await imported({
    'a.tf': `resource "azurerm_batch_account" "a" {
      name                          = "farm"
      public_network_access_enabled = false
      tags { team = "fx" }
    }`,
  });
  expect(config.accounts.farm.definition.tags).toEqual({ team: 'fx' });
  expect(notes).toEqual([expect.stringContaining('public_network_access_enabled: is not carried over')]);
});

describe('a command line', () => {
  const withCommand = (command) =>
    imported({
      'a.tf': pool(`
        start_task { command_line = ${JSON.stringify(command)} }
        user_accounts {
          name     = "a"
          password = "hunter2-known"
        }`),
    });

  it.each([
    'curl "https://a.example.com/b?sv=1&sig=hunter2%2B"',
    'mount -o username=a,password=hunter2',
    'DB_PASSWORD="hunter2 x" ./run',
    'az storage blob list --account-key hunter2',
    'docker login -u a -p hunter2 example.com',
    'git clone https://a:hunter2@example.com/r',
    'run "AccountName=a;AccountKey=hunter2=="',
    'echo a:hunter2-known | chpasswd',
  ])('loses its secret: %s', async (command) => {
    const { printed } = await withCommand(command);
    expect(printed).not.toContain('hunter2');
    expect(printed).toContain('command_line: holds a secret');
  });

  it.each([
    'token=$(get-token) && run --password "$PW"',
    'docker login --password-stdin < f && mkdir -p out',
  ])('without one stays as it is: %s', async (command) => {
    expect((await withCommand(command)).config.pools.p.startTask.commandLine).toBe(command);
  });
});

describe('a Terraform plan', () => {
  it('asks for no scheduling policy where the code leaves that to Azure', async () => {
    const address = 'azurerm_batch_pool.render';
    const values = { name: 'render', account_name: 'farm', resource_group_name: 'batch' };
    const unknown = { id: true, task_scheduling_policy: true, display_name: true };
    const { config } = await imported({
      'plan.json': {
        planned_values: { root_module: { resources: [{ address, type: 'azurerm_batch_pool', values }] } },
        resource_changes: [{ address, change: { after_unknown: unknown } }],
      },
    });
    expect(config.pools.render.definition).toEqual({
      displayName: expect.stringContaining('FILL IN'),
      taskSlotsPerNode: 1,
    });
  });
});
