import { DAY, HOUR, MINUTE, SECOND } from './clock.js';

const AMOUNT = String.raw`(\d+(?:\.\d+)?)`;
const SHORT = new RegExp(
  `^(?:${AMOUNT}w ?)?(?:${AMOUNT}d ?)?(?:${AMOUNT}h ?)?(?:${AMOUNT}m ?)?(?:${AMOUNT}s)?$`,
  'i',
);
const ISO = new RegExp(
  `^P(?:${AMOUNT}W)?(?:${AMOUNT}D)?(?:T(?=\\d)(?:${AMOUNT}H)?(?:${AMOUNT}M)?(?:${AMOUNT}S)?)?$`,
  'i',
);
/** In the order of both patterns' groups. */
const UNITS = [7 * DAY, DAY, HOUR, MINUTE, SECOND];

const MAX_LENGTH = 64;

function total(match: RegExpExecArray | null): number | undefined {
  const amounts: (string | undefined)[] = match?.slice(1) ?? [];
  if (amounts.every((amount) => amount === undefined)) return undefined;
  return Math.round(UNITS.reduce((sum, unit, index) => sum + unit * Number(amounts[index] ?? 0), 0));
}

/** Reads ISO 8601 only, as Azure does. Months and years have no fixed length and are refused. */
export function parseIsoDuration(text: string): number | undefined {
  return text.length > MAX_LENGTH ? undefined : total(ISO.exec(text));
}

/** Reads `90s`, `1h30m`, `7d` or ISO 8601, in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim();
  return trimmed.length > MAX_LENGTH ? undefined : (total(SHORT.exec(trimmed)) ?? parseIsoDuration(trimmed));
}

function split(ms: number): { d: number; h: number; m: number; s: number } {
  return {
    d: Math.floor(ms / DAY),
    h: Math.floor((ms % DAY) / HOUR),
    m: Math.floor((ms % HOUR) / MINUTE),
    s: (ms % MINUTE) / SECOND,
  };
}

/** `1h30m`, to the nearest second. `parseDuration` reads it back. */
export function formatDuration(ms: number): string {
  const { d, h, m, s } = split(Math.round(Math.max(0, ms) / SECOND) * SECOND);
  return `${d ? `${d}d` : ''}${h ? `${h}h` : ''}${m ? `${m}m` : ''}${s ? `${s}s` : ''}` || '0s';
}

export function formatIsoDuration(ms: number): string {
  const { d, h, m, s } = split(ms);
  const time = `${h ? `${h}H` : ''}${m ? `${m}M` : ''}${s || ms === 0 ? `${s}S` : ''}`;
  return `P${d ? `${d}D` : ''}${time && `T${time}`}`;
}
