import { z } from 'zod';
import { anyText, oneOf, record, text } from './fields.js';
import { withRules, type Problem } from './rules.js';
import { at, isFields, type Fields } from '../../core/plain-data.js';

/** With no `packages`, they are uploaded by other means, and only Azure knows which exist. */
function defaultVersionExists({ defaultVersion, packages }: Fields): Problem[] {
  if (typeof defaultVersion !== 'string' || !isFields(packages)) return [];
  if (at(packages, defaultVersion) !== undefined) return [];
  return [{ path: ['defaultVersion'], message: `there is no package "${defaultVersion}" under packages` }];
}

export const applicationDefinition = withRules(
  z.strictObject({
    displayName: anyText.optional().describe('A name for people.'),
    allowUpdates: z.boolean().optional().describe('A version may be overwritten. Default: true.'),
    defaultVersion: text.optional().describe('The package for pools that name no version, in quotes.'),
    packages: record(text, text).optional().describe('The path of a zip file for each version.'),
  }),
  defaultVersionExists,
);

function vaultForUserSubscription({ poolAllocationMode, keyVaultReference }: Fields): Problem[] {
  return poolAllocationMode === 'UserSubscription' && keyVaultReference === undefined
    ? [{ path: ['poolAllocationMode'], message: 'UserSubscription needs keyVaultReference beside it' }]
    : [];
}

export const accountDefinition = withRules(
  z.strictObject({
    location: text.optional().describe("The account's region."),
    poolAllocationMode: oneOf('BatchService', 'UserSubscription')
      .optional()
      .describe('Whose subscription holds the VMs. Default: BatchService.'),
    keyVaultReference: z
      .strictObject({ id: text.describe("The vault's resource id."), url: text.describe('Its URL.') })
      .optional()
      .describe('The vault that UserSubscription needs.'),
    autoStorage: z
      .strictObject({ storageAccountId: text.describe('Its resource id.') })
      .optional()
      .describe('The linked storage account, which holds application packages.'),
    tags: record(z.string(), anyText).optional().describe("The account's tags."),
  }),
  vaultForUserSubscription,
);

/** To spread into the schema of an entry of `accounts`. */
export const accountFields = {
  definition: accountDefinition.optional().describe("The account, in Resource Manager's names."),
  applications: record(
    z.string().regex(/^[\w-]{1,64}$/, 'a name has up to 64 letters, digits, _ and -'),
    applicationDefinition,
  )
    .optional()
    .describe("The account's applications, by name."),
};

export type ApplicationDefinition = z.output<typeof applicationDefinition>;
