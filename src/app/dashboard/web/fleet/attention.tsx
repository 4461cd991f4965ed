import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AccountView } from '../../../../reports/schemas/account.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import type { TargetView } from '../../../../reports/schemas/target.js';
import { type Concern, concernOf, mostPressingFirst } from '../common/concerns.js';
import { dateAndClock } from '../common/format.js';
import { poolLink } from '../common/place.js';
import { Icon } from '../ui/icon.js';
import { Badge, Card, More, Notice } from '../ui/parts.js';

const SHOWN_AT_FIRST = 4;
const SHOWN_MORE = 50;

interface Item extends Concern {
  subject: string;
  link?: string;
}

interface Props {
  pools: readonly PoolView[];
  accounts: readonly AccountView[];
  targets: readonly TargetView[];
  /** All three lists have been read. Until then, finding nothing is no good news. */
  complete: boolean;
}

function itemsOf({ pools, accounts, targets }: Props): Item[] {
  // An account's trouble is on each of its pools too, and is told once.
  const accountCodes = new Set(
    accounts.flatMap(({ name, conditions }) => conditions.map(({ code }) => `${name}/${code}`)),
  );
  const ofAccounts = accounts.flatMap(({ name, conditions }) =>
    conditions.map((condition) => ({ ...concernOf(condition), subject: `Account ${name}` })),
  );
  const paused = accounts.filter(({ pause }) => pause);
  const isFleetPaused = paused.length > 0 && paused.length === accounts.length;
  for (const { name } of paused) accountCodes.add(`${name}/Paused`);
  const pauses = (isFleetPaused ? paused.slice(0, 1) : paused).map(({ name, pause }): Item => ({
    subject: isFleetPaused ? 'All pools' : `Account ${name}`,
    title: 'Paused',
    message: `Since ${dateAndClock(pause?.at ?? 0)}, by ${pause?.by}. No pool grows or shrinks until you resume all.`,
    tone: 'warn',
  }));
  const ofPools = pools.flatMap((pool) =>
    pool.conditions
      .filter(({ code }) => !accountCodes.has(`${pool.account}/${code}`))
      .map((condition) => ({ ...concernOf(condition), subject: pool.id, link: poolLink(pool) })),
  );
  const ofTargets = targets.flatMap(({ name, conditions }) =>
    conditions
      .filter(({ code }) => !isFleetPaused || code !== 'Paused')
      .map((condition) => ({ ...concernOf(condition), subject: name })),
  );
  return [...pauses, ...ofAccounts, ...ofPools, ...ofTargets].sort(mostPressingFirst);
}

export function Attention(props: Props): VNode | null {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const items = itemsOf(props);
  if (items.length === 0) {
    const allWell = props.complete && props.pools.length + props.targets.length > 0;
    return allWell ? <Notice tone="good">Nothing needs your attention.</Notice> : null;
  }
  return (
    <Card title="Needs attention" aside={<Badge tone={items[0]?.tone}>{items.length}</Badge>}>
      <ul class="attention">
        {items.slice(0, shown).map(({ tone, subject, link, title, message }, index) => (
          <li key={index} class={tone}>
            <Icon name={tone} />
            {link ? <a href={link}>{subject}</a> : <b>{subject}</b>}
            <p>
              <strong>{title}.</strong> {message}
            </p>
          </li>
        ))}
      </ul>
      <More left={items.length - shown} onClick={() => setShown(shown + SHOWN_MORE)} />
    </Card>
  );
}
