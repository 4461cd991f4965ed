import { z } from 'zod';

export const entityName = z
  .string()
  .max(260)
  .regex(
    /^[a-z\d]([\w./~-]*[a-z\d])?$/i,
    'use letters, digits, ".", "-", "_" and "/", with a letter or digit at each end',
  )
  .refine((name) => !name.includes('/..'), 'a name cannot hold "/.."');

/** Sources that share a key share its schema. */
export const queueField = entityName.optional().describe('The queue to watch.');
