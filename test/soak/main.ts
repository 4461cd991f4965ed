// npm run soak                          10,000 seeds, on every core
// npm run soak -- --story replacement --from 500 --count 20 --jobs 1
// npm run soak -- --seed 507            replays one seed, and prints its journal
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';

const { values } = parseArgs({
  options: {
    story: { type: 'string', default: 'loop' },
    from: { type: 'string', default: '1' },
    count: { type: 'string', default: '10000' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    seed: { type: 'string' },
  },
});
const tally = { passed: 0, failed: 0 };

function refuse(why: string): never {
  console.error(why);
  process.exit(2);
}

function wholeNumber(flag: string): number {
  if (/^[1-9]\d*$/.test(values[flag])) return Number(values[flag]);
  return refuse(`--${flag} takes a whole number from 1 up, not "${values[flag]}".`);
}

async function play(seed: number, trace?: (line: string) => void): Promise<string[]> {
  const { STORIES } = await import('./stories.js');
  const story = STORIES.get(values.story) ?? refuse(`--story is one of ${[...STORIES.keys()].join(', ')}.`);
  return story(seed, trace).catch((error) => [`crashed: ${error.stack}`]);
}

function record(seed: number, [violation]: string[]) {
  tally[violation ? 'failed' : 'passed']++;
  if (violation)
    console.log(
      `seed ${seed}: ${violation}\n  replay: npm run soak -- --story ${values.story} --seed ${seed}`,
    );
  const done = tally.passed + tally.failed;
  if (done % 500 === 0) console.error(`${done} seeds, ${tally.failed} failed`);
}

/** Keeps one process busy until no seed is left. A process that dies fails the seed that it had. */
async function drain(seeds: number[]) {
  const worker = fork(process.argv[1], ['--story', values.story]);
  const died = once(worker, 'exit').then(([code]) => [[`the process ended with ${code}`]]);
  for (let seed; worker.connected && (seed = seeds.shift());) {
    worker.send(seed);
    const [violations] = await Promise.race([once(worker, 'message'), died]);
    record(seed, violations);
  }
  if (worker.connected) worker.disconnect();
}

if (process.send) {
  process.on('message', async (seed: number) => process.send(await play(seed)));
} else {
  if (values.seed) {
    const seed = wholeNumber('seed');
    record(seed, await play(seed, console.log));
  } else {
    const from = wholeNumber('from');
    const seeds = Array.from({ length: wholeNumber('count') }, (_, n) => from + n);
    await Promise.all(Array.from({ length: wholeNumber('jobs') }, () => drain(seeds)));
  }
  console.log(`${tally.passed} passed, ${tally.failed} failed`);
  process.exitCode = tally.failed > 0 ? 1 : 0;
}
