import { Argument, type Command, Option } from 'commander';
import { withAccessFlags } from '../../terminal/azure-access.js';
import { FORCE_HELP, MESSAGE_HELP } from '../../terminal/store-file.js';
import type { ApplyFlags, PlanFlags } from '../definitions/apply.js';
import type { GetFlags } from '../definitions/get.js';
import { remoteCommand, withRevealFlag } from '../remote/command.js';
import { withWaitFlags } from '../remote/wait.js';

/** A command that goes through the app where `--url` is given, and straight to Azure where it is not. */
function twoWayCommand(parent: Command, name: string, description: string): Command {
  return withRevealFlag(withAccessFlags(remoteCommand(parent, name, description, false)));
}

function planCommand(program: Command, name: 'plan' | 'apply', description: string): Command {
  return twoWayCommand(program, name, description)
    .argument('[file]', 'a config, or - for standard input; with --url, the one in force by default')
    .action(async (file: string | undefined, flags: PlanFlags & ApplyFlags, command: Command) => {
      if (file === undefined && flags.url === undefined)
        command.error('error: name a config file, or give --url for the config in force');
      if ((flags.wait || flags.message !== undefined) && (file === undefined || flags.url === undefined))
        command.error('error: --wait and --message need a config file and --url');
      const { plan, apply } = await import('../definitions/apply.js');
      await (name === 'plan' ? plan : apply)(file, flags);
    });
}

export function register(program: Command): void {
  planCommand(program, 'plan', 'Show what a config would change. Without --url, only its definitions.')
    .addOption(new Option('--markdown', 'print a comment for a pull request').conflicts(['json', 'reveal']))
    .option('--exit-code', 'exit with 3 where there are changes')
    .option('--no-replay', 'do not replay the last week, which can take a minute or two');
  withWaitFlags(
    planCommand(
      program,
      'apply',
      'Create and update pools and applications. With --url, put the file in force too.',
    ),
  )
    .option('-m, --message <text>', MESSAGE_HELP)
    .option('--approve <change...>', 'start the replacement that plan showed with this token')
    .option('--force', FORCE_HELP);

  twoWayCommand(program, 'get', 'Show what Azure has.')
    .addArgument(new Argument('<kind>').choices(['account', 'pool', 'application', 'certificate']))
    .argument('[name]', 'default: all of the kind')
    .option('--config <file>', 'the config that names the accounts, in place of --url')
    .option('--account <name>', "one account of the config, or any account's resource id")
    .action(async (kind: GetFlags['kind'], name: string | undefined, flags: GetFlags, command: Command) => {
      if (!flags.url && !flags.config && !flags.account?.startsWith('/'))
        command.error("error: give --url, --config, or --account with an account's resource id");
      await (await import('../definitions/get.js')).get({ ...flags, kind, name });
    });
}
