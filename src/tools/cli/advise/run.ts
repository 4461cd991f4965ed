import { systemClock } from '../../../core/clock.js';
import type { Advice, AdviceReply } from '../../../reports/schemas/advice.js';
import { show } from '../remote/command.js';
import { getFromPool } from '../remote/pools.js';
import { Progress } from '../simulate/progress.js';
import type { AdviseFlags } from './flags.js';
import { adviceText } from './text.js';

/** The app works on it only while a request waits. */
async function adviseOnPool(
  pool: string,
  flags: AdviseFlags,
  onProgress: (share: number) => void,
): Promise<Advice> {
  const query = { since: flags.since, try: flags.try?.join(), all: flags.all, within: '2s' };
  for (;;) {
    const reply = await getFromPool<AdviceReply>(flags, pool, 'advice', query);
    if (!('progress' in reply)) return reply;
    onProgress(reply.progress);
  }
}

export async function runAdvise(pool: string | undefined, flags: AdviseFlags): Promise<void> {
  const progress = new Progress(process.stderr, systemClock);
  const onProgress = (share: number): void => progress.showBar('Replaying', share);
  const working =
    flags.trace === undefined
      ? adviseOnPool(pool ?? '', flags, onProgress)
      : (await import('./trace.js')).adviseOnTrace(flags.trace, flags, onProgress);
  show(flags, await working.finally(() => progress.clear()), (advice) => adviceText(advice, flags));
}
