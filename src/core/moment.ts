import { HOUR, MINUTE, SECOND } from './clock.js';

const MOMENT =
  /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,12}))?)? ?(?:Z|UTC|GMT|(?:UTC|GMT)?([-+])([01]\d|2[0-3])(?::?([0-5]\d))?(?: [A-Z]{3,5})?)$/i;

/**
 * A time with its zone, as programs write it: with a `T` or a space, and with `Z`, `UTC`, `+01`, `+0100` or
 * `+01:00`. Undefined for anything else, and so for a time without a zone.
 */
export function parseMoment(text: string): number | undefined {
  const match = MOMENT.exec(text.trim());
  if (!match) return undefined;
  const [, date = '', hours, minutes, seconds = 0, fraction = '', sign, zoneHours = 0, zoneMinutes = 0] =
    match;
  const midnight = Date.parse(`${date}T00:00:00Z`);
  // Date.parse takes 30 February for a day in March.
  if (new Date(midnight).getUTCDate() !== Number(date.slice(-2))) return undefined;
  const offset = (Number(zoneHours) * HOUR + Number(zoneMinutes) * MINUTE) * (sign === '-' ? -1 : 1);
  const milliseconds = Number(fraction.padEnd(3, '0').slice(0, 3));
  return (
    midnight +
    Number(hours) * HOUR +
    Number(minutes) * MINUTE +
    Number(seconds) * SECOND +
    milliseconds -
    offset
  );
}
