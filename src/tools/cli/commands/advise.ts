import { type Command, InvalidArgumentError, Option } from 'commander';
import { EXTRAS, type Extra } from '../../../reports/advice/question.js';
import { numberFlag } from '../../terminal/flags.js';
import { refuseTooManyRows } from '../../terminal/trace-file.js';
import { type AdviseFlags, CHANGE_FORMS } from '../advise/flags.js';
import { remoteCommand } from '../remote/command.js';
import { addScaleFlags, addTraceFlags, addWorldFlags, priceFlag, TRACE_HELP } from '../simulate/flags.js';

const EXAMPLES = `
Examples:
  poolkeeper advise render --try spot,split
  poolkeeper advise --trace examples/traces/workday.csv --vm-size Standard_D16s_v3 --for terraform`;

const POOL_ONLY = ['account', 'since'];
const FOR_BOTH = ['url', 'key', 'token', 'json', 'try', 'all', 'option', 'for'];

function extrasFlag(text: string, earlier: Extra[] = []): Extra[] {
  const named = text.split(',').map((name) => EXTRAS.find((extra) => extra === name.trim()));
  if (named.every((extra) => extra !== undefined)) return [...earlier, ...named];
  throw new InvalidArgumentError(`Give any of ${EXTRAS.join(', ')}, with commas between.`);
}

function misuse(command: Command, pool: string | undefined, flags: AdviseFlags): string | undefined {
  if ((pool === undefined) === (flags.trace === undefined))
    return 'name a pool or give --trace, but not both';
  const stray = command.options.find((option) => {
    const name = option.attributeName();
    const applies = FOR_BOTH.includes(name) || POOL_ONLY.includes(name) === (pool !== undefined);
    return !applies && command.getOptionValueSource(name) === 'cli';
  });
  if (stray) return `${stray.long} goes with ${pool === undefined ? 'a pool' : '--trace'}`;
  if (pool !== undefined)
    return flags.url ? undefined : "advice on a pool needs the app's --url, or POOLKEEPER_URL";
  if (flags.vmSize === undefined) return '--trace needs --vm-size, the size that the work runs on now';
  return (flags.min ?? 0) > (flags.max ?? Infinity) ? '--min is above --max' : undefined;
}

export function register(program: Command): void {
  const command = remoteCommand(
    program,
    'advise',
    "Find cheaper nodes for a pool's work, or for a trace",
    false,
  )
    .argument('[pool]', "the pool's id, or its key in the config")
    .option('--account <name>', 'the account, where the config has several')
    .option('--since <when>', 'a time in ISO 8601, or how long ago', '7d')
    .option('--try <list>', `more alternatives: ${EXTRAS.join(',')}`, extrasFlag)
    .option('--all', 'keep the options that wait over half as long again, or save too little')
    .option('--option <rank>', 'the option whose change is printed', numberFlag({ min: 1, whole: true }), 1)
    .addOption(new Option('--for <form>', 'print the change in this form only').choices(CHANGE_FORMS))
    .addHelpText('after', EXAMPLES)
    .optionsGroup('A trace, in place of a pool:')
    .option('--trace <file>', TRACE_HELP)
    .option('--queue <name>', 'only the tasks of this Nextflow queue')
    .option('--price <amount>', 'of one node of --vm-size for an hour (default: its list price)', priceFlag)
    .option('--spot-price <amount>', 'of one Spot node of --vm-size for an hour', priceFlag);
  addWorldFlags(addScaleFlags(addTraceFlags(command))).action(
    async (pool: string | undefined, flags: AdviseFlags) => {
      const problem = misuse(command, pool, flags);
      if (problem) command.error(`error: ${problem}`);
      if (flags.trace !== undefined) await refuseTooManyRows(flags.trace);
      const { runAdvise } = await import('../advise/run.js');
      await runAdvise(pool, flags);
    },
  );
}
