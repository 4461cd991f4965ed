// Marks are SVG that stretches, and labels are HTML that does not, so a chart reads at any width.
import { html } from 'hono/html';
import { SECOND } from '../../../core/clock.js';
import type { Timeline, TimelineStep } from '../../../model/replay/timeline.js';
import { type Axis, numberAxis, timeAxis } from '../../../reports/charts/axis.js';

export type Markup = ReturnType<typeof html>;

interface Frame {
  description: string;
  size: 'tall' | 'medium' | 'short';
  x: Axis;
  y: Axis;
}

// prettier-ignore
function chart({ description, size, x, y }: Frame, marks: Markup, overlay: Markup[] = []): Markup {
  return html`<div class="chart ${size}" role="img" aria-label="${description}">
${y.ticks.map(({ at, label }) => html`<div class="y" style="bottom:${at}%"><span>${label}</span></div>`)}
${x.ticks.map(({ at, label }) => html`<span class="x" style="left:${at}%">${label}</span>`)}
<svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true"><g transform="matrix(1 0 0 -1 0 100)">${marks}</g></svg>
${overlay}</div>`;
}

/** Shared by every policy's charts, so that they can be compared by eye. */
export interface TimeScales {
  time: Axis;
  nodes: Axis;
  wait: Axis;
}

export function timeScales(timelines: readonly Timeline[]): TimeScales {
  const most = (key: keyof TimelineStep): number =>
    Math.max(0, ...timelines.flatMap(({ steps }) => steps.map((step) => step[key])));
  // A deep backlog is cut off, or it would flatten the nodes.
  const demandCeiling = Math.max(1, most('nodes'), Math.min(most('demand'), 1.5 * most('nodes')));
  return {
    time: timeAxis(Math.max(...timelines.map(({ steps, stepMs }) => steps.length * stepMs)), false),
    nodes: numberAxis(0, demandCeiling),
    wait: timeAxis(most('waitSeconds') * SECOND, true),
  };
}

function staircase({ steps, stepMs }: Timeline, x: Axis, height: (step: TimelineStep) => number): string {
  const stairs = steps.map((step, n) => `V${Math.min(100, height(step))}H${x.percent((n + 1) * stepMs)}`);
  return `M0 0${stairs.join('')}V0`;
}

// prettier-ignore
export function nodesChart(name: string, timeline: Timeline, { time, nodes }: TimeScales): Markup {
  return chart(
    { description: `Demand and nodes over time under ${name}`, size: 'medium', x: time, y: nodes },
    html`<path class="demand" d="${staircase(timeline, time, (step) => nodes.percent(step.demand))}"/>
<path class="line" d="${staircase(timeline, time, (step) => nodes.percent(step.nodes))}"/>`,
  );
}

// prettier-ignore
export function waitChart(name: string, timeline: Timeline, { time, wait }: TimeScales): Markup {
  return chart(
    { description: `Wait over time under ${name}`, size: 'short', x: time, y: wait },
    html`<path class="bars" d="${staircase(timeline, time, (step) => wait.percent(step.waitSeconds * SECOND))}"/>`,
  );
}

export interface CurvePoint {
  /** Shown beside the point; may be empty. */
  label: string;
  /** Its colour, and where its label goes. */
  classes: string;
  cost: number;
  waitSeconds: number;
}

/** `line` is joined up, and `others` stand alone. */
// prettier-ignore
export function curveChart(line: readonly CurvePoint[], others: readonly CurvePoint[]): Markup {
  const points = [...line, ...others];
  const costs = points.map((point) => point.cost);
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const margin = Math.max((most - least) * 0.15, most / 1000);
  const x = numberAxis(Math.max(0, least - margin), most + margin);
  const y = timeAxis(Math.max(...points.map((point) => point.waitSeconds)) * 1.1 * SECOND, true);
  const place = (point: CurvePoint): [number, number] => [x.percent(point.cost), y.percent(point.waitSeconds * SECOND)];
  return chart(
    { description: 'Cost against mean wait; the table below has the figures', size: 'tall', x, y },
    html`<polyline class="line" points="${line.map((point) => place(point).join()).join(' ')}"/>`,
    points.map((point) => {
      const [left, bottom] = place(point);
      return html`<div class="point ${point.classes}" style="left:${left}%;bottom:${bottom}%"><span style="translate:-${left}%">${point.label}</span></div>`;
    }),
  );
}
