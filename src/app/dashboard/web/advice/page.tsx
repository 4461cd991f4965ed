import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../../core/text.js';
import type { FleetAdvice } from '../../../../reports/schemas/advice.js';
import { money, priceNote, sum } from '../common/format.js';
import { useLive } from '../common/live.js';
import { poolLink } from '../common/place.js';
import { Badge, Card, Empty, More, Notice, Tile } from '../ui/parts.js';
import { LiveStatus, Loaded } from '../ui/states.js';
import { CostAgainstWait } from './chart.js';

const PAGE = 12;

type Pool = FleetAdvice['pools'][number];

const isPending = ({ progress }: Pool): boolean => progress !== undefined;

/** The app replays only while a request waits. */
const secondsUntilNextRead = (fleet?: FleetAdvice): number => (fleet?.pools.some(isPending) ? 0.2 : 60);

const worthOf = ({ advice }: Pool): number | null | undefined => advice?.options[0]?.worthPerMonth;

function BestAdvice({ pool }: { pool: Pool }): VNode | null {
  const { advice } = pool;
  if (!advice?.current) return null;
  const worth = worthOf(pool);
  return (
    <Card
      title={pool.id}
      aside={worth ? <Badge tone="good">{money(worth, advice.prices)} a month</Badge> : undefined}
    >
      <p class="about">
        {advice.summary} It now runs on {advice.current.title}. {advice.notes.join(' ')}{' '}
        <a href={poolLink(pool, 'advice')}>See the change</a>
      </p>
      <CostAgainstWait advice={advice} current={advice.current} />
    </Card>
  );
}

function lineOf({ advice, failure, progress = 0 }: Pool): string {
  if (failure !== undefined) return `It could not be worked out: ${failure}`;
  return (
    advice?.summary ??
    (progress > 0 ? `Replaying, ${Math.floor(progress * 100)}% done.` : 'Yet to be replayed.')
  );
}

function Report({ pools: unsorted }: FleetAdvice): VNode {
  const [shown, setShown] = useState(PAGE);
  const pools = unsorted.toSorted(
    (a, b) => (worthOf(b) ?? 0) - (worthOf(a) ?? 0) || a.id.localeCompare(b.id),
  );
  const changes = pools.filter(({ advice }) => advice?.verdict === 'change');
  const others = pools.filter(({ advice }) => advice?.verdict !== 'change');
  const missing = pools.filter((pool) => isPending(pool) && !pool.advice).length;
  const priced = changes.filter((pool) => typeof worthOf(pool) === 'number');
  const prices = priced[0]?.advice?.prices;
  const unpriced =
    changes.length > priced.length
      ? `, without ${plural(changes.length - priced.length, 'pool')} of unknown price`
      : '';
  return (
    <>
      {missing > 0 && (
        <Notice tone="info">
          Still replaying, while this page is open. The total leaves out {plural(missing, 'pool')} for now.
        </Notice>
      )}
      <div class="tiles">
        <Tile
          label="To save (estimate)"
          value={money(sum(priced, worthOf), prices)}
          unit="a month"
          note={prices && priceNote({ ...prices, note: prices.note + unpriced })}
        />
        <Tile
          label="Worth changing"
          value={String(changes.length)}
          unit={`of ${plural(pools.length, 'pool')}`}
        />
      </div>
      {changes.length > 0 && (
        <div class="advice-cards">
          {changes.slice(0, shown).map((pool) => (
            <BestAdvice key={poolLink(pool)} pool={pool} />
          ))}
        </div>
      )}
      {others.length > 0 && (
        <Card title="No change to advise">
          <ul class="lines">
            {others.slice(0, shown).map((pool) => (
              <li key={poolLink(pool)}>
                <a href={poolLink(pool, 'advice')}>{pool.id}</a>
                <div class="quiet">{lineOf(pool)}</div>
              </li>
            ))}
          </ul>
        </Card>
      )}
      <More
        left={Math.max(0, changes.length - shown) + Math.max(0, others.length - shown)}
        onClick={() => setShown(shown + PAGE)}
      />
    </>
  );
}

export function AdvicePage(): VNode {
  const live = useLive<FleetAdvice>('/advice?within=2s', secondsUntilNextRead);
  return (
    <>
      <div class="page-head">
        <div>
          <h1>Advice</h1>
          <p class="subtitle">
            <LiveStatus live={live} />
            <span>The last week's work, replayed on other nodes</span>
          </p>
        </div>
      </div>
      <Loaded live={live} lines={8}>
        {({ pools }) =>
          pools.length > 0 ? (
            <Report pools={pools} />
          ) : (
            <div class="card">
              <Empty title="No pool has been seen yet">
                Advice shows once a pool has an hour of history.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
