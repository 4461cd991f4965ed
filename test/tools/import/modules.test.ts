import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DISK } from '../../../src/tools/import/convert/disk.js';
import { runCli, scratchFolder } from '../../support/cli.js';
import { errorsOnceFilled, imported, PLACE, terraformPool as pool } from './support.js';

function written(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Imports the named files. The others are only on disk. */
function importedFrom(files: Record<string, string>, named = ['main.tf']) {
  const folder = written(files);
  return imported(
    named.map((name) => ({ path: join(folder, name), text: files[name] })),
    { ...PLACE, ...DISK },
  );
}

const POOL_MODULE = {
  'pool/variables.tf': 'variable "name" {}\nvariable "most" { default = 3 }',
  'pool/scale.tpl': '$TargetDedicatedNodes = min(${most}, max($PendingTasks.GetSample(1)));',
  'pool/main.tf': `output "name" { value = azurerm_batch_pool.p.name }${pool(
    'auto_scale { formula = templatefile("${path.module}/scale.tpl", { most = var.most }) }',
    'var.name',
  )}`,
};

describe('a local module', () => {
  it('is read once for each call, with its own inputs and files', async () => {
    const { config, notes } = await importedFrom({
      ...POOL_MODULE,
      'main.tf': `
        module "sized" {
          source   = "./pool"
          for_each = { small = 2, large = 8 }
          name     = each.key
          most     = each.value
        }
        module "spare" {
          source = "./pool"
          name   = join("-", [for one in values(module.sized) : one.name])
        }`,
    });
    expect(config.pools).toMatchObject({
      small: { scale: { max: 2 } },
      large: { scale: { max: 8 } },
      'large-small': { scale: { max: 3 } },
    });
    expect(notes).toEqual([]);
    expect(errorsOnceFilled(config)).toEqual([]);
  });

  it('calls others, and takes the provider that it is given', async () => {
    const { config } = await importedFrom({
      ...POOL_MODULE,
      'farm/main.tf': 'module "pool" {\nsource = "../pool"\nname = "inner"\n}',
      'main.tf': `
        provider "azurerm" {
          alias           = "west"
          subscription_id = "west"
        }
        module "farm" {
          source    = "./farm"
          providers = { azurerm = azurerm.west }
        }`,
    });
    expect(Object.keys(config.pools)).toEqual(['inner']);
    expect(config.accounts.farm.id).toMatch(/^\/subscriptions\/west\//);
  });

  it('is not imported a second time when its files are named too', async () => {
    const files = { ...POOL_MODULE, 'main.tf': 'module "a" {\nsource = "./pool"\nname = "a"\n}' };
    const { config } = await importedFrom(files, ['pool/main.tf', 'main.tf']);
    expect(Object.keys(config.pools)).toEqual(['a']);
  });

  it.each([
    ['source = "./"', 'module.a: calls itself'],
    ['source = "./gone"', 'module.a: is not followed, as its folder has no Terraform files'],
    ['source = "Azure/batch/azurerm"', 'module.a: is not followed, as its source is not a local folder'],
    ['source = "./pool"\ncount = 0', 'module.a.count: is 0'],
    ['source = "./pool"', 'module.a.azurerm_batch_pool.p.name: cannot be resolved: var.name'],
  ])('with %j gets a note', async (body, note) => {
    const { printed } = await importedFrom({ ...POOL_MODULE, 'main.tf': `module "a" {\n${body}\n}` });
    expect(printed).toContain(note);
  });

  it('that multiplies without end is refused', async () => {
    const calling = (folder) => `module "m" {\nsource = "./${folder}"\ncount = 5000\n}`;
    const files = { 'main.tf': calling('a'), 'a/main.tf': calling('b'), 'a/b/main.tf': 'locals {}' };
    await expect(importedFrom(files)).rejects.toThrow('too much work');
  });
});

it('lets an override file replace what it names', async () => {
  const { config } = await imported({
    'a_override.tf': 'resource "azurerm_batch_pool" "p" { vm_size = "Standard_D8s_v5" }',
    'main.tf': pool('display_name = "kept"'),
  });
  expect(config.pools.p.definition).toMatchObject({ vmSize: 'Standard_D8s_v5', displayName: 'kept' });
});

describe('a file that is named alone', () => {
  it('has the variables, resources and modules beside it, and is all that is imported', async () => {
    const { config, notes } = await importedFrom({
      ...POOL_MODULE,
      'main.tf': pool('display_name = "${var.team}-${azurerm_batch_pool.other.name}-${module.m.name}"'),
      'variables.tf': 'variable "team" {\ntype = string\ndefault = "fx"\n}',
      'more.tf': 'resource "azurerm_batch_pool" "other" { name = "other" }',
      'calls.tf': 'module "m" {\nsource = "./pool"\nname = "inner"\n}',
      'broken.tf': 'resource {{',
    });
    expect(Object.keys(config.pools)).toEqual(['p']);
    expect(config.pools.p.definition.displayName).toBe('fx-other-inner');
    expect(notes.map((note) => note.replace(/^\S*[\\/]/, '').split(',')[0])).toEqual([
      'variables.tf: is read too',
      'more.tf: is read too',
      'calls.tf: is read too',
      'broken.tf: is left out',
      'calls.tf: module.m: left out',
      'more.tf: azurerm_batch_pool.other: left out',
    ]);
  });

  it.each([
    ['var.n', 'variable "n" { default = "@" }', '<FILL IN: var.n>'],
    ['var.n', 'variable "n" {\ndescription = "@"\ndefault = "same"\n}', 'same'],
    ['local.n', 'locals { n = "@" }', '<FILL IN: local.n>'],
    [
      'terraform_data.n.output',
      'resource "terraform_data" "n" { input = "@" }',
      '<FILL IN: terraform_data.n.output>',
    ],
  ])('takes %s only where the files beside it agree: %j', async (reference, block, value) => {
    const { config } = await importedFrom({
      'main.tf': pool(`display_name = ${reference}`),
      'dev.tf': block.replace('@', 'dev'),
      'prod.tf': block.replace('@', 'prod'),
    });
    expect(config.pools.p.definition.displayName).toBe(value);
  });

  it('is refused where an override beside it does not parse', async () => {
    const files = { 'main.tf': pool(''), 'main_override.tf': 'resource {{' };
    await expect(importedFrom(files)).rejects.toThrow(/main_override\.tf.*overrides the files beside it/);
  });

  it.each(['main.tf', 'z_override.tf'])('has the overrides of its folder in order, from %s', async (name) => {
    const sized = (nodes) =>
      `dynamic "fixed_scale" {\nfor_each = [1]\ncontent { target_dedicated_nodes = ${nodes} }\n}`;
    const override = (text) => `resource "azurerm_batch_pool" "p" {\n${text}\n}`;
    const files = {
      'main.tf': pool('fixed_scale { target_dedicated_nodes = 1 }'),
      'a_override.tf': override(sized(2)),
      'z_override.tf': override(sized(3)),
    };
    const { config, notes } = await importedFrom(files, [name]);
    expect(config.pools.p).toMatchObject({ scale: { fixed: 3 }, definition: { vmSize: 'Standard_D2s_v3' } });
    expect(notes).toContainEqual(expect.stringContaining('a_override.tf: is read too'));
  });

  it('tells of a change to Batch beside it, and of no file that has no say', async () => {
    const { notes } = await importedFrom({
      'main.tf': pool(''),
      'patch.tf':
        'resource "azapi_update_resource" "u" { type = "Microsoft.Batch/batchAccounts/pools@2024-07-01" }',
      'network.tf': 'resource "azurerm_subnet" "s" { name = "s" }',
    });
    expect(notes).toEqual([expect.stringContaining('patch.tf: azapi_update_resource.u: left out')]);
  });

  it('takes nothing from another version of itself', async () => {
    const { config } = await importedFrom({
      'main.tf': pool('display_name = var.team'),
      'old.tf': `variable "team" { default = "old" }${pool('')}`,
    });
    expect(config.pools.p.definition.displayName).toBe('<FILL IN: var.team>');
  });
});

it.each([
  ['default', '', {}],
  ['staging', '', { '.terraform/environment': 'staging' }],
  ['prod', 'prod', { '.terraform/environment': 'staging' }],
])('takes the workspace %s as Terraform would, and says so', async (name, fromShell, files) => {
  vi.stubEnv('TF_WORKSPACE', fromShell);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { config, notes } = await importedFrom({ ...files, 'main.tf': pool('', 'terraform.workspace') });
  expect(Object.keys(config.pools)).toEqual([name]);
  expect(notes).toEqual([expect.stringContaining(`main.tf: terraform.workspace: is taken as ${name}.`)]);
});

it.each([
  [{ ARM_ENVIRONMENT: 'china' }, '', false],
  [{ ARM_ENVIRONMENT: 'china' }, 'environment = "public"', true],
  [{ ARM_METADATA_HOSTNAME: 'stack.example.com' }, 'environment = "public"', false],
  [{}, 'metadata_host = "stack.example.com"', false],
  [{}, 'metadata_host = "management.azure.com"', true],
])("gives the public cloud's addresses only there: %j %s", async (shell, setting, isPublic) => {
  const text = `provider "azurerm" { ${setting} }
    resource "azurerm_key_vault" "v" { name = "keys" }${pool('display_name = azurerm_key_vault.v.vault_uri')}`;
  const { config } = await imported({ 'main.tf': text }, { ...PLACE, fromShell: (name) => shell[name] });
  expect(config.pools.p.definition.displayName).toMatch(isPublic ? 'keys.vault.azure.net' : 'FILL IN');
});

describe("the provider's defaults", () => {
  const requiring = (constraint) => `terraform {\nrequired_providers { azurerm = ${constraint} }\n}`;
  const locked = (version) =>
    `provider "registry.terraform.io/hashicorp/azurerm" {\n  version = "${version}"\n}`;
  const OLD = { retries: 1, communication: undefined };
  const NEW = { retries: 0, communication: 'Enabled' };

  it.each([
    [{ 'v.tf': requiring('{ version = "~> 2.40" }') }, OLD],
    [{ 'v.tf': requiring('">= 2.1, < 3.0.0"') }, OLD],
    [{ 'v.tf': 'provider "azurerm" { version = "=1.44.0" }' }, OLD],
    [{ 'v.tf': requiring('">= 2.1"'), '.terraform.lock.hcl': locked('2.99.0') }, OLD],
    [{ 'v.tf': requiring('">= 2.1, < 3.90"') }, NEW],
  ])('follow its version in %j', async (files, expected) => {
    const { config } = await importedFrom({ ...files, 'main.tf': pool('start_task { command_line = "a" }') });
    const { startTask, definition } = config.pools.p;
    expect({
      retries: startTask.maxTaskRetryCount,
      communication: definition.interNodeCommunication,
    }).toEqual(expected);
  });
});

describe('the command', () => {
  it('writes sizing alone, from a module on disk', async () => {
    const folder = written({
      'main.tf': 'module "a" { source = "./pool" }',
      'pool/main.tf': pool(`
        colour = "red"
        start_task { command_line = var.unset }
        fixed_scale { target_dedicated_nodes = 4 }`),
    });
    const { stdout, stderr } = await runCli([
      'import',
      folder,
      '--sizing-only',
      '--subscription',
      PLACE.subscription,
      '--json',
    ]);
    const config = JSON.parse(stdout);
    expect(config.pools).toEqual({ p: { account: 'farm', mode: 'observe', scale: { max: 4, fixed: 4 } } });
    expect(errorsOnceFilled(config)).toEqual([]);
    expect(stderr).not.toMatch(/colour|command_line/);
  });

  it('says so when the only pool is switched off', async () => {
    const { code, stderr } = await runCli(['import', written({ 'main.tf': pool('count = false ? 1 : 0') })]);
    expect(code).toBe(1);
    expect(stderr).toContain('azurerm_batch_pool.p.count: is 0');
    expect(stderr).not.toContain('There is no Batch account');
  });
});
