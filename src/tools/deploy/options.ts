// The template's parameters that a user chooses. The config settles the others.
import { z } from 'zod';
import { InputError } from '../../core/errors.js';
import { nearest } from '../../core/text.js';

export const DERIVED = [
  'name',
  'adminKey',
  'observeOnly',
  'batchAccountIds',
  'vaultIds',
  'grants',
  'watchdogGrants',
  'replyQueues',
  'newBatchAccounts',
  'starterPoolsMade',
];

const texts = z.record(z.string(), z.string());

const schema = z
  .object({
    location: z
      .string()
      .transform((text) => text.replaceAll(' ', '').toLowerCase())
      .pipe(z.string().regex(/^[a-z\d]+$/, 'must be a region, such as westeurope')),
    resourceGroupName: z.string().regex(/^[\p{L}\d_().-]{0,89}[\p{L}\d_()-]$/u, "must be a group's name"),
    tags: texts,
    submitterIds: z.array(z.guid('must be an object id, which is a GUID').toLowerCase()),
    alertEmails: z.array(z.email('must be an email address')),
    actionGroupIds: z.array(z.string().startsWith('/subscriptions/', 'must be a resource id')),
    entraClientId: z.string().regex(/^([\da-f-]{36})?$/i, 'must be a client id, which is a GUID'),
    watchdog: z.boolean(),
    serviceBus: z.boolean(),
    nodeVersion: z.string().regex(/^(2[2-9]|[3-9]\d)$/, 'must be a major version from "22" on'),
    privateNetworking: z.boolean(),
    privateApi: z.boolean(),
    addressPrefix: z.cidrv4().regex(/\/(\d|1\d|2[0-4])$/, 'must be a /24 or larger'),
    instanceMemoryMB: z.literal([512, 2048, 4096]),
    extraSettings: texts,
  })
  .partial();

export type Options = z.output<typeof schema>;
export const OPTION_NAMES = Object.keys(schema.shape);

/** `source` starts the error's sentence. Names that are not options, and undefined values, are dropped. */
export function parseOptions(values: Record<string, unknown>, source: string): Options {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new InputError(`${source}: ${problems.join('; ')}.`);
}

const parameterFile = z.object({ parameters: z.record(z.string(), z.object({ value: z.unknown() })) });

function parametersIn(text: string, file: string): [string, unknown][] {
  try {
    const { parameters } = parameterFile.parse(JSON.parse(text));
    return Object.entries(parameters).map(([name, { value }]) => [name, value]);
  } catch {
    throw new InputError(`${file} is not a parameter file. Write {"parameters": {"name": {"value": ...}}}.`);
  }
}

/** Reads Resource Manager's own format for parameters. */
export function readOptions(text: string, file: string): Options {
  const parameters = parametersIn(text, file);
  const [stray] = parameters.find(([name]) => !OPTION_NAMES.includes(name)) ?? [];
  if (stray === undefined) return parseOptions(Object.fromEntries(parameters), file);
  if (DERIVED.includes(stray)) throw new InputError(`${file}: deploy works out ${stray} itself. Remove it.`);
  const meant = nearest(stray, OPTION_NAMES);
  throw new InputError(`${file}: there is no parameter ${stray}.${meant ? ` Did you mean ${meant}?` : ''}`);
}
