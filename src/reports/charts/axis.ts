import { DAY, HOUR, MINUTE, SECOND } from '../../core/clock.js';
import { formatDuration } from '../../core/duration.js';
import { figure } from '../../model/replay/summary.js';

export interface Axis {
  ticks: { at: number; label: string }[];
  /** Where a value lies along the axis, from 0 to 100. */
  percent(value: number): number;
}

const MOST_INTERVALS = 5;
const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 4, 7, 14, 30, 60, 100, 200].map((count) => count * DAY),
];

function axis(from: number, until: number, step: number, label: (value: number) => string): Axis {
  const percent = (value: number): number => Number((((value - from) / (until - from)) * 100).toFixed(2));
  const values = Array.from(
    { length: Math.floor((until - from) / step + 1e-9) + 1 },
    (_, n) => from + n * step,
  );
  return { ticks: values.map((value) => ({ at: percent(value), label: label(value) })), percent };
}

/** Round numbers that take in `least` and `most`. */
export function numberAxis(least: number, most: number): Axis {
  const rough = (most - least || 1) / (MOST_INTERVALS - 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const from = Math.floor(least / step) * step;
  const until = Math.max(from + step, Math.ceil(most / step) * step);
  return axis(from, until, step, (value) => figure(value, digits));
}

/** From 0 to `mostMs`, or with `roundUp` to the tick above it. */
export function timeAxis(mostMs: number, roundUp: boolean): Axis {
  const step = TIME_STEPS.find((candidate) => candidate * MOST_INTERVALS >= mostMs) ?? 365 * DAY;
  const until = Math.max(step, roundUp ? Math.ceil(mostMs / step) * step : mostMs);
  return axis(0, until, step, (value) => (value === 0 ? '0' : formatDuration(value)));
}
