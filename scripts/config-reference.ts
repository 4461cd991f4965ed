// Writes the JSON Schemas and the manual's reference tables from what the app itself uses.
// Run it with `npm run reference`; a test fails while any of them is out of date.
import { readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageSchemaFiles } from '../src/app/messages/json-schemas.js';
import { SETTINGS } from '../src/app/settings.js';
import { configJsonSchema } from '../src/signals/config.js';
import { conditionTables } from './condition-tables.js';

interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
}

const START = '<!-- Written by `npm run reference`. -->';
const END = '<!-- End. -->';

/** Sections whose fields another page, another table or Azure's own reference gives. */
const NOT_OPENED = new Set([
  'defaults',
  'definition',
  'startTask',
  'applications',
  'vmExtensions',
  'resourceFiles',
  'environmentSettings',
  'userIdentity',
  'bearerToken',
  'protectedSettings',
]);

const code = (value: unknown): string => `\`${String(value)}\``;

function defaultOf(field: Schema, isRequired: boolean): string | undefined {
  const written = JSON.stringify(field.default)?.replaceAll('"', '');
  if (!written) return isRequired ? 'Required.' : undefined;
  return written === '{}' || written === '[]' ? undefined : `Default: ${code(written)}.`;
}

function meaningOf(field: Schema, isRequired: boolean): string {
  const choices = (field.enum ?? field.items?.enum ?? []).map(code);
  const told = [field.description, defaultOf(field, isRequired)].filter(Boolean).join(' ');
  const areTold = choices.every((choice) => told.includes(choice));
  return (areTold ? told : `${told} One of ${choices.join(', ')}.`).replaceAll('|', '\\|');
}

/** The schema of one item, where this is a map or a list. */
function entryOf(schema: Schema = {}): Schema {
  return typeof schema.additionalProperties === 'object'
    ? schema.additionalProperties
    : (schema.items ?? schema);
}

/** A row for each key, but none below those that are `closed`. */
function rows(schema: Schema, closed: string[], prefix = ''): string[] {
  if (typeof schema.additionalProperties === 'object')
    return rows(schema.additionalProperties, closed, `${prefix}<name>.`);
  if (schema.items) return rows(schema.items, closed, prefix.replace(/\.$/, '[].'));
  return Object.entries(schema.properties ?? {}).flatMap(([key, field]) => [
    `| ${code(prefix + key)} | ${meaningOf(field, schema.required?.includes(key) ?? false)} |`,
    ...(NOT_OPENED.has(key) || closed.includes(prefix + key) ? [] : rows(field, closed, `${prefix}${key}.`)),
  ]);
}

function table(title: string, schema: Schema, ...closed: string[]): string {
  return [`## ${title}`, '', '| Key | Meaning |', '| --- | --- |', ...rows(schema, closed)].join('\n');
}

function configTables(schema: Schema): string {
  const { accounts, pools, targets, ...rest } = schema.properties ?? {};
  const scale = entryOf(pools).properties?.scale ?? {};
  return [
    table('Top level', { ...schema, properties: rest }),
    table('Each of `accounts`', entryOf(accounts)),
    table('Each of `pools`', entryOf(pools), 'scale'),
    table('Under `scale`', scale, 'queues', 'signals'),
    table('Each of `scale.queues`', entryOf(scale.properties?.queues)),
    table('Each of `scale.signals`', entryOf(scale.properties?.signals)),
    table('Each of `targets`', entryOf(targets), 'scale'),
  ].join('\n\n');
}

function settingsTable(): string {
  return [
    '<!-- prettier-ignore -->',
    '| Setting | Default | Meaning |',
    '| --- | --- | --- |',
    ...SETTINGS.map(
      ({ name, default: usual, description }) =>
        `| ${code(name)} | ${usual ? code(usual) : ''} | ${description} |`,
    ),
  ].join('\n');
}

/** The page, with these tables between its two markers. */
function withTables(path: string, tables: string): Record<string, string> {
  const page = readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
  const [start, end] = [page.indexOf(START), page.indexOf(END)];
  if (start < 0 || end < start)
    throw new Error(`${path} needs these two lines around its tables:\n${START}\n${END}`);
  return { [path]: [page.slice(0, start) + START, tables, page.slice(end)].join('\n\n') };
}

export function referenceFiles(): Record<string, string> {
  const schema = configJsonSchema();
  return {
    'schemas/config.schema.json': `${JSON.stringify(schema, null, 1)}\n`,
    ...withTables('docs/config.md', configTables(schema as Schema)),
    ...withTables('docs/operations.md', conditionTables()),
    ...withTables('docs/settings.md', settingsTable()),
    ...messageSchemaFiles(),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(referenceFiles())) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
}
