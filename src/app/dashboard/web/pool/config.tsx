import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { entryWithDefaults } from '../../../../config/defaults.js';
import { at } from '../../../../core/plain-data.js';
import { HIDDEN, PLACEHOLDER } from '../../../../core/secret-places.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { get } from '../common/api.js';
import { useAnswer } from '../formula/answer.js';
import { useAction, useMayOperate } from '../ui/actions.js';
import { Card } from '../ui/parts.js';
import { Loaded } from '../ui/states.js';
import { ConfigHistoryCard } from './config-history.js';

/** The YAML library is large, so it loads only with this tab or the editor. */
async function entryText({ entry }: PoolView, reveal: boolean): Promise<string> {
  const [{ stringify }, config] = await Promise.all([import('yaml'), get(`/config?reveal=${reveal}`)]);
  const defaults = at(config, 'defaults');
  const applied = entryWithDefaults(defaults, at(config, 'pools', entry));
  return `${defaults ? '# With the defaults applied\n' : ''}${stringify({ [entry]: applied }, { lineWidth: 0 })}`;
}

/** Revealed values are read once for each press, since each read is journalled, and go when the tab is left. */
function EntryCard({ pool }: { pool: PoolView }): VNode {
  const masked = useAnswer(pool.entry, () => entryText(pool, false));
  const [revealed, setRevealed] = useState<string>();
  const [act, mayOperate] = [useAction(), useMayOperate()];
  const reveal = (): void =>
    act({
      async run() {
        setRevealed(await entryText(pool, true));
        return 'The journal records that you revealed them.';
      },
    });
  const toggle = mayOperate && masked.data?.match(PLACEHOLDER) && (
    <button class="button" onClick={revealed === undefined ? reveal : () => setRevealed(undefined)}>
      {revealed === undefined ? 'Reveal hidden values' : 'Hide them again'}
    </button>
  );
  return (
    <Card title="Entry in the config" aside={toggle}>
      <Loaded live={masked} lines={8}>
        {(text) => (
          <div class="card-body">
            <pre class="entry" tabIndex={0} role="group" aria-label="The entry as YAML">
              {revealed ?? text.replace(PLACEHOLDER, HIDDEN)}
            </pre>
            <p class="quiet">
              Command lines, variables' values, links' queries and extensions' settings may hold secrets, so
              only an operator can reveal them.
            </p>
          </div>
        )}
      </Loaded>
    </Card>
  );
}

export function ConfigTab({ pool }: { pool: PoolView }): VNode {
  return (
    <div class="stack">
      <EntryCard pool={pool} />
      <ConfigHistoryCard />
    </div>
  );
}
