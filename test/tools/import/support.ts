import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { loadConfig } from '../../../src/signals/config.js';
import { importFiles, renderConfig, renderNote } from '../../../src/tools/import/index.js';

export const PLACE = { subscription: '00000000-0000-0000-0000-000000000000', resourceGroup: 'batch' };
export const GROUP = `/subscriptions/${PLACE.subscription}/resourceGroups/batch`;

export const fixturePath = (name) => fileURLToPath(new URL(`../../fixtures/import/${name}`, import.meta.url));
export const fixture = (name) => ({ path: name, text: readFileSync(fixturePath(name), 'utf8') });

/** Imports files given by name, as text or as JSON. `printed` is all that the user would see. */
export async function imported(files, options = PLACE) {
  const list = Array.isArray(files)
    ? files
    : Object.entries(files).map(([path, text]) => ({
        path,
        text: typeof text === 'string' ? text : JSON.stringify(text),
      }));
  const { config, notes } = await importFiles(list, options);
  const lines = notes.map(renderNote);
  return {
    config,
    notes: lines,
    printed: [renderConfig(config), JSON.stringify(config), ...lines].join('\n'),
  };
}

const ANSWERS = {
  'most nodes': '50',
  'URL of a Key Vault secret': 'https://keys.vault.azure.net/secrets/a',
  'URL of the Key Vault': 'https://keys.vault.azure.net',
};

export const errorsIn = (yaml) =>
  loadConfig(yaml)
    .diagnostics.filter(({ severity }) => severity === 'error')
    .map(({ message }) => message);

export const errorsOnceFilled = (config) =>
  errorsIn(
    renderConfig(config).replace(
      /"?<FILL IN: ([^>]*)>"?/g,
      (blank, what) => ANSWERS[what] ?? blank.replace(/<.*>/, 'filled'),
    ),
  );

export const SAME_POOL = {
  'Terraform code': ['terraform/main.tf', 'terraform/prod.tfvars'],
  'a Terraform plan': ['show-plan.json'],
  'shown Terraform state': ['show-state.json'],
  'a state file': ['terraform.tfstate'],
  'CDK for Terraform': ['cdk.tf.json'],
  'an ARM template': ['template.json', 'template.parameters.json'],
  "Resource Manager's list": ['arm-list.json'],
  "Pulumi's classic provider": ['pulumi-classic.json'],
  "Pulumi's azure-native": ['pulumi-native.json'],
  'az batch pool show': ['az-pool-show.json'],
};

export const terraformPool = (more, name = '"p"') => `
resource "azurerm_batch_pool" "p" {
  name                = ${name}
  account_name        = "farm"
  resource_group_name = "batch"
  vm_size             = "Standard_D2s_v3"
  node_agent_sku_id   = "batch.node.el 9"
  storage_image_reference {
    id = "/image"
  }
  ${more}
}
`;
