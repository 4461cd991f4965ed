import { z } from 'zod';
import { parseDuration } from '../../../core/duration.js';
import { parseMoment } from '../../../core/moment.js';

/** A time in a query: ISO 8601, or a length of time before now. Parses to a function of now. */
export const moment = z.string().transform((text, context): ((now: number) => number) => {
  const ago = parseDuration(text);
  if (ago !== undefined) return (now) => Math.max(0, now - ago);
  // A plus sign that was not escaped arrives as a space.
  const withPlus = text.replace(/(?<=:[\d.]+) (?=\d\d(:?\d\d)?$)/, '+');
  const time = parseMoment(withPlus) ?? parseMoment(`${text}T00:00Z`) ?? parseMoment(`${text}-01T00:00Z`);
  if (time !== undefined) return () => time;
  context.addIssue('write a time such as 2027-01-05T02:00:00Z, or how long ago, such as 2h');
  return z.NEVER;
});
