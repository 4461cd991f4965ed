// Loads the Function App in the working folder by its package.json, and runs the one function that is named.
// The parent stands for the rest of the Functions host: it says when a timer fires, and hands over messages.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { systemClock } from '../../../src/core/clock.js';
import { LocalHost } from '../../../src/tools/host/host.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';

const waiting = [];
const completed: string[] = [];
const load = createRequire(resolve('package.json'));
const host = new LocalHost(() => load(`./${load('./package.json').main}`), {
  clock: systemClock,
  log: console,
  only: process.argv[2],
  messages: {
    receive: (_, limit) => waiting.splice(0, limit),
    complete: (_, lockToken) => void completed.push(lockToken),
    abandon() {},
    renewLock() {},
    onAvailable: () => () => {},
  },
});

process.on('disconnect', () => process.exit());
process.on('message', (messages: object[]) => {
  waiting.push(...messages);
  void Promise.all([host.timers.runDue(), host.drain()]).then(() => process.send!(completed.splice(0)));
});
void serve(host).then(({ url }) =>
  process.send!({ url, node: process.versions.node, triggers: host.functions.map(({ trigger }) => trigger) }),
);
