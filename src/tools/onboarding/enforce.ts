// `adopt --enforce`. The file changes along with the app, or the next `serve` or `deploy` would put an
// adopted pool back in observe mode, which releases it.
import { writeFile } from 'node:fs/promises';
import { isMap, isNode, isScalar, parseDocument } from 'yaml';
import { type Config, entriesOf, type PoolConfig } from '../../config/config.js';
import { InputError, messageOf } from '../../core/errors.js';
import { sameName } from '../../core/text.js';
import { adoptionChange } from '../../reports/adoption/change.js';
import type { AdoptionChange } from '../../reports/schemas/adoption.js';
import { accountsNamed } from '../../reports/status/find-pool.js';
import { ownPriceOf } from '../../scaling/facts/node-prices.js';
import { requireConfig } from '../../signals/config.js';
import { readConfigFile } from '../terminal/config-file.js';
import { type Remote, RemoteError } from '../terminal/remote.js';
import { storeFile } from '../terminal/store-file.js';

interface PoolName {
  pool: string;
  account?: string;
}

function entryOf(config: Config, { pool, account }: PoolName, file: string): PoolConfig {
  const [entry, other] = accountsNamed(config, account)
    .flatMap(({ pools }) => [...pools.values()])
    .filter(({ id, name }) => sameName(id, pool) || sameName(name, pool));
  if (other) throw new InputError(`${file} has "${pool}" in several accounts. Say which with --account.`);
  if (entry) return entry;
  throw new InputError(
    `${file} has no entry for "${pool}" alone. Add one or, to enforce all that a glob matches, edit its mode.`,
  );
}

function countObserved(config: Config): number {
  return [...config.accounts.values()].flatMap(entriesOf).filter(({ mode }) => mode === 'observe').length;
}

/** For an entry that has its mode from `defaults`. */
function withModeAdded(text: string, entry: unknown): string {
  if (!isNode(entry) || !entry.range) return text;
  const [from, to] = entry.range;
  const put = (added: string, start = from, end = start): string =>
    text.slice(0, start) + added + text.slice(end);
  const mode = /^\s*\{\s*"/.test(text) ? '"mode": "enforce"' : 'mode: enforce';
  if (isScalar(entry))
    return put(`${text[from - 1] === ' ' ? '' : ' '}{ ${mode} }${text[to] === '#' ? ' ' : ''}`, from, to);
  if (!isMap(entry)) return text;
  if (entry.flow) return put(` ${mode}${entry.items.length > 0 ? ',' : ' '}`, from + 1);
  const indent = ' '.repeat(from - text.lastIndexOf('\n', from) - 1);
  return put(`${mode}${text.includes('\r\n') ? '\r\n' : '\n'}${indent}`);
}

/** Changes that one word, so that comments, layout and formulas stay byte for byte. */
export function withPoolEnforced(text: string, name: PoolName, file: string): string {
  const config = requireConfig(text, file);
  const entry = entryOf(config, name, file);
  if (entry.mode === 'enforce') return text;
  const document = parseDocument(text, { stringKeys: true });
  const written = document.getIn(['pools', entry.name], true);
  const mode = isMap(written) ? written.get('mode', true) : undefined;
  const [from, to] = (isScalar(mode) && mode.range) || [0, 0];
  const edited =
    mode || !document.has('defaults')
      ? text.slice(0, from) + text.slice(from, to).replace(/observe/i, 'enforce') + text.slice(to)
      : withModeAdded(text, written);
  if (countObserved(requireConfig(edited, file)) === countObserved(config) - 1) return edited;
  throw new InputError(
    `In ${file}, pools.${entry.name} shares its mode with others through a YAML alias. Set it to enforce by hand.`,
  );
}

/** What adopting would change if `file` were in force, from what the app says of the pool as it is. */
export async function changeUnder(
  file: string,
  name: PoolName,
  { before, vmSize, price }: AdoptionChange,
): Promise<AdoptionChange> {
  const { config } = await readConfigFile(file);
  const entry = entryOf(config, name, file);
  const listed = price?.source === 'list' ? price : undefined;
  return adoptionChange(entry, before, vmSize, ownPriceOf(entry, config.currency) ?? listed);
}

/** Gives a sentence that says what was done. */
export async function enforceIn(
  file: string,
  name: PoolName,
  app: Remote,
  overwrite = false,
): Promise<string> {
  if (file === '-') throw new InputError('--enforce changes a file, so it cannot take standard input.');
  const { text } = await readConfigFile(file);
  const body = withPoolEnforced(text, name, file);
  await storeFile(app, { file, text: body, overwrite }).catch(async (error: unknown) => {
    if (!(error instanceof RemoteError) || error.status !== 409 || body === text) throw error;
    // The mode is changed on purpose, so the check for lost changes uses the file as it was before that.
    await storeFile(app, { file, text });
    await storeFile(app, { file, text: body });
  });
  if (body !== text) {
    await writeFile(file, body).catch((error: unknown) => {
      throw new InputError(
        `The app now enforces ${name.pool}, but ${file} cannot be written: ${messageOf(error)}. Set the mode there by hand, then adopt.`,
      );
    });
  }
  return `${file} is in force, with ${name.pool} in enforce mode.`;
}
