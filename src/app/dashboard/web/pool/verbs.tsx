import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { HOUR } from '../../../../core/clock.js';
import { parseDuration } from '../../../../core/duration.js';
import { plural } from '../../../../core/text.js';
import type { PoolView, VerbReply } from '../../../../reports/schemas/pool.js';
import type { Price } from '../../../../core/money.js';
import type { PriceTerms } from '../../../../reports/schemas/common.js';
import { outcomeOf, poolPath, post } from '../common/api.js';
import { figure, money, priceNote } from '../common/format.js';
import { type Action, useAction } from '../ui/actions.js';
import { Icon, type IconName } from '../ui/icon.js';
import { Notice } from '../ui/parts.js';
import { ownershipVerb } from './ownership.js';

const LENGTHS = { '15m': '15 minutes', '1h': '1 hour', '4h': '4 hours', '12h': '12 hours', '1d': '1 day' };

export interface Pricing {
  price?: Price | null;
  terms?: PriceTerms;
}

/** Sends a verb, and gives `done` or else word that it is waiting. */
export async function sendVerb(pool: PoolView, verb: string, done: string, body?: object): Promise<string> {
  return outcomeOf(await post<VerbReply>(poolPath(pool, `/${verb}`), body), done);
}

export function VerbButton({
  label,
  icon,
  action,
}: {
  label: string;
  icon?: IconName;
  action: Action;
}): VNode {
  const act = useAction();
  return (
    <button class="button" onClick={() => act(action)}>
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
}

export function LengthField({ onChange }: { onChange?(length: string): void }): VNode {
  const [length, setLength] = useState('1h');
  const choose = (value: string): void => {
    setLength(value);
    onChange?.(value);
  };
  return (
    <label class="field">
      For
      <select name="for" value={length} onChange={(event) => choose(event.currentTarget.value)}>
        {Object.entries(LENGTHS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

function PinFields({ pool, pricing: { price, terms } }: { pool: PoolView; pricing: Pricing }): VNode {
  const [nodes, setNodes] = useState(String(Math.min(pool.max, pool.nodes ?? 0)));
  const [length, setLength] = useState('1h');
  const nodeHours = (Number(nodes) * (parseDuration(length) ?? 0)) / HOUR;
  return (
    <>
      <p>The pool holds this size whatever its demand. Running tasks are never interrupted.</p>
      <div class="fields">
        <label class="field">
          Nodes (at most {pool.max})
          <input
            name="nodes"
            type="number"
            required
            min={0}
            max={pool.max}
            value={nodes}
            onInput={(event) => setNodes(event.currentTarget.value)}
          />
        </label>
        <LengthField onChange={setLength} />
      </div>
      <Notice tone="info">
        That is <strong>{figure(nodeHours)} node-hours</strong>
        {price && terms && (
          <>
            , or about <strong>{money(nodeHours * price.dedicated, terms)}</strong> {priceNote(terms)}
          </>
        )}
        .
      </Notice>
    </>
  );
}

interface ConfirmedProps {
  pool: PoolView;
  verb: string;
  label: string;
  icon?: IconName;
  done: string;
  /** What it will cost. */
  children: ComponentChildren;
}

/** A verb that may cost money, so it asks first. */
export function Confirmed({ pool, verb, label, icon, done, children }: ConfirmedProps): VNode {
  const ask = { title: `${label}: ${pool.id}`, body: <p>{children}</p>, confirm: label };
  return <VerbButton label={label} icon={icon} action={{ ask, run: () => sendVerb(pool, verb, done) }} />;
}

export function Verbs({ pool, pricing }: { pool: PoolView; pricing: Pricing }): VNode {
  const { id, pause, pin, conditions } = pool;
  const ownership = ownershipVerb(pool);
  const has = (code: string): boolean => conditions.some((condition) => condition.code === code);
  const pinning: Action = {
    ask: {
      title: `Pin the size of ${id}`,
      body: <PinFields pool={pool} pricing={pricing} />,
      confirm: 'Pin',
    },
    run(answers) {
      const nodes = Number(answers.get('nodes'));
      return sendVerb(pool, 'pin', `${id} is pinned at ${plural(nodes, 'node')}.`, {
        nodes,
        for: answers.get('for'),
      });
    },
  };
  const followsPolicy = `The pool follows its policy again, and may buy up to ${plural(pool.max, 'node')}.`;
  return (
    <div class="buttons">
      <VerbButton
        label="Evaluate"
        icon="again"
        action={{ run: () => sendVerb(pool, 'evaluate', `${id} was evaluated.`) }}
      />
      <VerbButton label="Pin size" icon="pin" action={pinning} />
      {pin && (
        <Confirmed pool={pool} verb="unpin" label="Unpin" done={`${id} is no longer pinned.`}>
          {followsPolicy}
        </Confirmed>
      )}
      {has('RepairHalted') && (
        <Confirmed pool={pool} verb="resume-repair" label="Resume repair" done="Repair is resumed.">
          Nodes are bought again in place of broken ones. If the cause remains, they will break too.
        </Confirmed>
      )}
      {pause?.scope === 'pool' && (
        <Confirmed pool={pool} verb="resume" label="Resume" icon="play" done={`${id} is resumed.`}>
          {followsPolicy}
        </Confirmed>
      )}
      {!pause && (
        <Confirmed pool={pool} verb="pause" label="Pause" icon="pause" done={`${id} is paused.`}>
          The pool neither grows nor shrinks until you resume it. You keep paying for the nodes that it has.
        </Confirmed>
      )}
      {ownership && <VerbButton {...ownership} />}
    </div>
  );
}
