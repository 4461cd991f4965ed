import type { VNode } from 'preact';
import { SECOND } from '../../../../core/clock.js';
import { numberAxis, timeAxis } from '../../../../reports/charts/axis.js';
import type { Figures } from '../../../../reports/schemas/advice.js';
import type { PriceTerms } from '../../../../reports/schemas/common.js';
import { figure, money, wait } from '../common/format.js';

interface Props {
  advice: { options: readonly Figures[]; leftOut: readonly Figures[]; prices: PriceTerms };
  current: Figures;
}

/** Each option's cost against its mean wait. Without prices, its core-hours stand for the cost. */
export function CostAgainstWait({ advice: { options, leftOut, prices }, current }: Props): VNode {
  const priced = current.cost !== null;
  const costOf = ({ cost, coreHours }: Figures): number => (priced ? (cost ?? NaN) : coreHours);
  const points = [
    ...leftOut.map((each) => ({ ...each, look: 'left-out', mark: '' })),
    { ...current, look: 'now', mark: '' },
    ...options
      .map((each, rank) => ({ ...each, look: rank === 0 ? 'best' : 'option', mark: rank + 1 }))
      .reverse(),
  ].filter((point) => !Number.isNaN(costOf(point)));
  const y = numberAxis(0, Math.max(...points.map(costOf)));
  const x = timeAxis(Math.max(...points.map(({ meanWaitSeconds }) => meanWaitSeconds)) * SECOND * 1.05, true);
  const inWords = (point: Figures): string =>
    `${point.title}: ${priced ? money(point.cost, prices) : `${figure(point.coreHours)} core-hours`}, ${wait(Math.round(point.meanWaitSeconds))} wait`;
  return (
    <figure class="scatter">
      <figcaption class="legend">
        <span>{priced ? `Cost in ${prices.currency}` : 'Core-hours'} against mean wait</span>
        <span class="when">
          <i class="point now" /> Now
        </span>
        {options.length > 0 && (
          <span>
            <i class="point best" /> Best
          </span>
        )}
        {leftOut.length > 0 && (
          <span>
            <i class="point left-out" /> Left out
          </span>
        )}
      </figcaption>
      <div
        class="scatter-area"
        role="img"
        aria-label={`Cost against wait. ${points.map(inWords).join('. ')}`}
      >
        {y.ticks.map(({ at, label }) => (
          <span key={at} class="y-tick" style={{ bottom: `${at}%` }} data-label={label} />
        ))}
        {x.ticks.map(({ at, label }) => (
          <span key={at} class="x-tick" style={{ left: `${at}%` }}>
            {label}
          </span>
        ))}
        {points.map((point) => (
          <i
            key={point.title}
            class={`point ${point.look}`}
            title={inWords(point)}
            style={{
              left: `${x.percent(point.meanWaitSeconds * SECOND)}%`,
              bottom: `${y.percent(costOf(point))}%`,
            }}
          >
            {point.mark}
          </i>
        ))}
      </div>
    </figure>
  );
}
