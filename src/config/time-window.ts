import { z } from 'zod';
import { HOUR, MINUTE } from '../core/clock.js';
import { nearest } from '../core/text.js';
import { isTimeZone, WEEKDAYS } from '../core/time-window.js';

const DAYS_ADVICE = 'write days such as Mon-Fri, Sat or "Mon,Wed,Fri"';
const TIME_ADVICE = 'write a time of day on the 24-hour clock, such as "08:00" or "22:30"';

function dayNumber(name: string): number {
  const start = name.trim().toLowerCase();
  return start.length < 3 ? -1 : WEEKDAYS.findIndex((day) => day.toLowerCase().startsWith(start));
}

/** `Wed`, or a range that may run through the weekend, such as `Fri-Mon`. */
function daysOfRange(range: string): number[] | undefined {
  const [first = -1, last = first, ...more] = range.split(/[-–]/).map(dayNumber);
  if (first < 0 || last < 0 || more.length > 0) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}

const days = z
  .union([z.string().max(200), z.array(z.string().max(200)).min(1).max(7)], { error: DAYS_ADVICE })
  .transform((given, context) => {
    const ranges = [given].flat().join(',').split(',').map(daysOfRange);
    if (ranges.includes(undefined)) context.addIssue(DAYS_ADVICE);
    return [...new Set(ranges.flatMap((range) => range ?? []))].sort((a, b) => a - b);
  });

function timeOfDay(pattern: RegExp): z.ZodType<number, string> {
  return z
    .string({ error: TIME_ADVICE })
    .regex(pattern, TIME_ADVICE)
    .transform((text) => parseInt(text, 10) * HOUR + Number(text.slice(-2)) * MINUTE);
}

const timeZone = z
  .string()
  .max(64)
  .superRefine((name, context) => {
    if (isTimeZone(name)) return;
    const example = nearest(name, Intl.supportedValuesOf('timeZone')) ?? 'Europe/Berlin';
    context.addIssue(`"${name}" is not a time zone; write an IANA name such as ${example}`);
  });

/** For a schema that adds fields of its own to a window. */
export const timeWindowFields = {
  days: days.prefault('Mon-Sun').describe('The days on which it opens, such as `Mon-Fri` or `Sat,Sun`.'),
  from: timeOfDay(/^([01]?\d|2[0-3]):[0-5]\d$/)
    .prefault('00:00')
    .describe('When it opens, in local time.'),
  to: timeOfDay(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/)
    .prefault('24:00')
    .describe('When it closes. Before `from`, that is on the next day.'),
  timeZone: timeZone.default('UTC').describe('An IANA time zone. Daylight saving is followed.'),
};

export const timeWindow = z.strictObject(timeWindowFields);
