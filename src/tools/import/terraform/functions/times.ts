import { HOUR, isoTime, MINUTE, SECOND } from '../../../../core/clock.js';
import { parseMoment } from '../../../../core/moment.js';
import { asText, fail } from '../../convert/conversions.js';
import { dateParts } from '../../convert/dates.js';
import type { Operations } from '../../convert/operations.js';

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR };
const AMOUNT = /(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(ns|[uµ]s|ms|s|m|h)/g;

/** A time, with the clock on its wall and the zone as it was written. */
function read(value: unknown): { time: number; wall: number; zone: string } {
  const [, local, zone = 'Z'] =
    /^(.{10}T\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[-+]\d\d:\d\d)$/.exec(asText(value)) ?? [];
  const [time, wall] = [parseMoment(`${local}${zone}`), parseMoment(`${local}Z`)];
  if (time === undefined || wall === undefined) return fail('needs a time as in RFC 3339');
  return { time, wall, zone: time === wall ? 'Z' : zone };
}

/** As Go writes it: `1h30m`, `-10s`. */
function lengthOf(text: string): number {
  if (!/^[-+]?0?$/.test(text.replace(AMOUNT, '')) || !/\d/.test(text)) fail('needs a length such as 1h30m');
  const parts = [...text.matchAll(AMOUNT)].map(
    ([, amount, unit = '']) => Number(amount) * (UNITS[unit] ?? 0),
  );
  return parts.reduce((sum, part) => sum + part, 0) * (text.startsWith('-') ? -1 : 1);
}

function formatDate(pattern: unknown, value: unknown): string {
  const { wall, zone } = read(value);
  const { year, month, day, weekday, hour24, hour12, minute, second, half } = dateParts(wall);
  const offset = zone === 'Z' ? '+00:00' : zone;
  const compact = offset.replace(':', '');
  const zones = [zone, undefined, zone === 'Z' ? 'UTC' : compact, compact, offset];
  const forms = new Map<string, (string | undefined)[]>(
    Object.entries({
      Y: [undefined, year[1], undefined, year[3]],
      M: month,
      D: day,
      E: [undefined, undefined, ...weekday],
      h: hour24,
      H: hour12,
      m: minute,
      s: second,
      A: [undefined, half],
      a: [undefined, half.toLowerCase()],
      Z: zones,
    }),
  );
  return asText(pattern).replace(
    /''|'((?:[^']|'')*)'|([a-zA-Z])\2*/g,
    (run, quoted?: string, letter?: string) => {
      if (letter) return forms.get(letter)?.[run.length - 1] ?? fail('has a letter that stands for nothing');
      return quoted?.replaceAll("''", "'") ?? "'";
    },
  );
}

export const TIMES: Operations = {
  formatdate: formatDate,
  timeadd(value, length) {
    const { wall, zone } = read(value);
    return isoTime(wall + lengthOf(asText(length))).slice(0, 19) + zone;
  },
  timecmp: (one, other) => Math.sign(read(one).time - read(other).time),
};
