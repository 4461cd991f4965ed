import { type Command, Option } from 'commander';
import type { BusConnection } from '../../../azure/bus.js';
import { plural } from '../../../core/text.js';
import { type AccessFlags, azureAccess, withAccessFlags } from '../../terminal/azure-access.js';
import { readInputText } from '../../terminal/input.js';
import { print, printJson } from '../../terminal/output.js';

const MAX_FILE_BYTES = 64 * 2 ** 20;

/** A message or a list of them, as opposed to the name of a file. */
const INLINE_JSON = /^\s*(\[\s*)?\{/;

interface Flags extends AccessFlags {
  namespace?: string;
  connectionString?: string;
  queue?: string;
  json?: boolean;
}

async function destination(
  flags: Flags,
  command: Command,
): Promise<{ connection: BusConnection; queue: string }> {
  const { context, endpoints } = await azureAccess(flags);
  const { namespace } = flags;
  const queue = flags.queue ?? endpoints?.serviceBus?.requestQueue ?? 'requests';
  // A sandbox that was named wins over a real namespace that is only in the environment.
  const typed =
    command.getOptionValueSource('connectionString') === 'cli' ? flags.connectionString : undefined;
  const connectionString = typed ?? endpoints?.serviceBus?.connectionString ?? flags.connectionString;
  if (namespace && endpoints?.serviceBus)
    command.error(
      'error: --namespace is a real host, and the endpoints name a sandbox. Leave one of them out',
    );
  if (namespace) return { queue, connection: { namespace, credential: context.credential } };
  if (connectionString) return { queue, connection: { connectionString } };
  return command.error('error: say where to send with --namespace, --connection-string or --endpoints');
}

async function send(source: string, flags: Flags, command: Command): Promise<void> {
  const { readMessages } = await import('../../../app/messages/message-file.js');
  const { azureBus } = await import('../../../azure/bus.js');
  const { connection, queue } = await destination(flags, command);
  const bodies = INLINE_JSON.test(source)
    ? readMessages(source, 'The argument')
    : readMessages(await readInputText(source, MAX_FILE_BYTES), source === '-' ? 'Standard input' : source);
  const bus = azureBus(connection);
  try {
    await bus.send(
      queue,
      bodies.map((body) => ({ body, contentType: 'application/json' })),
    );
  } finally {
    await bus.close();
  }
  if (flags.json) printJson({ ok: true, queue, sent: bodies.length });
  else print(`Sent ${plural(bodies.length, 'message')} to queue ${queue}.`);
}

export function register(program: Command): void {
  const command = program
    .command('send')
    .description("Check submitters' messages and send them to the request queue.")
    .argument(
      '<messages>',
      'a file of JSON (one message, a list, or one a line), - for standard input, or the JSON itself',
    )
    .option('--namespace <host>', 'such as contoso.servicebus.windows.net, reached with your sign-in')
    .addOption(
      new Option('--connection-string <text>', 'in place of the namespace').env('POOLKEEPER_SERVICE_BUS'),
    )
    .addOption(
      new Option('--queue <name>', 'the request queue (default: requests)').env('POOLKEEPER_REQUEST_QUEUE'),
    )
    .option('--json', 'print {ok, queue, sent}');
  withAccessFlags(command).action(send);
}
