import { type Command, Option } from 'commander';
import type { PoolView } from '../../api/schemas/pool.js';
import { InputError, messageOf } from '../../core/errors.js';
import { printable, withoutFullStop } from '../../core/text.js';
import { note, print, printJson } from '../output.js';
import { Remote } from '../remote/client.js';
import { poolCommand, type PoolFlags, postVerb, showVerb } from '../remote/command.js';
import { listPools, unreadAccounts } from '../remote/pools.js';

interface Flags extends PoolFlags {
  all?: boolean;
  force?: boolean;
  enforce?: string;
}

function outcomeOf({ id, custody }: PoolView, applied: boolean): string {
  if (!applied) return `${id} will be adopted in the next pass.`;
  if (custody?.stage === 'held') return `Adopted ${id}. To undo it, run: poolkeeper release ${id}`;
  const why = custody?.waiting
    ? `${withoutFullStop(custody.waiting)}. The app keeps trying`
    : 'the journal says why';
  throw new InputError(printable(`${id} has not been adopted: ${why}.`));
}

async function adoptAll(flags: Flags): Promise<void> {
  const { force, json } = flags;
  const adoptable = ['NativeAutoscale', ...(force ? ['OtherInstallation'] : [])];
  const pools = await listPools(flags);
  const errors = await unreadAccounts(flags);
  for (const error of errors) note(`error: ${printable(error)}`);
  const results = [];
  for (const pool of pools.filter(({ conditions }) =>
    conditions.some(({ code }) => adoptable.includes(code)),
  )) {
    const result = await postVerb({ ...flags, account: pool.account }, pool.id, 'adopt', { force })
      .then((reply) => ({ ok: true, detail: outcomeOf(reply.pool, reply.applied) }))
      .catch((error: unknown) => ({ ok: false, detail: messageOf(error) }));
    results.push({ pool: pool.id, account: pool.account, ...result });
    if (!json) print(result.detail);
  }
  const ok = errors.length === 0 && results.every((result) => result.ok);
  if (json) printJson({ ok, pools: results, errors });
  if (ok && results.length === 0) note("No pool in enforce mode has Batch's own autoscaler on.");
  if (!ok) process.exitCode = 1;
}

async function adoptCommand(pool: string | undefined, flags: Flags, command: Command): Promise<void> {
  if ((pool === undefined) === !flags.all) command.error('error: name one pool, or give --all');
  if (pool === undefined) return adoptAll(flags);
  if (flags.enforce !== undefined) {
    const { enforceIn } = await import('../../onboarding/enforce.js');
    note(printable(await enforceIn(flags.enforce, { pool, account: flags.account }, new Remote(flags))));
  }
  const reply = await postVerb(flags, pool, 'adopt', { force: flags.force });
  showVerb(flags, reply, outcomeOf(reply.pool, reply.applied));
}

export function register(program: Command): void {
  poolCommand(
    program,
    'adopt',
    "Save a pool's formula, turn Batch's autoscaler off, and take over.",
    '[pool]',
  )
    .option('--all', "every pool in enforce mode that has Batch's autoscaler on")
    .option('--force', 'take the pool from another installation of poolkeeper')
    .addOption(
      new Option(
        '--enforce <file>',
        "first set the pool's mode to enforce in this config file, and put the file in force",
      ).conflicts('all'),
    )
    .action(adoptCommand);
}
