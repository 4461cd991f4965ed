import type { Command } from 'commander';
import { plural, printable } from '../../../core/text.js';
import type { Check } from '../../doctor/index.js';
import { type AccessFlags, azureAccess, withAccessFlags } from '../../terminal/azure-access.js';
import { readConfigFile, USUAL_CONFIG } from '../../terminal/config-file.js';
import { print, printJson } from '../../terminal/output.js';

interface Flags extends AccessFlags {
  config: string;
  json?: boolean;
}

/** What needs attention comes last, where it is still on the screen. */
const LABELS: Record<Check['status'], string> = { ok: 'ok', warning: 'warning', failed: 'FAILED' };

function linesOf({ status, kind, subject, message, fix }: Check): string[] {
  const line = `${LABELS[status].padEnd(8)} ${kind} ${subject}: ${message}`;
  return (fix ? [line, `    fix: ${fix}`] : [line]).map(printable);
}

async function doctorCommand(file: string | undefined, flags: Flags): Promise<void> {
  const { config } = await readConfigFile(file ?? flags.config);
  const { context } = await azureAccess(flags);
  const { examine } = await import('../../doctor/index.js');
  const checks = await examine(context, config, Date.now());
  const [passed = [], warnings = [], failed = []] = Object.keys(LABELS).map((status) =>
    checks.filter((check) => check.status === status),
  );
  if (failed.length > 0) process.exitCode = 1;
  if (flags.json) return printJson({ ok: failed.length === 0, checks });
  const summary = `${passed.length} passed, ${plural(warnings.length, 'warning')}, ${failed.length} failed.`;
  print([...[...passed, ...warnings, ...failed].flatMap(linesOf), '', summary].join('\n'));
}

export function register(program: Command): void {
  const command = program
    .command('doctor')
    .description(
      'Check each right, pool, queue, signal, vault and quota that a config needs. Writes nothing.',
    )
    .argument('[file]', 'the config')
    .option('--config <file>', 'the same', USUAL_CONFIG)
    .option('--json', 'print {ok, checks}');
  withAccessFlags(command).action(doctorCommand);
}
