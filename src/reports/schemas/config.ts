import { z } from 'zod';
import { diagnosticSchema, time } from './common.js';

export const savedSchema = z.object({
  revision: z.number().describe('The one in force now.'),
  savedAt: time,
  changed: z.boolean().describe('False where the text was in force already.'),
  diagnostics: z.array(diagnosticSchema).describe('Warnings.'),
  rollsOut: z.array(z.string()).describe('The pool entries to which it gives a new start task, packages or certificates.'),
  notice: z.string().optional().describe('Tells of changes that were overwritten, or of damage that was mended.'),
});

export const configCheckSchema = z.object({
  refusal: z.string().optional().describe('The changes that storing it would lose, with a diff.'),
});

export const configHistorySchema = z.object({
  revisions: z
    .array(z.object({ revision: z.number(), savedAt: time.optional(), by: z.string().optional(), message: z.string().optional(), restores: z.number().optional(), damaged: z.boolean().optional().describe('It cannot be read, so only its number is known.') }))
    .describe('Newest first.'),
  next: z.number().optional().describe('The `before` of the next page, where there is one.'),
});

export const configDiffSchema = z.object({
  from: z.number(),
  to: z.number(),
  diff: z.string().describe('A unified diff. Empty where the texts are the same.'),
});

export type SavedConfig = z.output<typeof savedSchema>;
export type ConfigHistory = z.output<typeof configHistorySchema>;
export type ConfigDiff = z.output<typeof configDiffSchema>;
