import { z } from 'zod';
import { CURRENCIES } from '../../core/money.js';
import { time } from './common.js';

const hours = z.number();
const money = z.number().nullable();

const figuresSchema = z.object({
  nodeHours: hours,
  cost: money.describe('Of the hours that had a price. Null where none had.'),
  dedicatedNodeHours: hours,
  dedicatedCost: money,
  spotNodeHours: hours,
  spotCost: money,
  busyNodeHours: hours.describe("Slots that jobs' tasks took."),
  idleNodeHours: hours.describe('Free slots, and nodes that were broken or leaving.'),
  idleCost: money,
  startingNodeHours: hours,
  startingCost: money,
  unseenNodeHours: hours.describe('Paid for, with no view of what ran.'),
  estimatedNodeHours: hours.describe('The part of `nodeHours` for which the nodes were not read.'),
  unpricedNodeHours: hours.describe('The part of `nodeHours` that `cost` leaves out.'),
});

const seriesSchema = z.object({ nodeHours: z.array(hours), cost: z.array(z.number()) });

const rowSchema = z.object({
  key: z.string(),
  account: z.string().optional().describe("A pool's."),
  ...figuresSchema.shape,
  series: seriesSchema.optional().describe('For each step.'),
});

const budgetSchema = z.object({
  name: z.string().describe('Such as `account main` or `label team=genomics`.'),
  perMonth: z.number(),
  spent: money.describe('In this month. Null until it has been added up.'),
  forecast: money.describe('For the whole month, at the pace of the last 7 days.'),
  whenSpent: z.enum(['notify', 'hold', 'drain']),
});

export const paidSchema = figuresSchema.pick({ nodeHours: true, cost: true, unpricedNodeHours: true });

export const costsSchema = z.object({
  by: z.string(),
  from: time,
  until: time,
  currency: z.enum(CURRENCIES),
  rows: z.array(rowSchema).describe('The dearest first, or else in order of time.'),
  total: figuresSchema,
  series: z.object({ from: time, stepSeconds: z.number(), idle: seriesSchema }).optional(),
  gaps: z
    .array(z.object({ account: z.string(), from: time, until: time }))
    .describe('When poolkeeper did not see an account. Its hours then are estimated, or missing.'),
  warnings: z.array(z.string()),
  budgets: z.array(budgetSchema),
});

export type CostFigures = z.output<typeof figuresSchema>;
export type CostRow = z.output<typeof rowSchema>;
export type BudgetView = z.output<typeof budgetSchema>;
export type Costs = z.output<typeof costsSchema>;
