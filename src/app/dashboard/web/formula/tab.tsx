import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../../core/text.js';
import type { FormulaTrial } from '../../../../reports/schemas/formula.js';
import type { Replay } from '../../../../reports/schemas/history.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { poolPath, post } from '../common/api.js';
import { poolLink } from '../common/place.js';
import { useAction, useMayOperate } from '../ui/actions.js';
import { Badge, Card, Choice, Empty, Notice } from '../ui/parts.js';
import { Loaded } from '../ui/states.js';
import { useAnswer } from './answer.js';
import { Consequences } from './consequences.js';
import { drafts } from './drafts.js';
import { Editor } from './editor.js';
import { ReplayResult } from './replay.js';
import { storedFormula, storeFormula } from './stored.js';

const RANGES = ['1h', '6h', '24h', '7d'] as const;

/** How long typing must rest before a check, and before the heavier replay. */
const PAUSES = { check: 200, replay: 500 };

const STARTER = `// Enough nodes for the most tasks seen in the last five minutes.
tasks = max(0, $PendingTasks.GetSample(5 * TimeInterval_Minute, 0));
$TargetDedicatedNodes = ceil(tasks / $TaskSlotsPerNode);
$NodeDeallocationOption = taskcompletion;
`;

function verdictOf({ diagnostics, run }: FormulaTrial): VNode {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (errors > 0) return <Badge tone="bad">{plural(errors, 'error')}</Badge>;
  if (run?.error)
    return <Badge tone="warn">Fails now: {run.error.values[0]?.value ?? run.error.message}</Badge>;
  return <Badge tone="good">{run ? `Asks for ${plural(run.nodes, 'node')} now` : 'No errors'}</Badge>;
}

function Workbench({ pool, opened }: { pool: PoolView; opened?: string }): VNode {
  const key = poolLink(pool);
  const [{ text: formula, replaces: stored }, show] = useState(
    drafts.get(key) ?? { text: opened ?? STARTER, replaces: opened },
  );
  const edit = (text: string, replaces: string | undefined): void => {
    if (text === (replaces ?? STARTER)) drafts.delete(key);
    else drafts.set(key, { text, replaces });
    show({ text, replaces });
  };
  const discard = async (): Promise<void> => {
    const newest = await storedFormula(pool).catch(() => stored);
    edit(newest ?? STARTER, newest);
  };
  const [since, setSince] = useState<(typeof RANGES)[number]>('24h');
  const [act, mayOperate] = [useAction(), useMayOperate()];
  // A pool that has not been seen has no samples to run on.
  const checkPath = poolPath(pool, pool.nodes === null ? '/formula/check' : '/formula/try');
  const check = useAnswer(formula, () => post<FormulaTrial>(checkPath, { formula }), PAUSES.check);
  const diagnostics = check.data?.diagnostics ?? [];
  const broken = diagnostics.some(({ severity }) => severity === 'error');
  const sound = check.current && check.data !== undefined && !broken;
  const replay = useAnswer(
    sound ? since + formula : undefined,
    () => post<Replay>(poolPath(pool, '/replay'), { formula, since }),
    PAUSES.replay,
  );
  const save = (): void =>
    act({
      ask: {
        title: `Save the formula of ${pool.id}`,
        body: <Consequences pool={pool} replay={replay} trial={check.data} />,
        confirm: 'Save',
      },
      async run() {
        await storeFormula(pool, formula, stored);
        edit(formula, formula);
        return 'The formula is in force.';
      },
    });
  return (
    <>
      {stored === undefined && (
        <Notice tone="info">
          This pool has no formula. Try one on its history here: nothing changes until you save.
        </Notice>
      )}
      <Card title="Formula" aside={<span role="status">{check.data && verdictOf(check.data)}</span>}>
        <Editor text={formula} diagnostics={diagnostics} onInput={(text) => edit(text, stored)} />
        {check.error && <Notice tone="bad">The formula could not be checked. {check.error}</Notice>}
        <div class="card-foot buttons">
          <button class="button" disabled={formula === (stored ?? STARTER)} onClick={() => void discard()}>
            Discard changes
          </button>
          {mayOperate && (
            <button class="button primary" disabled={!replay.current || formula === stored} onClick={save}>
              Save formula
            </button>
          )}
        </div>
      </Card>
      <Card
        title="Replay on this pool's history"
        aside={<Choice label="Range" options={RANGES} value={since} onChange={setSince} />}
      >
        <div aria-busy={!replay.current && !broken}>
          {broken ? (
            <Empty title="Nothing to replay">The replay runs as soon as the formula has no errors.</Empty>
          ) : (
            <Loaded live={replay} lines={8}>
              {(data) => <ReplayResult replay={data} />}
            </Loaded>
          )}
        </div>
      </Card>
    </>
  );
}

export function FormulaTab({ pool }: { pool: PoolView }): VNode {
  const opened = useAnswer(pool.entry, async () => ({ formula: await storedFormula(pool) }));
  return (
    <Loaded live={opened} lines={8}>
      {({ formula }) => <Workbench pool={pool} opened={formula} />}
    </Loaded>
  );
}
