// The app's deadlines run on real timers. Here they run on virtual ones, so that a call can hang at no cost.
import { setImmediate } from 'node:timers/promises';
import { install } from '@sinonjs/fake-timers';

let timers: ReturnType<typeof install> | undefined;

export async function onVirtualTimers<T>(work: () => Promise<T>): Promise<T> {
  timers = install({ toFake: ['setTimeout', 'clearTimeout', 'performance'], shouldClearNativeTimers: true });
  try {
    return await work();
  } finally {
    timers.uninstall();
    timers = undefined;
  }
}

export const letTimePass = (ms: number) => timers.tick(ms);

/** Resolves after `ms`. Whenever all else is waiting meanwhile, time jumps to the next timer. */
export function hangFor(ms: number): Promise<void> {
  const own = timers;
  let over = false;
  const hanging = new Promise<void>((resolve) => setTimeout(() => resolve(void (over = true)), ms));
  void (async () => {
    for (await setImmediate(); !over && timers === own; await setImmediate()) own.next();
  })();
  return hanging;
}
