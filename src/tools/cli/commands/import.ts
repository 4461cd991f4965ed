import type { Command } from 'commander';
import { InputError } from '../../../core/errors.js';
import { listSome } from '../../../core/text.js';
import { readInputText } from '../../terminal/input.js';
import { note, print, printJson } from '../../terminal/output.js';

const MAX_BYTES = 64 * 2 ** 20;

interface Flags {
  json?: boolean;
  subscription?: string;
  resourceGroup?: string;
  accountName?: string;
  sizingOnly?: boolean;
}

async function importCommand(named: string[], { json, accountName, ...options }: Flags): Promise<void> {
  const { DISK, filesToRead } = await import('../../import/convert/disk.js');
  const files = [];
  for (const path of filesToRead(named)) {
    if (!named.includes(path)) note(`Reading ${path}`);
    files.push({ path, text: await readInputText(path, MAX_BYTES) });
  }
  const { importFiles, renderConfig, renderNote } = await import('../../import/index.js');
  const { config, notes } = await importFiles(files, { ...options, account: accountName, ...DISK });
  for (const one of notes) note(renderNote(one));
  const off = notes.filter(({ switchedOff }) => switchedOff).map(({ field }) => field);
  if (!config.accounts && !config.targets) {
    throw new InputError(
      off.length
        ? `All that could be imported is switched off, by ${listSome(off)}. Add a .tfvars or parameter file that switches it on.`
        : `There is no Batch account, pool or other resource to import in ${listSome(named)}.`,
    );
  }
  if (json) printJson(config);
  else print(renderConfig(config));
}

export function register(program: Command): void {
  program
    .command('import')
    .description('Turn Terraform, ARM, Pulumi or Batch CLI files into a config in observe mode.')
    .argument(
      '<file...>',
      'files, with their tfvars or parameter files; a Terraform folder; - for standard input',
    )
    .option('--subscription <id>', 'the subscription, where the files do not say')
    .option('--resource-group <name>', 'the resource group, where the files do not say')
    .option('--account-name <name>', 'the Batch account, where the files do not say')
    .option('--sizing-only', 'write only how pools are sized, and leave the rest to the tool that owns them')
    .option('--json', 'print the config as JSON')
    .action(importCommand);
}
