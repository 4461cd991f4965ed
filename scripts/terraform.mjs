// node scripts/terraform.mjs ARGUMENTS: runs a pinned Terraform in the current folder, with the azurerm provider.
// Both come from conda-forge. No registry is asked for a provider, and nothing checks for updates.
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './conda.mjs';

const prefix = installed({ terraform: '1.15.5', 'terraform-provider-azurerm': '4.74.0' });
const settings = join(prefix, 'terraformrc');

// With no `direct` block, the mirror is the only source.
if (!existsSync(settings)) {
  const mirror = JSON.stringify(join(prefix, 'plugins'));
  writeFileSync(
    settings,
    `disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = ${mirror}\n  }\n}\n`,
  );
}

const { status } = spawnSync(join(prefix, 'bin', 'terraform'), process.argv.slice(2), {
  env: { ...process.env, TF_CLI_CONFIG_FILE: settings, CHECKPOINT_DISABLE: '1', TF_IN_AUTOMATION: '1' },
  stdio: 'inherit',
});
process.exitCode = status ?? 1;
