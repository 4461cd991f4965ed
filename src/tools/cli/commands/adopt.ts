import { type Command, Option } from 'commander';
import pLimit from 'p-limit';
import { isGlob, matchesGlob } from '../../../config/config.js';
import { MINUTE } from '../../../core/clock.js';
import { InputError, messageOf } from '../../../core/errors.js';
import { printable, withoutFullStop } from '../../../core/text.js';
import { changeRows } from '../../../reports/adoption/describe.js';
import type { AdoptionChange, AdoptReply } from '../../../reports/schemas/adoption.js';
import type { PoolView } from '../../../reports/schemas/pool.js';
import { durationFlag } from '../../terminal/flags.js';
import { note, print, printJson, table } from '../../terminal/output.js';
import { Remote } from '../../terminal/remote.js';
import { untilSettled } from '../../terminal/until-settled.js';
import { noteIfWaiting, poolCommand, type PoolFlags, show, showVerb } from '../remote/command.js';
import { getPool, listPools, postToPool, unreadAccounts } from '../remote/pools.js';

interface Flags extends PoolFlags {
  all?: boolean;
  force?: boolean;
  enforce?: string;
  dryRun?: boolean;
  wait: number;
}

function changeTable(id: string, change: AdoptionChange): string {
  return table([id, 'BEFORE', 'ONCE ADOPTED'], changeRows(change));
}

function outcomeOf({ pool: { id, custody }, applied, change }: AdoptReply): string {
  if (!applied) return `${id} will be adopted in the next pass.`;
  if (custody?.stage === 'held') {
    const terms = (change ? changeRows(change) : []).map(([what, , after]) => ` ${what}: ${after}.`);
    return `Adopted ${id}.${terms.join('')} To undo it, run: poolkeeper release ${id}`;
  }
  const why = custody?.waiting
    ? `${withoutFullStop(custody.waiting)}. The app keeps trying`
    : 'the journal says why';
  throw new InputError(printable(`${id} has not been adopted: ${why}.`));
}

function isTes({ conditions }: PoolView): boolean {
  return conditions.some(({ code }) => code === 'ManagedByTes');
}

/** With `--enforce` it is the file that would be in force, and not the app's config. */
async function dryRun(pool: string, flags: Flags, entry = pool): Promise<AdoptReply> {
  const reply = await postToPool<AdoptReply>(flags, pool, 'adopt', { force: flags.force, dryRun: true });
  if (flags.enforce === undefined || !flags.dryRun || !reply.change || isTes(reply.pool)) return reply;
  const { changeUnder } = await import('../../onboarding/enforce.js');
  const change = await changeUnder(flags.enforce, { pool: entry, account: flags.account }, reply.change);
  return { ...reply, change, refusal: reply.pool.mode === 'observe' ? undefined : reply.refusal };
}

function dryRunText({ pool, change, refusal }: AdoptReply): string {
  const verdict = refusal ? `${pool.id} would not be adopted: ${refusal}` : 'Nothing was changed.';
  return `${change ? `${changeTable(pool.id, change)}\n` : ''}${printable(verdict)}`;
}

/** Says what is about to change, and asks for it. */
async function begin(pool: string, flags: Flags): Promise<AdoptReply> {
  // Whatever keeps the preview from being made, the request itself reports.
  const preview = await dryRun(pool, flags).catch(() => undefined);
  if (preview?.change && !preview.refusal)
    (flags.json ? note : print)(changeTable(preview.pool.id, preview.change));
  const reply = await postToPool<AdoptReply>(flags, pool, 'adopt', { force: flags.force });
  noteIfWaiting(reply);
  return reply;
}

/** Waits while Batch is still growing the pool. Any other wait is for a failure, which is better told at once. */
async function finish(reply: AdoptReply, flags: Flags, deadline: number): Promise<AdoptReply> {
  const growing = ({ custody }: PoolView): string | undefined =>
    custody?.growing ? custody.waiting : undefined;
  if (growing(reply.pool) === undefined) return reply;
  const { id, account } = reply.pool;
  const look = (): Promise<PoolView> => getPool({ ...flags, account }, id);
  return { ...reply, pool: await untilSettled(look, growing, { name: id, deadline }) };
}

