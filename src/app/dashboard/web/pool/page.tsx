import type { VNode } from 'preact';
import type { FleetHistory, Savings } from '../../../../reports/schemas/history.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { AdviceTab } from '../advice/tab.js';
import { type PoolName, poolPath } from '../common/api.js';
import { concernOf, mostPressingFirst } from '../common/concerns.js';
import { dateAndClock, figure, money, priceNote, sentence } from '../common/format.js';
import { useLive } from '../common/live.js';
import { poolLink, type PoolTab } from '../common/place.js';
import { demandInNodes } from '../common/pool-rows.js';
import { FormulaTab } from '../formula/tab.js';
import { useMayOperate } from '../ui/actions.js';
import { Notice, Tile } from '../ui/parts.js';
import { LiveStatus, Loaded } from '../ui/states.js';
import { PoolBadges } from './badges.js';
import { Certificates } from './certificates.js';
import { ConfigTab } from './config.js';
import { Nodes } from './nodes.js';
import { Rollout } from './rollout.js';
import { Signals } from './signals.js';
import { Timeline } from './timeline.js';
import { type Pricing, Verbs } from './verbs.js';

const TABS: Record<PoolTab, string> = {
  overview: 'Overview',
  advice: 'Advice',
  formula: 'Formula',
  config: 'Config',
};

const POLICIES = { demand: 'Sized by demand', formula: 'Sized by a formula', fixed: 'Fixed size' };

function SavedTile({ pool: { account, id } }: { pool: PoolView }): VNode {
  const { data } = useLive<Savings>(`/savings?${new URLSearchParams({ account, pool: id })}`, 15);
  const { estimate, whyNoEstimate, from = 0 } = data?.pools[0] ?? {};
  return (
    <Tile
      label={estimate?.of === 'poolkeeper' ? 'Would have saved (estimate)' : 'Saved (estimate)'}
      value={figure(estimate?.savedNodeHours)}
      unit={estimate ? 'node-hours' : undefined}
      note={estimate ? `since ${dateAndClock(from)}` : whyNoEstimate}
    />
  );
}

function PoolTiles({ pool, pricing: { price, terms } }: { pool: PoolView; pricing: Pricing }): VNode {
  const { nodes, target, min, max, current, tasks } = pool;
  const spot = current?.spot ? `; ${current.spot} Spot` : '';
  return (
    <div class="tiles">
      <Tile
        label="Nodes"
        value={figure(nodes)}
        unit={target === nodes ? undefined : `→ ${figure(target)}`}
        note={`between ${min} and ${max}${spot}`}
      />
      <Tile
        label="Demand"
        value={figure(demandInNodes(pool))}
        unit={demandInNodes(pool) === 1 ? 'node' : 'nodes'}
        note={
          tasks
            ? `${figure(tasks.running)} ${tasks.running === 1 ? 'task' : 'tasks'} running, ${figure(tasks.waiting)} waiting`
            : 'could not be read'
        }
      />
      <Tile
        label="Cost"
        value={money(pool.costPerHour, terms)}
        unit="per hour"
        note={terms && (price ? priceNote(terms) : (terms.warning ?? 'Give the pool a price in the config'))}
      />
      <SavedTile pool={pool} />
    </div>
  );
}

function Overview({ pool, pricing }: { pool: PoolView; pricing: Pricing }): VNode {
  const concerns = pool.conditions.map(concernOf).sort(mostPressingFirst);
  return (
    <>
      {concerns.map(({ tone, title, message }, index) => (
        <Notice key={index} tone={tone}>
          <strong>{title}.</strong> {message}
        </Notice>
      ))}
      <p class="why">
        <span>Why this size</span> {sentence(pool.reason)}
        {pool.stale && pool.asOf && <em> As of {dateAndClock(pool.asOf)}.</em>}
      </p>
      <PoolTiles pool={pool} pricing={pricing} />
      <Timeline pool={pool}>
        {pool.rollout && <Rollout pool={pool} rollout={pool.rollout} />}
        <Signals pool={pool} />
        <Certificates pool={pool} />
        {pool.nodes !== null && <Nodes pool={pool} />}
      </Timeline>
    </>
  );
}

export function PoolPage({ name, tab }: { name: PoolName; tab: PoolTab }): VNode {
  const live = useLive<PoolView>(poolPath(name), 3);
  const history = useLive<FleetHistory>('/history', 30).data;
  const mayOperate = useMayOperate();
  const pool = live.data;
  const pricing = { price: pool?.price, terms: history?.prices };
  return (
    <>
      <div class="page-head">
        <div>
          <div class="title">
            <h1>{pool?.id ?? name.id}</h1>
            {pool && <PoolBadges pool={pool} />}
          </div>
          <p class="subtitle">
            <LiveStatus live={live} />
            <span>Account {name.account}</span>
            {pool?.vmSize && <span>{pool.vmSize}</span>}
            {pool && (
              <span>
                {pool.custody?.stage === 'held' &&
                !pool.conditions.some(({ code }) => code === 'NativeAutoscale')
                  ? POLICIES[pool.policy]
                  : 'Not sized by poolkeeper'}
              </span>
            )}
          </p>
        </div>
        {pool && mayOperate && <Verbs pool={pool} pricing={pricing} />}
      </div>
      <nav class="tabs" aria-label="Pool">
        {Object.entries(TABS).map(([each, label]) => (
          <a
            key={each}
            href={poolLink(name, each as PoolTab)}
            aria-current={each === tab ? 'page' : undefined}
          >
            {label}
          </a>
        ))}
      </nav>
      <Loaded live={live} lines={8}>
        {(data) =>
          ({
            overview: <Overview pool={data} pricing={pricing} />,
            advice: <AdviceTab pool={data} />,
            formula: <FormulaTab pool={data} />,
            config: <ConfigTab key={poolLink(data)} pool={data} />,
          })[tab]
        }
      </Loaded>
    </>
  );
}
