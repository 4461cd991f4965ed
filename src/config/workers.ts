import { z } from 'zod';
import { MINUTE } from '../core/clock.js';
import { oneOf } from './definition/fields.js';
import { duration } from './fields.js';
import { watchesAny, type Watching } from './watched.js';

/** A queue's count includes the messages in hand, so zero means that the work is done. */
const QUIET_FOR = 2 * MINUTE;
/** A signal may count only what waits, and then reaches zero when the last piece of work begins. */
const QUIET_FOR_SIGNALS = 30 * MINUTE;

export const workerSettings = z.strictObject({
  runAs: oneOf('daemons', 'tasks', 'none').describe(
    '`daemons` are started by the start task, so their nodes look idle; `tasks` never end, so theirs look busy; `none` says that no node takes work from outside Batch.',
  ),
  quietFor: duration()
    .optional()
    .describe(
      'How long every queue and signal must be at zero before a node is removed or rebooted. Default: `2m`, or `30m` with signals.',
    ),
  whenQuiet: oneOf('wait', 'requeue', 'terminate')
    .prefault('wait')
    .describe('What becomes of worker tasks then: wait for them to exit, or stop them.'),
});

export type WorkerSettings = z.output<typeof workerSettings> & {
  runAs: 'daemons' | 'tasks';
  quietFor: number;
  /** `quietFor` is the long default, for work that a signal may not count. */
  allowsForUncounted?: true;
};

/** Where the file does not say who does the work outside Batch, any node may. That is the guess which loses none. */
export function workersOf(
  scale: Watching,
  given: z.output<typeof workerSettings> | undefined,
): WorkerSettings | undefined {
  if (!watchesAny(scale)) return undefined;
  const { runAs, quietFor, whenQuiet } = given ?? workerSettings.parse({ runAs: 'daemons' });
  if (runAs === 'none') return undefined;
  const stopsWorkers = runAs === 'daemons' || whenQuiet !== 'wait';
  return quietFor === undefined && stopsWorkers && scale.signals.size > 0
    ? { runAs, quietFor: QUIET_FOR_SIGNALS, whenQuiet, allowsForUncounted: true }
    : { runAs, quietFor: quietFor ?? QUIET_FOR, whenQuiet };
}

/** Whether the default waits long for daemons, which a pool may have no way to start. */
export function waitsLongForDaemons(workers: WorkerSettings | undefined): workers is WorkerSettings {
  return workers?.runAs === 'daemons' && workers.allowsForUncounted === true;
}

export function withShortWait({ runAs, whenQuiet }: WorkerSettings): WorkerSettings {
  return { runAs, quietFor: QUIET_FOR, whenQuiet };
}