/** One that must be refused is among them, so that the reply says why. */
function awaitsAdoption(pool: PoolView, { force }: Flags): boolean {
  const adoptable = ['NativeAutoscale', 'NotAdopted', 'MaxMissing', ...(force ? ['OtherInstallation'] : [])];
  return isTes(pool) ? pool.mode === 'enforce' : pool.conditions.some(({ code }) => adoptable.includes(code));
}

async function poolsMatching(pattern: string, flags: Flags): Promise<PoolView[]> {
  return (await listPools(flags)).filter(({ id }) => matchesGlob(pattern.toLowerCase(), id.toLowerCase()));
}

async function adoptAll(flags: Flags, deadline: number, glob?: string): Promise<void> {
  const { json } = flags;
  const chosen = glob
    ? await poolsMatching(glob, flags)
    : (await listPools(flags)).filter((pool) => awaitsAdoption(pool, flags));
  const errors = await unreadAccounts(flags);
  for (const error of errors) note(`error: ${printable(error)}`);
  // The requests go one at a time, and no pool's waits for another to finish growing.
  const inTurn = pLimit(1);
  const results = await Promise.all(
    chosen.map(async ({ id, account }) => {
      const about = { pool: id, account };
      try {
        const asked = await inTurn(() =>
          flags.dryRun ? dryRun(id, { ...flags, account }, glob) : begin(id, { ...flags, account }),
        );
        const detail = flags.dryRun ? dryRunText(asked) : outcomeOf(await finish(asked, flags, deadline));
        return { ...about, ok: true, detail, change: asked.change };
      } catch (error) {
        return { ...about, ok: false, detail: messageOf(error) };
      }
    }),
  );
  const ok = errors.length === 0 && results.every((result) => result.ok);
  if (json) printJson({ ok, pools: results, errors });
  else for (const { detail } of results) print(detail);
  if (ok && results.length === 0)
    note(
      glob
        ? printable(`The app has seen no pool that matches ${glob} yet.`)
        : 'No pool in enforce mode is waiting to be adopted.',
    );
  if (!ok) process.exitCode = 1;
}

/** The file is left as it is where only TES's pools are meant, since they will be refused. */
async function enforce(pool: string, file: string, flags: Flags): Promise<void> {
  const meant = await poolsMatching(pool, flags).catch(() => []);
  if (meant.length > 0 && meant.every(isTes)) return;
  const { enforceIn } = await import('../../onboarding/enforce.js');
  note(printable(await enforceIn(file, { pool, account: flags.account }, new Remote(flags), flags.force)));
}

async function adoptCommand(pool: string | undefined, flags: Flags, command: Command): Promise<void> {
  if ((pool === undefined) === !flags.all) command.error('error: name one pool, or give --all');
  const deadline = Date.now() + flags.wait;
  if (pool === undefined) return adoptAll(flags, deadline);
  if (flags.enforce !== undefined && !flags.dryRun) await enforce(pool, flags.enforce, flags);
  if (isGlob(pool)) return adoptAll(flags, deadline, pool);
  if (flags.dryRun) return show(flags, await dryRun(pool, flags), dryRunText);
  const reply = await finish(await begin(pool, flags), flags, deadline);
  showVerb(flags, reply, outcomeOf(reply));
}

export function register(program: Command): void {
  poolCommand(
    program,
    'adopt',
    "Save a pool's formula or fixed size, and take over sizing it. Takes a glob too.",
    '[pool]',
  )
    .option('--all', 'every pool in enforce mode that is waiting to be adopted')
    .option('--dry-run', 'only say what would change')
    .option(
      '--force',
      'take the pool from another installation; with --enforce, also overwrite changes to the stored config',
    )
    .addOption(
      new Option(
        '--enforce <file>',
        "first set the pool's mode to enforce in this config file, and put the file in force",
      ).conflicts('all'),
    )
    .addOption(
      new Option('--wait <time>', 'how long to wait while Batch is growing the pool')
        .argParser(durationFlag)
        .default(20 * MINUTE, '20m'),
    )
    .action(adoptCommand);
}
