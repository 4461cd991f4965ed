// What saving a formula would do, for the question that is asked first.
import type { VNode } from 'preact';
import { plural } from '../../../../core/text.js';
import type { FormulaTrial } from '../../../../reports/schemas/formula.js';
import type { Replay } from '../../../../reports/schemas/history.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { figure, wait } from '../common/format.js';
import type { Live } from '../common/live.js';
import { Notice } from '../ui/parts.js';

interface Props {
  pool: PoolView;
  replay: Live<Replay>;
  trial?: FormulaTrial;
}

export function Consequences({ pool, replay: { data, error }, trial }: Props): VNode {
  const fault = trial?.run?.error;
  const failure = fault && (fault.values[0]?.value ?? fault.message);
  // A check that foresees the same failure adds nothing.
  const isNews = (message: string): boolean => !failure?.endsWith(message.replace(/^[^:]*: /, ''));
  const warnings = [
    ...(failure ? [`It fails now, and a run that fails leaves the size as it is: ${failure}`] : []),
    ...(trial?.diagnostics ?? [])
      .filter(({ severity, message }) => severity === 'warning' && isNews(message))
      .map(({ message }) => message),
    ...(data?.warnings ?? [`It could not be replayed. ${error ?? ''}`]),
  ];
  return (
    <>
      <p>
        It takes effect with the next pass, and may buy up to {plural(pool.max, 'node')}.
        {pool.policy !== 'formula' && ` It replaces the pool's ${pool.policy} policy.`}
        {pool.entry !== pool.id && ` It applies to every pool of the entry ${pool.entry}.`}
      </p>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {data && data.tasks > 0 && (
        <Notice tone="info">
          On the replayed work it would have paid about{' '}
          <strong>{figure(data.estimate.nodeHours)} node-hours</strong>, against{' '}
          {figure(data.actual.nodeHours)}. Tasks would have waited{' '}
          <strong>{wait(data.estimate.meanWaitSeconds)}</strong> on average, against{' '}
          {wait(data.actual.meanWaitSeconds)}.
        </Notice>
      )}
    </>
  );
}
