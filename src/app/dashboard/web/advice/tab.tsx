import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../../core/text.js';
import type { AdviceReply, Compared, Figures, PoolAdvice } from '../../../../reports/schemas/advice.js';
import { type PoolName, poolPath } from '../common/api.js';
import { dateAndClock, figure, money, priceNote, wait } from '../common/format.js';
import { useLive } from '../common/live.js';
import { Card, Choice, Empty, Meter, Notice } from '../ui/parts.js';
import { Loaded } from '../ui/states.js';
import { CostAgainstWait } from './chart.js';

const FORMS = { Config: 'config', Terraform: 'terraform', Nextflow: 'nextflow' } as const;
type Form = keyof typeof FORMS;

/** The app replays only while a request waits. */
const secondsUntilNextRead = (reply?: AdviceReply): number => {
  if (!reply) return 15;
  return 'progress' in reply ? 0.2 : 3600;
};

function Ranking({ advice, current }: { advice: PoolAdvice; current: Figures }): VNode {
  const row = (rank: string, each: Figures & Partial<Compared>): VNode => (
    <tr key={rank}>
      <th scope="row">
        <span class="quiet">{rank}</span> {each.title}
      </th>
      <td class="number wide-only">{figure(each.coreHours)}</td>
      <td class="number wide-only">{money(each.cost, advice.prices)}</td>
      <td class="number">{wait(Math.round(each.meanWaitSeconds))}</td>
      <td class="number">{each === current ? '' : money(each.worthPerMonth, advice.prices)}</td>
    </tr>
  );
  return (
    <table class="pools ranking">
      <thead>
        <tr>
          <th scope="col">Nodes</th>
          <th scope="col" class="number wide-only">
            Core-hours
          </th>
          <th scope="col" class="number wide-only">
            Cost
          </th>
          <th scope="col" class="number">
            Mean wait
          </th>
          <th scope="col" class="number">
            Saves a month
          </th>
        </tr>
      </thead>
      <tbody>
        {[row('Now', current), ...advice.options.map((option, rank) => row(`${rank + 1}.`, option))]}
      </tbody>
    </table>
  );
}

function Change({ options }: Pick<PoolAdvice, 'options'>): VNode | null {
  const [rank, setRank] = useState('1');
  const [form, setForm] = useState<Form>('Config');
  const option = options[Number(rank) - 1] ?? options[0];
  if (!option) return null;
  const ranks = options.map((_, index) => String(index + 1));
  return (
    <Card
      title="The change to make"
      aside={<Choice label="Where" options={Object.keys(FORMS) as Form[]} value={form} onChange={setForm} />}
    >
      <div class="advice-body">
        {ranks.length > 1 && <Choice label="Option" options={ranks} value={rank} onChange={setRank} />}
        <p>
          <strong>{option.title}.</strong> <span class="quiet">{option.cautions.join(' ')}</span>
        </p>
        <pre class="entry">{option.change[FORMS[form]]}</pre>
      </div>
    </Card>
  );
}

function Report({ advice }: { advice: PoolAdvice }): VNode {
  const { verdict, summary, current, notes, tasks, from, prices } = advice;
  if (!current || verdict === 'tooShort') {
    return (
      <div class="card">
        <Empty title="No advice">{summary}</Empty>
      </div>
    );
  }
  return (
    <>
      <Notice tone={verdict === 'change' ? 'good' : 'info'}>
        <strong>{summary}</strong> {notes.join(' ')}
      </Notice>
      <Card title="Options">
        <p class="about">
          Estimates from a replay of {plural(tasks, 'task')} since {dateAndClock(from)}, {priceNote(prices)}
        </p>
        <CostAgainstWait advice={advice} current={current} />
        <Ranking advice={advice} current={current} />
      </Card>
      <Change options={advice.options} />
    </>
  );
}

export function AdviceTab({ pool }: { pool: PoolName }): VNode {
  const live = useLive<AdviceReply>(poolPath(pool, '/advice', { within: '2s' }), secondsUntilNextRead);
  return (
    <Loaded live={live} lines={8}>
      {(reply) =>
        'progress' in reply ? (
          <Card title="Replaying the pool's work on other nodes">
            <div class="advice-body">
              <Meter label={`${Math.floor(reply.progress * 100)}% done`} value={reply.progress} max={1} />
            </div>
          </Card>
        ) : (
          <Report advice={reply} />
        )
      }
    </Loaded>
  );
}
