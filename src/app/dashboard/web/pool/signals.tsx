import type { VNode } from 'preact';
import { plural } from '../../../../core/text.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { sentence } from '../common/format.js';
import { Badge, Card } from '../ui/parts.js';

export function Signals({ pool: { signals } }: { pool: PoolView }): VNode | null {
  if (!signals) return null;
  return (
    <Card title="Signals">
      <ul class="lines">
        {signals.map(({ name, source, value, slots, error }) => (
          <li key={name}>
            <div>
              <div class="title">
                <b>{name}</b>
                {value === null ? (
                  <Badge tone="warn">Unknown</Badge>
                ) : (
                  <span>{`${value}, for ${plural(slots ?? 0, 'slot')}`}</span>
                )}
              </div>
              {error && <div class="quiet">{sentence(error)}</div>}
              <div class="quiet">{source}</div>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
