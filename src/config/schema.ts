import { z } from 'zod';
import { DAY } from '../core/clock.js';
import { CURRENCIES } from '../core/money.js';
import { budgetSettings } from './capacity.js';
import { poolCertificates } from './certificates.js';
import { oneOf } from './definition/fields.js';
import { accountFields, poolDefinition, startTask } from './definition/index.js';
import { duration, named } from './fields.js';
import { messageSettings, submitSettings } from './intake.js';
import { lifecycleFields } from './lifecycle.js';
import { notifySettings } from './notify.js';
import type { SourceSettings } from './watched.js';
import { replacementSettings } from './replacement.js';
import { type PoolScaleSettings, poolScaleSettings } from './scale.js';
import { targetEntries, type TargetEntry } from './targets.js';

export const CONFIG_VERSION = 1;

const ACCOUNT_ID =
  /^\/subscriptions\/[\w-]+\/resourceGroups\/[^/?#\s]+\/providers\/Microsoft\.Batch\/batchAccounts\/[a-z\d]+$/i;

const account = z.strictObject({
  id: z
    .string()
    .refine((id) => ACCOUNT_ID.test(id), {
      error:
        'write the whole id: /subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Batch/batchAccounts/<name>',
    })
    .describe("The Batch account's Resource Manager id."),
  budget: budgetSettings.optional().describe('A limit of your own, shared among the pools as quota is.'),
  discount: z
    .number()
    .min(0)
    .lt(1, 'write a share below 1, such as 0.15 for 15%')
    .optional()
    .describe('The share that you get off list prices, such as 0.15.'),
  ...accountFields,
});

export const POOL_PATTERN = /^[\w*?-]{1,64}$/;
export const POOL_PATTERN_ADVICE =
  'a pool id has at most 64 letters, digits, "-" and "_"; a glob may add "*" and "?"';

const scaleFrom = (sources: readonly SourceSettings[]): z.ZodType<PoolScaleSettings> =>
  poolScaleSettings(sources).prefault({}).describe('How the pool is sized.');

/** It knows no source of demand, and so takes no queue. `configSchema` adds those. */
export const poolEntry = z.strictObject({
  id: z
    .string()
    .regex(POOL_PATTERN, POOL_PATTERN_ADVICE)
    .optional()
    .describe("The pool's id or a glob, where the key is not."),
  account: z.string().optional().describe('May be left out where there is one account.'),
  mode: oneOf('enforce', 'observe')
    .prefault('enforce')
    .describe('`observe` decides and records, and writes nothing to Azure.'),
  autoAdopt: z
    .boolean()
    .default(false)
    .describe('Adopt a pool as soon as it appears, whatever sizes it now. Meant for globs.'),
  priority: z.int().default(0).describe('Who gets quota first: the higher number.'),
  accept: z
    .array(oneOf('evaluate', 'reserve', 'cancel', 'submit'))
    .prefault(['evaluate', 'reserve'])
    .describe('Message types taken. `reserve` brings `cancel` with it.'),
  submit: submitSettings.prefault({}).describe('What a `submit` message may ask for.'),
  price: z
    .strictObject({
      dedicated: z.number().min(0).describe('Of a dedicated node.'),
      spot: z.number().min(0).optional().describe('Of a Spot node. Default: the same as a dedicated one.'),
    })
    .optional()
    .describe('What one node costs per hour, in `currency`. Default: its list price.'),
  scale: scaleFrom([]),
  startTask: startTask.optional().describe("The start task, in Batch's own shape. A change is rolled out."),
  certificates: poolCertificates.default([]).describe('Key Vault certificates to keep current on the nodes.'),
  ...lifecycleFields,
  definition: poolDefinition.optional().describe("The whole pool, in Resource Manager's names."),
  replacement: replacementSettings
    .prefault({})
    .describe('How an approved change that needs new nodes is made.'),
});

const poolsFrom = (sources: readonly SourceSettings[]): z.ZodType<Map<string, PoolEntry>> =>
  named(z.string().min(1).max(128), poolEntry.extend({ scale: scaleFrom(sources) }))
    .prefault({})
    .describe('Pools, by id or by a glob such as `nf-pool-*`.');

/** Only its shape is used: `load` gives each pool the defaults before the pool is checked. */
const defaultsFrom = (sources: readonly SourceSettings[]): z.ZodOptional<z.ZodType> =>
  poolEntry
    .omit({ id: true })
    .extend({ scale: scaleFrom(sources) })
    .optional()
    .describe('[Settings for every pool](review.md#defaults): any key of a pool but `id`.');

const targetsFrom = (sources: readonly SourceSettings[]): z.ZodType<Map<string, TargetEntry>> =>
  targetEntries(sources)
    .prefault({})
    .describe('Service Fabric, Discovery and NetworkCloud resources, by a name of your choice.');

const file = z.strictObject({
  $schema: z.string().optional().describe('For editors; poolkeeper ignores it.'),
  version: z
    .literal(CONFIG_VERSION, {
      error: ({ input }) =>
        input === String(CONFIG_VERSION)
          ? `write the number ${CONFIG_VERSION}, without quotes`
          : `this release reads version ${CONFIG_VERSION}`,
    })
    .describe('The format of this file.'),
  accounts: named(
    z.string().regex(/^\w[\w.-]{0,63}$/, 'name an account with at most 64 letters, digits, ".", "-" and "_"'),
    account,
  )
    .prefault({})
    .describe('Batch accounts, by a name of your choice.'),
  currency: z
    .string()
    .toUpperCase()
    .pipe(z.enum(CURRENCIES))
    .default('USD')
    .describe('Of all prices, costs and budgets.'),
  defaults: defaultsFrom([]),
  pools: poolsFrom([]),
  targets: targetsFrom([]),
  messages: messageSettings.prefault({}).describe("Submitters' messages."),
  notify: notifySettings.prefault({}).describe('Where conditions that need a person are sent.'),
  journal: z
    .strictObject({
      retention: duration({ min: DAY }).prefault('30d').describe('How long entries are kept.'),
    })
    .prefault({})
    .describe('The record of what was done and why.'),
});

export function configSchema(sources: readonly SourceSettings[]): ConfigSchema {
  return file.extend({
    defaults: defaultsFrom(sources),
    pools: poolsFrom(sources),
    targets: targetsFrom(sources),
  });
}

export type ConfigSchema = typeof file;
export type ConfigFile = z.output<ConfigSchema>;
export type AccountEntry = z.output<typeof account>;
export type PoolEntry = z.output<typeof poolEntry>;
