import { type Command, Option } from 'commander';
import type { DeployFlags } from '../../deploy/command.js';
import { withAccessFlags } from '../../terminal/azure-access.js';
import { patternFlag } from '../../terminal/flags.js';
import { FORCE_HELP } from '../../terminal/store-file.js';

const name = patternFlag(
  /^(?=.{1,24}$)[a-z\d]+(-[a-z\d]+)*$/,
  'Use at most 24 lower-case letters, digits and single hyphens.',
);
const subscription = patternFlag(
  /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i,
  'Give its id, which is a GUID.',
);
const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function register(program: Command): void {
  const command = program
    .command('deploy')
    .description('Install or update poolkeeper in Azure, with the roles that a config needs.')
    .argument('<config>', 'a YAML or JSON config')
    .option('--name <name>', 'names the installation and its resources', name, 'poolkeeper')
    .option('--subscription <id>', "where it goes (default: the accounts' subscription)", subscription)
    .option('--resource-group <name>', 'created if missing (default: rg-<name>)')
    .option('--location <region>', 'needed for a new resource group')
    .option('--submitter <object-id>', 'may send to the request queue; repeatable', repeated)
    .option('--alert-email <address>', 'hears of alerts; repeatable', repeated)
    .option('--entra-client-id <id>', "turn on Entra sign-in, with this app registration's client id")
    .option(
      '--private-networking',
      'close storage and Service Bus to the internet; Service Bus is then Premium',
    )
    .option('--watchdog', 'deploy the app that gives the pools to Batch if poolkeeper stops (the default)')
    .option('--no-watchdog', 'do without it, and delete the one that is there')
    .option('--service-bus', 'deploy the queues for messages (the default)')
    .option('--no-service-bus', 'do without them; a namespace that is there is left for you to delete')
    .option('--node-version <major>', 'the version of Node that the apps run on')
    .option('--parameters <file>', 'further template parameters, in a Resource Manager parameter file')
    .option('--package <zip>', 'the app to publish (default: the one that came with this program)')
    .option('--watchdog-package <zip>', 'the same for the watchdog')
    .addOption(
      new Option('--publish-only', 'publish the apps and store the config, and change no resource').conflicts(
        ['rotateKey', 'printParameters'],
      ),
    )
    .option('--force', FORCE_HELP)
    .option('--rotate-key', 'replace the admin key')
    .option('--save-key <file>', 'write the admin key to a file that you alone can read')
    .option('--dry-run', 'show what would be created, and stop')
    .option('--print-parameters', 'print a parameter file for azd or Terraform, and stop')
    .option('-y, --yes', 'do not ask first')
    .option(
      '--json',
      'print {ok, url, siteId, watchdogSiteId, principalId, namespace, rolesRemoved, warnings}',
    );
  withAccessFlags(command).action(async (file: string, flags: DeployFlags) => {
    const { deploy } = await import('../../deploy/command.js');
    await deploy(file, flags);
  });
}
