import type { VNode } from 'preact';
import { plural } from '../../../../core/text.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import { dateAndClock, sentence } from '../common/format.js';
import { useMayOperate } from '../ui/actions.js';
import { Badge, Card, Meter, type Tone } from '../ui/parts.js';
import { Confirmed, sendVerb, VerbButton } from './verbs.js';

type RolloutView = NonNullable<PoolView['rollout']>;

interface Props {
  pool: PoolView;
  rollout: RolloutView;
}

const STATES: Record<RolloutView['state'], { label: string; tone: Tone }> = {
  running: { label: 'Running', tone: 'info' },
  paused: { label: 'Paused', tone: 'warn' },
  succeeded: { label: 'Succeeded', tone: 'good' },
  rolledBack: { label: 'Rolled back', tone: 'bad' },
};

const REBOOTS = 'Each node finishes its tasks and then reboots. You pay for it while it does.';

function RolloutVerbs({
  pool,
  rollout: { state, rollingBack, previousRevision, mayRetry, unproven },
}: Props): VNode {
  const pause = { run: () => sendVerb(pool, 'pause-rollout', 'The rollout is paused.') };
  return (
    <div class="buttons">
      {state === 'running' && <VerbButton label="Pause rollout" action={pause} />}
      {state === 'paused' && (
        <Confirmed pool={pool} verb="resume-rollout" label="Resume rollout" done="The rollout goes on.">
          {REBOOTS}
        </Confirmed>
      )}
      {state === 'succeeded' && unproven && (
        <Confirmed pool={pool} verb="prove-rollout" label="Prove" done="A node is on its way.">
          One node is bought to run the revision. You pay for it until it has.
        </Confirmed>
      )}
      {state === 'rolledBack' && mayRetry && (
        <Confirmed pool={pool} verb="retry-rollout" label="Retry rollout" done="The rollout starts again.">
          {REBOOTS}
        </Confirmed>
      )}
      {state !== 'rolledBack' && !rollingBack && previousRevision && (
        <Confirmed pool={pool} verb="rollback" label="Roll back" done="The rollback has begun.">
          The pool returns to revision <code>{previousRevision}</code>. {REBOOTS}
        </Confirmed>
      )}
    </div>
  );
}

export function Rollout({ pool, rollout }: Props): VNode {
  const { state, rollingBack, revision, previousRevision, progress, startedAt, endedAt, reason, failure } =
    rollout;
  const { label, tone } = STATES[state];
  const mayOperate = useMayOperate();
  const goal = rollingBack || state === 'rolledBack' ? previousRevision : revision;
  const done = `${progress.updated} of ${plural(progress.total, 'node')}`;
  return (
    <Card
      title="Rollout"
      aside={<Badge tone={tone}>{rollingBack && state === 'running' ? 'Rolling back' : label}</Badge>}
    >
      <div class="card-body">
        <p class="spread">
          <span>
            <b>{done}</b> on <code>{goal}</code>
          </span>
          <span class="quiet">
            {endedAt ? `Ended ${dateAndClock(endedAt)}` : `Since ${dateAndClock(startedAt)}`}
          </span>
        </p>
        <Meter label={done} value={progress.updated} max={progress.total} />
        {rollout.unproven && <p class="quiet">No node has run this revision yet. The first is the canary.</p>}
        {reason && <p>{sentence(reason)}</p>}
        {failure && (
          <div class="evidence">
            <p>
              <code>{failure.nodeId}</code>: {failure.summary}
            </p>
            {failure.stderr ? (
              <pre tabIndex={0} role="group" aria-label="The start task's stderr">
                {failure.stderr}
              </pre>
            ) : (
              failure.stderrUnread && (
                <p class="quiet">Its stderr could not be read: {failure.stderrUnread}</p>
              )
            )}
          </div>
        )}
        {mayOperate && <RolloutVerbs pool={pool} rollout={rollout} />}
      </div>
    </Card>
  );
}
