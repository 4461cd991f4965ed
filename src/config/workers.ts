import { z } from 'zod';
import { oneOf } from './definition/fields.js';
import { duration } from './fields.js';
import { watchesAny, type Watching } from './watched.js';

export const workerSettings = z.strictObject({
  runAs: oneOf('daemons', 'tasks', 'none').describe(
    '`daemons` are started by the start task, so their nodes look idle; `tasks` never end, so theirs look busy; `none` says that no node takes work from outside Batch.',
  ),
  quietFor: duration()
    .prefault('2m')
    .describe('How long every queue and signal must be at zero before a node is removed or rebooted.'),
  whenQuiet: oneOf('wait', 'requeue', 'terminate')
    .prefault('wait')
    .describe('What becomes of worker tasks then: wait for them to exit, or stop them.'),
});

export type WorkerSettings = z.output<typeof workerSettings> & { runAs: 'daemons' | 'tasks' };

/** Where the file does not say who does the work outside Batch, any node may. That is the guess which loses none. */
export function workersOf(
  scale: Watching,
  given: z.output<typeof workerSettings> | undefined,
): WorkerSettings | undefined {
  if (!watchesAny(scale)) return undefined;
  const { runAs, ...rest } = given ?? workerSettings.parse({ runAs: 'daemons' });
  return runAs === 'none' ? undefined : { runAs, ...rest };
}
