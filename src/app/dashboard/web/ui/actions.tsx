// Everything that changes something goes through here: a question where it has a cost, then word of the outcome.
import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../../core/errors.js';
import type { CallerView } from '../../../../reports/schemas/account.js';
import { Unanswered } from '../common/api.js';
import { clockWithSeconds } from '../common/format.js';
import { PATIENCE, refresh, useLive } from '../common/live.js';
import { Notice, type Tone } from './parts.js';

const OUTCOME_SHOWN_FOR = 8000;
/** With `PATIENCE`, this shows within 15 seconds that the app has stopped answering. */
const PROBE_EVERY_SECONDS = 5;
const MAY_HAVE_HAPPENED = 'It may have happened, or may still happen. Look before you try again.';

export interface Action {
  /** Does it, and gives the sentence that says so. `answers` holds the named fields of the question. */
  run(answers: FormData): Promise<string>;
  ask?: { title: string; body: ComponentChildren; confirm: string };
}

const ActionContext = createContext<{ start(action: Action): void; mayOperate: boolean; silent: boolean }>({
  start: () => undefined,
  mayOperate: false,
  silent: false,
});

export function useAction(): (action: Action) => void {
  return useContext(ActionContext).start;
}

/** A reader is not offered what the app would refuse. */
export function useMayOperate(): boolean {
  return useContext(ActionContext).mayOperate;
}

/** The app has stopped answering, so all that the page shows is old. */
export function useSilence(): boolean {
  return useContext(ActionContext).silent;
}

interface Outcome {
  tone: Tone;
  text: string;
}

const NO_ANSWER_YET: Outcome = { tone: 'warn', text: `The app has not answered yet. ${MAY_HAVE_HAPPENED}` };

/** A request cannot be called back. `tell` hears that it is taking long, and then how it ended. */
async function carryOut({ run }: Action, answers: FormData, tell: (outcome: Outcome) => void): Promise<void> {
  const timer = setTimeout(() => tell(NO_ANSWER_YET), PATIENCE);
  const outcome = await run(answers).then(
    (text): Outcome => ({ tone: 'good', text }),
    (error: unknown): Outcome =>
      error instanceof Unanswered
        ? { tone: 'warn', text: `${error.message} ${MAY_HAVE_HAPPENED}` }
        : { tone: 'bad', text: messageOf(error) },
  );
  clearTimeout(timer);
  tell(outcome);
}

interface QuestionProps extends Required<Action> {
  onClose(): void;
  /** For what the question can no longer show itself. */
  onOutcome(outcome: Outcome): void;
}

function Question({ ask, run, onClose, onOutcome }: QuestionProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [{ busy, outcome }, setProgress] = useState<{ busy?: boolean; outcome?: Outcome }>({});
  const sent = useRef(false);
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => {
    dialog.current?.showModal();
    addEventListener('hashchange', close);
    return () => removeEventListener('hashchange', close);
  }, []);
  const tell = (heard: Outcome): void => {
    sent.current = heard === NO_ANSWER_YET;
    if (dialog.current?.open && heard.tone !== 'good')
      return setProgress({ busy: sent.current, outcome: heard });
    close();
    onOutcome(heard);
  };
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    if (sent.current) return;
    sent.current = true;
    setProgress({ busy: true });
    void carryOut({ run }, new FormData(event.target as HTMLFormElement), tell);
  };
  const closed = (): void => {
    if (sent.current) onOutcome(NO_ANSWER_YET);
    onClose();
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={closed}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{ask.title}</h2>
        {ask.body}
        {outcome && <Notice tone={outcome.tone}>{outcome.text}</Notice>}
        <div class="buttons">
          <button type="button" class="button" onClick={close}>
            {busy ? 'Stop waiting' : 'Cancel'}
          </button>
          <button class="button primary" aria-disabled={busy}>
            {ask.confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function Actions({ children }: { children: ComponentChildren }): VNode {
  const probe = useLive<CallerView>('/me', PROBE_EVERY_SECONDS);
  const mayOperate = probe.data?.role === 'operator';
  const silent = probe.overdue === true;
  const [asking, setAsking] = useState<Action>();
  const [outcome, setOutcome] = useState<Outcome>();
  useEffect(() => {
    if (outcome === NO_ANSWER_YET) return undefined;
    const timer = setTimeout(() => setOutcome(undefined), OUTCOME_SHOWN_FOR);
    return () => clearTimeout(timer);
  }, [outcome]);
  const show = (heard: Outcome): void => {
    setOutcome(heard);
    if (heard.tone === 'good') refresh();
  };
  const start = (action: Action): void =>
    action.ask ? setAsking(action) : void carryOut(action, new FormData(), show);
  return (
    <ActionContext.Provider value={{ start, mayOperate, silent }}>
      {children}
      {asking?.ask && (
        <Question ask={asking.ask} run={asking.run} onClose={() => setAsking(undefined)} onOutcome={show} />
      )}
      <div class="toast" aria-live="polite">
        {silent && (
          <Notice tone="warn">
            <strong>Out of date.</strong> The app has not answered since {clockWithSeconds(probe.readAt ?? 0)}
            .
          </Notice>
        )}
        {outcome && <Notice tone={outcome.tone}>{outcome.text}</Notice>}
      </div>
    </ActionContext.Provider>
  );
}
