// The pool to simulate: a config's entry, or a bare one, with the command line's changes laid over it.
import { type Config, configOfPool, entriesOf, type PoolConfig } from '../../config/config.js';
import { ConfigError } from '../../config/load.js';
import { FILL_TYPES, type FillType } from '../../core/batch.js';
import { InputError } from '../../core/errors.js';
import { type Fields, isFields } from '../../core/plain-data.js';
import { listSome, printable, sameName } from '../../core/text.js';
import { loadConfig } from '../../signals/config.js';
import type { ConfiguredPool } from './poolkeeper-policy.js';
import { DEFAULT_MAX_NODES } from './world.js';

/** Values for paths under `scale`, such as `demand.speed`, in order. `undefined` removes a setting. */
export type ScaleChanges = readonly (readonly [path: string, value: unknown])[];

/** A config as plain data, cut down to what bears on one pool's size. */
export interface Subject {
  poolId: string;
  /** Everything but the pools. */
  surroundings: Fields;
  account: string;
  scale: Fields;
  /** Nobody chose `scale.max`. */
  maxIsDefault?: boolean;
  /** From the pool's `definition`, where it has one. */
  vmSize?: string;
  slotsPerNode?: number;
  fill?: FillType;
}

const ACCOUNT_ID =
  '/subscriptions/none/resourceGroups/none/providers/Microsoft.Batch/batchAccounts/simulated';

export const BARE_SUBJECT: Subject = {
  poolId: 'simulated',
  surroundings: { version: 1, accounts: { main: { id: ACCOUNT_ID } } },
  account: 'main',
  scale: { max: DEFAULT_MAX_NODES },
  maxIsDefault: true,
};

function part(parent: unknown, key: string): Fields {
  const value = isFields(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
  return isFields(value) ? value : {};
}

function choosePool(config: Config, file: string, asked: string | undefined, queue?: string): PoolConfig {
  const accounts = [...config.accounts.values()];
  const entries = accounts.flatMap(entriesOf);
  const [first] = entries;
  if (!first) throw new InputError(`${file} has no pools to simulate.`);
  const wanted = asked ?? (entries.length > 1 ? queue : undefined);
  const byId = accounts.flatMap((account) => configOfPool(account, wanted ?? '') ?? []);
  const byKey = entries.find(({ name }) => name === wanted);
  const [chosen, rival] = wanted === undefined ? entries : byKey ? [byKey] : byId;
  if (chosen && !rival) return chosen;
  const problem = chosen ? 'has several pools' : `has no pool "${wanted}"`;
  const names = listSome(
    entries.map(({ name }) => name),
    8,
  );
  throw new InputError(printable(`${file} ${problem}. Choose one with --pool: ${names}.`));
}

/** `wanted` is a key of `pools` or a pool's id. Without it, the pool is the only one, or that of `queue`. */
export function subjectFromConfig(text: string, file: string, wanted?: string, queue?: string): Subject {
  const loaded = loadConfig(text);
  if (!loaded.ok) throw new ConfigError(file, loaded.diagnostics);
  const { name, id, account } = choosePool(loaded.config, file, wanted, queue);
  const { pools, targets, ...surroundings } = loaded.document;
  const entry = part(pools, name);
  const { vmSize, taskSlotsPerNode } = part(entry, 'definition');
  const { nodeFillType } = part(part(entry, 'definition'), 'taskSchedulingPolicy');
  return {
    poolId: id.replace(/[*?]/g, '0'),
    surroundings,
    account,
    scale: { max: DEFAULT_MAX_NODES, ...part(entry, 'scale') },
    maxIsDefault: part(entry, 'scale').max === undefined,
    vmSize: typeof vmSize === 'string' ? vmSize : undefined,
    slotsPerNode: typeof taskSlotsPerNode === 'number' ? taskSlotsPerNode : undefined,
    fill: FILL_TYPES.find((type) => typeof nodeFillType === 'string' && sameName(type, nodeFillType)),
  };
}

function withValue(fields: Fields, [key = '', ...deeper]: string[], value: unknown): Fields {
  return { ...fields, [key]: deeper.length > 0 ? withValue(part(fields, key), deeper, value) : value };
}

export function withScale(subject: Subject, changes: ScaleChanges): Subject {
  const scale = changes.reduce(
    (fields, [path, value]) => withValue(fields, path.split('.'), value),
    subject.scale,
  );
  return {
    ...subject,
    scale,
    maxIsDefault: subject.maxIsDefault && changes.every(([path]) => path !== 'max'),
  };
}

/** Goes through the config's own loader, so that a flag is checked as the same setting in a file is. */
export function configured({ surroundings, poolId, account, scale }: Subject): ConfiguredPool {
  const loaded = loadConfig(JSON.stringify({ ...surroundings, pools: { [poolId]: { account, scale } } }));
  const resolved = loaded.ok ? loaded.config.accounts.get(account) : undefined;
  const pool = resolved && configOfPool(resolved, poolId);
  if (resolved && pool) return { account: resolved, pool };
  const problems = loaded.diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(({ message, suggestion }) =>
      [message.replace(/^pools\.[\w-]+\./, ''), suggestion ?? []].flat().join('. '),
    );
  throw new InputError(printable(`These settings cannot be simulated: ${problems.join('; ')}`));
}
