import { z } from 'zod';
import { CURRENCIES } from '../../core/money.js';

export const time = z.string().meta({ format: 'date-time' });

export const conditionSchema = z.object({
  code: z.string(),
  message: z.string(),
  needsPerson: z.boolean().optional().describe('It will not clear by itself.'),
  about: z.string().optional().describe('What it concerns, where a code can apply more than once.'),
  stage: z.string().optional().describe('How far a warning has got, such as `7d` or `past`.'),
});

/** Its code is any text, since stored state and the app that answers may be of another release. */
export type ConditionView = z.infer<typeof conditionSchema>;

export const diagnosticSchema = z.object({
  severity: z.enum(['error', 'warning']),
  code: z.string(),
  message: z.string(),
  file: z.string().optional(),
  line: z.number(),
  column: z.number(),
  suggestion: z.string().optional(),
});

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.number(),
    detail: z.string(),
    diagnostics: z.array(diagnosticSchema).optional().describe('What is wrong with a config.'),
    diff: z.string().optional().describe('From the stored config to a file that would lose its changes.'),
  })
  .meta({ id: 'Problem', description: 'RFC 9457 problem details.' });

export const pauseSchema = z.object({ by: z.string(), at: time });

export const onlyAccount = z.string().max(64).optional().describe("Only this account's pools.");

/** A whole number in a query or a path. */
export function wholeNumber(min: number, max: number): z.ZodCoercedNumber {
  return z.coerce.number().int().min(min).max(max);
}

export type Problem = z.output<typeof problemSchema>;

export const priceSchema = z
  .object({ dedicated: z.number(), spot: z.number(), currency: z.enum(CURRENCIES), source: z.enum(['config', 'list']) })
  .describe('Of one node for one hour.');

export const priceTermsSchema = z.object({
  currency: z.enum(CURRENCIES),
  note: z.string().describe('Which prices these are.'),
  warning: z.string().optional().describe('Present while list prices cannot be read.'),
});
export type PriceTerms = z.output<typeof priceTermsSchema>;
