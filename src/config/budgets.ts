// Monthly budgets, of accounts and of labels.
import { z } from 'zod';
import { oneOf } from './definition/fields.js';
import { named } from './fields.js';

const perMonth = z.number().positive();

export const monthlyFields = {
  perMonth: perMonth.optional().describe('Money for a calendar month, in UTC.'),
  whenSpent: oneOf('notify', 'hold', 'drain')
    .optional()
    .describe(
      'Past `perMonth`, `hold` stops growth and `drain` gives up nodes as tasks end. Default: `notify`.',
    ),
};

const labelBudget = z.strictObject({
  ...monthlyFields,
  perMonth: perMonth.describe('Money for a calendar month, in UTC, over all accounts.'),
});

export const labelEntries = named(
  z
    .string()
    .regex(/^[^=]{1,64}(=.{1,128})?$/, 'write a metadata key, or a key and a value such as team=genomics'),
  z.strictObject({ budget: labelBudget.optional().describe('For a `key=value`.') }),
)
  .superRefine((entries, context) => {
    for (const [name, { budget }] of entries) {
      const message = `a budget is for one value of a label, such as ${name}=genomics`;
      if (budget && !name.includes('=')) context.addIssue({ code: 'custom', path: [name], message });
    }
  })
  .optional()
  .describe('More metadata keys to record costs by, and budgets for a `key=value`.');

export interface MonthlyBudget {
  /** Such as `account main` or `label team=genomics`. */
  name: string;
  perMonth: number;
  whenSpent: 'notify' | 'hold' | 'drain';
  /** The key is in lower case. */
  label?: { key: string; value: string };
  /** Another account raises its conditions. */
  quiet?: true;
}

/** What the config's `labels` mean for one account. */
export interface LabelSettings {
  /** In lower case. */
  keys: readonly string[];
  budgets: readonly MonthlyBudget[];
}

/** A label's budget spans all accounts, and only the first tells of it, so that each notice is sent once. */
export function labelSettingsOf(
  entries: z.output<typeof labelEntries>,
  isFirst: boolean,
): LabelSettings | undefined {
  if (!entries) return undefined;
  const labels = [...entries].map(([name, { budget }]) => {
    const [key = '', ...value] = name.split('=');
    return { name: `label ${name}`, label: { key: key.toLowerCase(), value: value.join('=') }, budget };
  });
  return {
    keys: labels.map(({ label }) => label.key),
    budgets: labels.flatMap(({ budget, ...label }) =>
      budget
        ? {
            ...label,
            perMonth: budget.perMonth,
            whenSpent: budget.whenSpent ?? 'notify',
            quiet: !isFirst || undefined,
          }
        : [],
    ),
  };
}

export function monthlyBudgetsOf(account: {
  name: string;
  budget?: Partial<Pick<MonthlyBudget, 'perMonth' | 'whenSpent'>>;
  labels?: LabelSettings;
}): MonthlyBudget[] {
  const { perMonth: amount, whenSpent = 'notify' } = account.budget ?? {};
  const own = amount === undefined ? [] : [{ name: `account ${account.name}`, perMonth: amount, whenSpent }];
  return [...own, ...(account.labels?.budgets ?? [])];
}
