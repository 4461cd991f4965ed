// The pieces that Batch's replies are built from.
import { z } from 'zod';
import type { ServiceError } from '../../core/batch.js';
import { at } from '../../core/plain-data.js';
import { redact } from '../../core/redact.js';
import { HIDDEN, isHiddenField } from '../../core/secret-places.js';

export const count = z.number().int().nonnegative();

export const time = z
  .string()
  .transform((text) => Date.parse(text))
  .pipe(z.number());

/** One of `words`. Batch sends some enums in another letter case than its specification gives. */
export function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word> {
  return z.string().toLowerCase().pipe(z.literal(words));
}

export const outcome = oneOf('success', 'failure');

interface Run {
  result?: z.output<typeof outcome>;
  exitCode?: number;
  failureInfo?: unknown;
}

/** How a run of any kind of task ended. `result` is optional even then, and the other fields tell too. */
export function resultOf({ result, exitCode, failureInfo }: Run): Run['result'] {
  if (result) return result;
  if (failureInfo) return 'failure';
  if (exitCode === undefined) return undefined;
  return exitCode === 0 ? 'success' : 'failure';
}

export const nameValue = z.object({ name: z.string(), value: z.string().optional() });

export const imageReference = z.object({
  publisher: z.string().optional(),
  offer: z.string().optional(),
  sku: z.string().optional(),
  version: z.string().optional(),
  virtualMachineImageId: z.string().optional(),
  sharedGalleryImageId: z.string().optional(),
  communityGalleryImageId: z.string().optional(),
});

/** Batch leaves an empty list out. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(item).default(() => []);
}

const causes = listOf(nameValue.partial());

/** The cause is often only in the details, whose name depends on the kind of error. */
export const serviceError = z
  .object({
    code: z.string().default('Unknown'),
    message: z.string().default(''),
    values: causes,
    details: causes,
    errorDetails: causes,
  })
  .transform(({ code, message, values, details, errorDetails }): ServiceError => {
    const told = [...values, ...details, ...errorDetails].map(
      ({ name = 'Detail', value = '' }) => `${name}: ${isHiddenField(name) ? HIDDEN : value}`,
    );
    return { code, message: redact(told.length > 0 ? `${message} (${told.join('; ')})` : message) };
  });

/** A `$select` that asks for just the fields that `schema` reads. */
export function selectOf(schema: { in: z.ZodObject }): string {
  return Object.keys(schema.in.shape).join(',');
}

/** Those fields of an odd item that do fit `schema`. */
export function legibleIn<Shape extends Record<string, z.ZodType>>(
  schema: { in: { shape: Shape } },
  item: unknown,
): { [Name in keyof Shape]?: z.output<Shape[Name]> } {
  const fields = Object.entries(schema.in.shape).map(([name, field]) => [
    name,
    field.safeParse(at(item, name)).data,
  ]);
  return Object.fromEntries(fields) as { [Name in keyof Shape]?: z.output<Shape[Name]> };
}
