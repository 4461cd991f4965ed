import type { Extra } from '../../../reports/advice/question.js';
import type { PoolFlags } from '../remote/command.js';
import type { SimulateFlags } from '../simulate/flags.js';

export const CHANGE_FORMS = ['config', 'terraform', 'nextflow'] as const;

export interface AdviseFlags extends PoolFlags, Omit<SimulateFlags, 'trace'> {
  trace?: string;
  queue?: string;
  since: string;
  try?: Extra[];
  all?: boolean;
  option: number;
  for?: (typeof CHANGE_FORMS)[number];
}
