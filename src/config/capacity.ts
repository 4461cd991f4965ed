import { z } from 'zod';
import { DAY, MINUTE } from '../core/clock.js';
import { monthlyFields } from './budgets.js';
import { duration, nodeCount } from './fields.js';
import { cronProblem, type Schedule } from './schedule.js';
import { timeWindow, timeWindowFields } from './time-window.js';

export const spotSettings = z.strictObject({
  share: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("The part of the pool that is Spot, from 0 to 1. Default: 1, or a formula's own split."),
  fallback: nodeCount.default(0).describe("Most dedicated nodes bought in Spot's place."),
});

export type SpotSettings = z.output<typeof spotSettings>;

export const budgetSettings = z
  .strictObject({
    cores: z
      .int()
      .min(0)
      .optional()
      .describe('Most cores, dedicated and Spot, over every pool of the account.'),
    perHour: z
      .number()
      .min(0)
      .optional()
      .describe('Most money per hour over the pools of the config, by their `price`.'),
    ...monthlyFields,
  })
  .refine(({ perMonth, whenSpent }) => perMonth !== undefined || whenSpent === undefined, {
    path: ['whenSpent'],
    error: 'give `perMonth` too',
  });

function isDate(text: string): boolean {
  const whole = text.length === 5 ? `2024-${text}` : text;
  const time = Date.parse(`${whole}T00:00:00Z`);
  return (
    /^\d{4}-\d\d-\d\d$/.test(whole) && !Number.isNaN(time) && new Date(time).toISOString().startsWith(whole)
  );
}

const holiday = z.string().refine(isDate, 'write a date such as 2027-03-26, or 12-25 for every year');
const WINDOW_KEYS = ['days', 'from', 'to'] as const;

const fields = z.strictObject({
  ...timeWindowFields,
  cron: z
    .string()
    .max(200)
    .optional()
    .describe('When it opens, in place of `days`, `from` and `to`. Five fields.'),
  for: duration({ min: MINUTE, max: 366 * DAY })
    .optional()
    .describe('With `cron`: how long it stays open.'),
  holidays: z
    .array(holiday)
    .max(1000)
    .default([])
    .describe('Local dates on which it does not open: `2027-03-26`, or `12-25` for every year.'),
  min: nodeCount
    .optional()
    .describe('Takes the place of `min` while it is open. The nodes are ordered ahead.'),
  max: nodeCount.optional().describe('Lowers `max` while it is open.'),
});

function problemOf(given: z.output<typeof fields>): { key?: string; message: string } | undefined {
  const { cron, min, max } = given;
  if (min === undefined && max === undefined) return { message: 'give `min`, `max` or both' };
  if ((min ?? 0) > (max ?? Infinity))
    return { key: 'min', message: `${min} is above this schedule's max (${max})` };
  if ((cron === undefined) !== (given.for === undefined))
    return { message: '`cron` and `for` go together; give both' };
  if (cron === undefined) return undefined;
  const always = timeWindow.parse({});
  const mixed = WINDOW_KEYS.find((key) => String(given[key]) !== String(always[key]));
  if (mixed) return { key: mixed, message: 'a schedule has either `cron`, or `days`, `from` and `to`' };
  const message = cronProblem(cron);
  return message ? { key: 'cron', message } : undefined;
}

export const scheduleSettings = fields.transform((given, context): Schedule => {
  const problem = problemOf(given);
  if (problem)
    context.addIssue({ code: 'custom', path: problem.key ? [problem.key] : [], message: problem.message });
  const { cron, for: length, ...rest } = given;
  return { ...rest, cron: cron === undefined ? undefined : { pattern: cron, length: length ?? 0 } };
});
