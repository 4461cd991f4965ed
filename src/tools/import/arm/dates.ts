import { DAY, HOUR, isoTime, MINUTE, SECOND } from '../../../core/clock.js';
import { parseMoment } from '../../../core/moment.js';
import { asInteger, asText, fail } from '../convert/conversions.js';
import { dateParts } from '../convert/dates.js';
import type { Operations } from '../convert/operations.js';

const LENGTH =
  /^(-)?P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/;
const ISO = 'yyyy-MM-ddTHH:mm:ssZ';
/** .NET's names for whole patterns. */
const STANDARD = new Map([
  ['u', 'yyyy-MM-dd HH:mm:ssZ'],
  ['s', 'yyyy-MM-ddTHH:mm:ss'],
  ['o', 'yyyy-MM-ddTHH:mm:ss.fffffffZ'],
  ['d', 'MM/dd/yyyy'],
]);

/** A time without a zone is in UTC. `utcNow()` writes one without separators. */
function read(value: unknown): number {
  const text = asText(value).replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)/, '$1-$2-$3T$4:$5:$6');
  const time = parseMoment(text) ?? parseMoment(`${text}Z`) ?? parseMoment(`${text}T00:00Z`);
  return time ?? fail('needs a time as in ISO 8601');
}

function written(time: number, style: string): string {
  const { year, month, day, weekday, hour24, hour12, minute, second, half } = dateParts(time);
  const fraction = isoTime(time).slice(-4, -1).padEnd(7, '0');
  const forms = new Map(
    Object.entries({
      y: year,
      M: month,
      d: [...day, ...weekday],
      H: hour24,
      h: hour12,
      m: minute,
      s: second,
      t: [half.charAt(0), half],
      K: ['Z'],
      z: ['+0', '+00', '+00:00'],
      f: [...fraction].map((_, index) => fraction.slice(0, index + 1)),
    }),
  );
  const pattern =
    style.length > 1 ? style : (STANDARD.get(style) ?? fail('has a style that is not evaluated here'));
  return pattern.replace(/'([^']*)'|\\(.)|([a-zA-Z])\3*/g, (run, quoted?: string, escaped?: string) => {
    return quoted ?? escaped ?? forms.get(run.charAt(0))?.[run.length - 1] ?? run;
  });
}

function add(base: unknown, length: unknown, style: unknown = ISO): string {
  const [, minus, ...parts] = LENGTH.exec(asText(length)) ?? fail('needs a length as in ISO 8601');
  // Resource Manager's years and months are all alike.
  const units = [365 * DAY, 30 * DAY, 7 * DAY, DAY, HOUR, MINUTE, SECOND];
  const added = units.reduce((sum, unit, index) => sum + unit * Number(parts[index] ?? 0), 0);
  return written(read(base) + (minus ? -added : added), asText(style));
}

/** By name in lower case. */
export const DATES: Operations = {
  datetimeadd: add,
  datetimefromepoch: (seconds) => written(asInteger(seconds) * SECOND, ISO),
  datetimetoepoch: (time) => Math.floor(read(time) / SECOND),
};
