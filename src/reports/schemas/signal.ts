import { z } from 'zod';
import { time } from './common.js';

export const signalSchema = z.object({
  name: z.string(),
  source: z.string().describe('Where it is read.'),
  value: z.number().nullable().describe('Null where it is unknown.'),
  slots: z.number().nullable().describe('What it adds to demand.'),
  readAt: time.nullable().describe('When a read was last tried.'),
  error: z.string().optional().describe('Why it is unknown.'),
});

export type SignalView = z.output<typeof signalSchema>;
