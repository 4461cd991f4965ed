import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { DAY, SECOND } from '../../../../core/clock.js';
import type { Costs } from '../../../../reports/schemas/costs.js';
import { dateAndClock, sum } from '../common/format.js';

export interface Layer {
  name: string;
  /** A class of the style sheet. */
  colour: string;
  values: readonly number[];
}

interface Props {
  label: string;
  series: NonNullable<Costs['series']>;
  layers: readonly Layer[];
  idle: readonly number[];
  gaps: Costs['gaps'];
  show(value: number): string;
}

const UTC_DATE = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });

export const percent = (part: number, whole: number): string =>
  whole > 0 ? `${Math.round((100 * part) / whole)}%` : '–';

/** Nextflow's ids hold a long hash, of which the start tells them apart. */
export function Name({ text }: { text: string }): VNode {
  return <span title={text}>{text.replace(/([\da-f]{8})[\da-f]{8,}/gi, '$1…')}</span>;
}

/** A round top for the axis, whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return ([1, 2, 3, 4, 6, 8].find((digit) => digit * power >= value) ?? 10) * power;
}

/** Stacked bars, with each step's idle share below. The legend gives the step under the pointer, or else the sums. */
export function SpendChart({ label, series, layers, idle, gaps, show }: Props): VNode {
  const [pointed, setPointed] = useState<number>();
  const length = series.stepSeconds * SECOND;
  const timeAt = (step: number): number => Date.parse(series.from) + step * length;
  const nameOf = (step: number): string =>
    length < DAY ? dateAndClock(timeAt(step)) : UTC_DATE.format(timeAt(step));
  const totals = idle.map((_, step) => sum(layers, ({ values }) => values[step]));
  const top = roundUp(Math.max(...totals));
  const shown = (values: readonly number[]): number =>
    pointed === undefined ? sum(values, (value) => value) : (values[pointed] ?? 0);
  const isGap = (step: number): boolean =>
    gaps.some(({ from, until }) => Date.parse(from) < timeAt(step + 1) && Date.parse(until) > timeAt(step));
  const last = totals.length - 1;
  return (
    <figure class="chart spend">
      <figcaption class="legend">
        {layers.map(({ name, colour, values }) => (
          <span key={name}>
            <i class={`square ${colour}`} /> <Name text={name} /> <b>{show(shown(values))}</b>
          </span>
        ))}
        <span class="when">
          {pointed !== undefined && `${nameOf(pointed)} · `}
          <b>{percent(shown(idle), shown(totals))}</b> idle
        </span>
      </figcaption>
      <div class="spend-plot" role="img" aria-label={label} onPointerLeave={() => setPointed(undefined)}>
        <div class="spend-axis">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{show(value)}</span>
          ))}
          <span>Idle</span>
        </div>
        <div class="spend-steps">
          {totals.map((all, step) => (
            <div
              key={step}
              class={isGap(step) ? 'unseen' : undefined}
              onPointerEnter={() => setPointed(step)}
            >
              <div class="spend-stack">
                {layers.map(({ name, colour, values }) => (
                  <i key={name} class={colour} style={{ height: `${(100 * (values[step] ?? 0)) / top}%` }} />
                ))}
              </div>
              <div class="spend-idle">
                <i style={{ height: `${all > 0 ? (100 * (idle[step] ?? 0)) / all : 0}%` }} />
              </div>
            </div>
          ))}
        </div>
        <div class="spend-times">
          {[...new Set([0, Math.round(last / 2), last])].map((step) => (
            <span key={step}>{nameOf(step)}</span>
          ))}
        </div>
      </div>
    </figure>
  );
}
