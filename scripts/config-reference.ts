// Writes the JSON Schemas, the config's reference page and the tables of conditions from what the app itself uses.
// Run it with `npm run reference`; a test fails while any of them is out of date.
import { readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageSchemaFiles } from '../src/app/messages/json-schemas.js';
import { forEditors } from '../src/config/editor-schema.js';
import { configJsonSchema } from '../src/signals/config.js';
import { withConditionTables } from './condition-tables.js';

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

/** Sections with so many fields that they have a page of their own. */
const OWN_PAGE = new Set(['defaults', 'definition', 'startTask', 'applications', 'vmExtensions']);

function defaultOf(field: Schema, isRequired: boolean): string {
  const written = JSON.stringify(field.default)?.replaceAll('"', '');
  if (!written) return isRequired ? 'required' : '';
  return written === '{}' || written === '[]' ? '' : `\`${written}\``;
}

function rows(schema: Schema, prefix: string): string[] {
  if (typeof schema.additionalProperties === 'object')
    return rows(schema.additionalProperties, `${prefix}<name>.`);
  if (schema.items) return rows(schema.items, prefix.replace(/\.$/, '[].'));
  return Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    const choices = (field.enum ?? field.items?.enum)?.map((choice) => `\`${String(choice)}\``).join(', ');
    const meaning = [field.description, choices && `One of ${choices}.`]
      .filter(Boolean)
      .join(' ')
      .replaceAll('|', '\\|');
    return [
      `| \`${prefix}${key}\` | ${defaultOf(field, schema.required?.includes(key) ?? false)} | ${meaning} |`,
      ...(OWN_PAGE.has(key) ? [] : rows(field, `${prefix}${key}.`)),
    ];
  });
}

function table(title: string, schema: Schema): string {
  return [`## ${title}`, '', '| Key | Default | Meaning |', '| --- | --- | --- |', ...rows(schema, '')].join(
    '\n',
  );
}

function page(schema: Schema): string {
  const { accounts, pools, targets, ...rest } = schema.properties ?? {};
  const entry = (map?: Schema): Schema =>
    typeof map?.additionalProperties === 'object' ? map.additionalProperties : {};
  return `${[
    '<!-- Written by `npm run reference`. Change the schema in src/config, not this page. -->',
    '# Config reference',
    'A config is YAML or JSON. `poolkeeper validate FILE` reports every error with its line, and [config.schema.json](../schemas/config.schema.json) gives an editor completion. The smallest useful one:',
    '```yaml\nversion: 1\naccounts:\n  main:\n    id: /subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Batch/batchAccounts/<name>\npools:\n  render:\n    scale: { max: 200 }\n```',
    "Lengths of time are `90s`, `5m`, `2h`, `7d` or ISO 8601. A pool's key is its id or a glob. An id beats a glob, and a longer glob beats a shorter one. A config holds at most 4 MB and 5,000 pools. [Definitions](definitions.md) covers `definition`, `startTask` and `applications`.",
    [
      '## How a file is read',
      '',
      '- A file is UTF-8, or UTF-16 with a byte order mark. Any other byte is refused with its line.',
      '- Keys, ids and other text are read as typed, with or without quotes: `007`, `1.10` and `true` stay so. So does `null`, except in JSON and as the value of a tag that is to be removed.',
      '- A number with two readings is refused, such as `1.000`, `1,000` or `010`. A share or a price may have three decimals.',
      "- An extension's `settings` may hold text or numbers. There, `1.10` or `007` needs quotes.",
      "- A formula's `//` comment [ends with its line](formulas.md#in-a-config), in every YAML style.",
      '- A config that release 0.1.0 stored keeps its names and numbers, so its key `007` is still the pool `7`. `poolkeeper config get` shows them as they are meant.',
    ].join('\n'),
    table('Top level', { ...schema, properties: rest }),
    table('Each of `accounts`', entry(accounts)),
    table('Each of `pools`', entry(pools)),
    ...(targets ? [table('Each of `targets`', entry(targets))] : []),
  ].join('\n\n')}\n`;
}

export function referenceFiles(): Record<string, string> {
  const schema = configJsonSchema();
  return {
    'schemas/config.schema.json': `${JSON.stringify(forEditors(schema), null, 1)}\n`,
    'docs/config.md': page(schema as Schema),
    'docs/operations.md': withConditionTables(
      readFileSync(new URL('../docs/operations.md', import.meta.url), 'utf8'),
    ),
    ...messageSchemaFiles(),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(referenceFiles())) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
}
