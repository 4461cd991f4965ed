// Figures, money and times, as the pages word them.
import { SECOND } from '../../../../core/clock.js';
import { formatDuration } from '../../../../core/duration.js';
import { formatMoney } from '../../../../core/money.js';
import { codeInWords } from '../../../../core/text.js';
import type { PriceTerms } from '../../../../reports/schemas/common.js';

/** Stands for a figure that is not known, which is never shown as zero. */
const UNKNOWN = '–';

const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const TENTHS = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const CLOCK = new Intl.DateTimeFormat('en-GB', { hour: '2-digit', minute: '2-digit' });
const SECONDS = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const DATE = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });

type Time = string | number;

export function figure(value: number | null | undefined): string {
  if (value === null || value === undefined) return UNKNOWN;
  return (Math.abs(value) < 100 ? TENTHS : WHOLE).format(value).replace(/^-0$/, '0').replace('-', '−');
}

export function money(value: number | null | undefined, terms: PriceTerms | undefined): string {
  if (value === null || value === undefined || !terms) return UNKNOWN;
  return formatMoney(value, terms.currency).replace('-', '−');
}

export const priceNote = ({ note, warning }: PriceTerms): string => (warning ? `${note}. ${warning}` : note);

export const clock = (time: Time): string => CLOCK.format(new Date(time));
export const clockWithSeconds = (time: Time): string => SECONDS.format(new Date(time));
export const date = (time: Time): string => DATE.format(new Date(time));
export const dateAndClock = (time: Time): string => `${date(time)}, ${clock(time)}`;

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `BrokenNodes` as `Broken nodes`. */
export function words(code: string): string {
  return sentence(codeInWords(code));
}

export function sum<Item>(items: readonly Item[], of: (item: Item) => number | null | undefined): number {
  return items.reduce((total, item) => total + (of(item) ?? 0), 0);
}

export function wait(seconds: number): string {
  return formatDuration(seconds * SECOND).replace(/(?<=[a-z])(?=\d)/g, ' ');
}
