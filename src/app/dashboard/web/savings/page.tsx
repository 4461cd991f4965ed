import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../../core/text.js';
import type { PoolSavings, Savings } from '../../../../reports/schemas/history.js';
import type { PriceTerms } from '../../../../reports/schemas/common.js';
import { dateAndClock, figure, money, priceNote, sum, wait } from '../common/format.js';
import { useLive } from '../common/live.js';
import { poolLink } from '../common/place.js';
import { Badge, Card, Choice, Empty, Meter, More, Notice, Tile } from '../ui/parts.js';
import { LiveStatus, Loaded } from '../ui/states.js';

const RANGES = ['6h', '24h', '7d'] as const;
const PAGE = 25;

const ESTIMATE_OF = {
  formerFormula: 'Former formula',
  defaultFormula: 'Typical formula',
  poolkeeper: 'poolkeeper',
};

type Estimated = PoolSavings & { estimate: NonNullable<PoolSavings['estimate']> };

/** A large fleet's estimates arrive a second's work at a time. */
const secondsUntilNextRead = (savings?: Savings): number => (savings?.pending ? 0.2 : 15);

function Bar(props: {
  name: string;
  hours: number;
  max: number;
  waitSeconds: number;
  paid?: boolean;
}): VNode {
  const { name, hours, max, waitSeconds, paid } = props;
  return (
    <div class="bar">
      <span>{name}</span>
      <Meter label={name} value={hours} max={max} tone={paid ? undefined : 'other'} />
      <b>{figure(hours)}</b>
      <span class="quiet wide-only">{wait(waitSeconds)} wait</span>
    </div>
  );
}

function Comparison({ pool, terms }: { pool: Estimated; terms: PriceTerms }): VNode {
  const { estimate, meanWaitSeconds } = pool;
  const { savedNodeHours, savedCost, nodeHours } = estimate;
  const paid = pool.paidNodeHours ?? 0;
  const max = Math.max(paid, nodeHours);
  return (
    <li class="comparison">
      <div>
        <a href={poolLink(pool)}>{pool.id}</a>
        <div class="quiet">since {dateAndClock(pool.from)}</div>
      </div>
      <div>
        <Bar name="Paid" hours={paid} max={max} waitSeconds={meanWaitSeconds} paid />
        <Bar
          name={ESTIMATE_OF[estimate.of]}
          hours={nodeHours}
          max={max}
          waitSeconds={estimate.meanWaitSeconds}
        />
      </div>
      <div class={`saved ${savedNodeHours < 0 ? 'bad' : 'good'}`}>
        <b>
          {figure(Math.abs(savedNodeHours))}{' '}
          {savedNodeHours < 0 ? 'more' : estimate.of === 'poolkeeper' ? 'to save' : 'saved'}
        </b>
        {savedCost !== null && <div class="quiet">{money(Math.abs(savedCost), terms)}</div>}
      </div>
    </li>
  );
}

interface GroupProps<Pool> {
  title: string;
  about?: string;
  pools: readonly Pool[];
  line(pool: Pool): VNode;
}

function Group<Pool>({ title, about, pools, line }: GroupProps<Pool>): VNode | null {
  const [shown, setShown] = useState(PAGE);
  if (pools.length === 0) return null;
  return (
    <Card title={title} aside={about && <Badge>Estimate, in node-hours</Badge>}>
      {about && <p class="about">{about}</p>}
      <ul class="lines">{pools.slice(0, shown).map(line)}</ul>
      <More left={pools.length - shown} onClick={() => setShown(shown + PAGE)} />
    </Card>
  );
}

function SavedTile({ label, pools, terms }: { label: string; pools: Estimated[]; terms: PriceTerms }): VNode {
  const saved = sum(pools, ({ estimate }) => estimate.savedNodeHours);
  const priced = pools.length > 0 && pools.every(({ estimate }) => estimate.savedCost !== null);
  const savedCost = sum(pools, ({ estimate }) => estimate.savedCost);
  return (
    <Tile
      label={label}
      value={figure(pools.length > 0 ? saved : null)}
      unit="node-hours"
      note={priced ? `about ${money(savedCost, terms)} ${priceNote(terms)}` : undefined}
    />
  );
}

function Report({ savings: { pools, prices: terms, pending } }: { savings: Savings }): VNode {
  const estimated = pools
    .filter((pool): pool is Estimated => pool.estimate !== null)
    .sort((a, b) => b.estimate.savedNodeHours - a.estimate.savedNodeHours);
  const sized = estimated.filter(({ estimate }) => estimate.of !== 'poolkeeper');
  const watched = estimated.filter(({ estimate }) => estimate.of === 'poolkeeper');
  const comparison = (pool: Estimated): VNode => (
    <Comparison key={poolLink(pool)} pool={pool} terms={terms} />
  );
  const priced = pools.every((pool) => pool.paidCost !== null);
  const paidCost = sum(pools, (pool) => pool.paidCost);
  return (
    <>
      {pending > 0 && (
        <Notice tone="info">Still estimating. The totals leave out {plural(pending, 'pool')} for now.</Notice>
      )}
      <div class="tiles">
        <Tile
          label="Paid, all pools"
          value={figure(sum(pools, (pool) => pool.paidNodeHours))}
          unit="node-hours"
          note={priced ? `${money(paidCost, terms)} ${priceNote(terms)}` : undefined}
        />
        <SavedTile label="Saved (estimate)" pools={sized} terms={terms} />
        {watched.length > 0 && (
          <SavedTile label="Would have saved (estimate)" pools={watched} terms={terms} />
        )}
      </div>
      <Group
        title="Pools that poolkeeper sizes"
        about="The same tasks, played under the formula that the pool had before. One that had none is compared with a typical formula: Nextflow's default, tuned to the tasks' mean width."
        pools={sized}
        line={comparison}
      />
      <Group
        title="Pools that it only watches"
        about="The same tasks, played at the sizes that poolkeeper would have chosen."
        pools={watched}
        line={comparison}
      />
      <Group
        title="Without an estimate"
        pools={pools.filter(({ estimate }) => !estimate)}
        line={(pool) => (
          <li key={poolLink(pool)} class="comparison">
            <a href={poolLink(pool)}>{pool.id}</a>
            <span class="quiet">{pool.whyNoEstimate}</span>
            <span class="saved">{figure(pool.paidNodeHours)} paid</span>
          </li>
        )}
      />
    </>
  );
}

export function SavingsPage(): VNode {
  const [since, setSince] = useState<(typeof RANGES)[number]>('24h');
  const live = useLive<Savings>(`/savings?since=${since}&within=1s`, secondsUntilNextRead);
  return (
    <>
      <div class="page-head">
        <div>
          <h1>Savings</h1>
          <p class="subtitle">
            <LiveStatus live={live} />
            <span>What you paid, against an estimate of the alternative</span>
          </p>
        </div>
        <Choice label="Range" options={RANGES} value={since} onChange={setSince} />
      </div>
      <Loaded live={live} lines={8}>
        {(savings) =>
          savings.pools.length > 0 ? (
            <Report savings={savings} />
          ) : (
            <div class="card">
              <Empty title="Nothing to compare yet">
                Savings show once a pool has ten minutes of history.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
