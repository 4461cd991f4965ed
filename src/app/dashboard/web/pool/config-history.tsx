import type { VNode } from 'preact';
import type { ConfigHistory } from '../../../../reports/schemas/config.js';
import { dateAndClock } from '../common/format.js';
import { useLive } from '../common/live.js';
import { Card } from '../ui/parts.js';
import { Loaded } from '../ui/states.js';

const READ_EVERY_SECONDS = 30;

function Revision({ revision, savedAt, by, message, restores }: ConfigHistory['revisions'][number]): VNode {
  return (
    <li>
      <b>Revision {revision}</b> {message}
      <div class="quiet">
        {savedAt ? `${by}, ${dateAndClock(savedAt)}` : 'Damaged'}
        {restores && `, restoring revision ${restores}`}
      </div>
    </li>
  );
}

export function ConfigHistoryCard(): VNode {
  const live = useLive<ConfigHistory>('/config/history', READ_EVERY_SECONDS);
  return (
    <Card title="History of the whole config">
      <Loaded live={live}>
        {({ revisions }) => (
          <ul class="card-body revisions">
            {revisions.map((one) => (
              <Revision key={one.revision} {...one} />
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
