import { z } from 'zod';
import { duration } from './fields.js';

export const replacementSettings = z.strictObject({
  keepId: z
    .boolean()
    .optional()
    .describe(
      "Update the pool once it is idle and empty, with no successor. Default: only Nextflow's pools.",
    ),
  grace: duration().prefault('15m').describe('How long the old pool stays once it is empty.'),
});
