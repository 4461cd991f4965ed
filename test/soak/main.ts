// npm run soak                          20,000 seeds over all stories, on every core
// npm run soak -- --story replacement --from 500 --count 20 --jobs 1
// npm run soak -- --seed 507            replays one seed, and prints its journal
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { play, STORY_NAMES, storyOfSeed } from './stories.js';

const { values } = parseArgs({
  options: {
    story: { type: 'string' },
    from: { type: 'string', default: '1' },
    count: { type: 'string', default: '20000' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    seed: { type: 'string' },
    bail: { type: 'boolean' },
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

const storyOf = (seed: number) => values.story ?? storyOfSeed(seed);

function run(seed: number, trace?: (line: string) => void): Promise<string[]> {
  return play(storyOf(seed), seed, trace).catch((error) => [`crashed: ${error.stack}`]);
}

function record(seed: number, [violation]: string[]) {
  tally[violation ? 'failed' : 'passed']++;
  if (violation)
    console.log(
      `seed ${seed}: ${violation}\n  replay: npm run soak -- --story ${storyOf(seed)} --seed ${seed}`,
    );
  const done = tally.passed + tally.failed;
  if (done % 500 === 0) console.error(`${done} seeds, ${tally.failed} failed`);
}

/** Keeps one process busy until no seed is left. A process that dies fails the seed that it had. */
async function drain(seeds: number[]) {
  const worker = fork(process.argv[1], process.argv.slice(2));
  const died = once(worker, 'exit').then(([code]) => [[`the process ended with ${code}`]]);
  for (let seed; worker.connected && (seed = seeds.shift());) {
    worker.send(seed);
    const [violations] = await Promise.race([once(worker, 'message'), died]);
    record(seed, violations);
    if (values.bail && tally.failed > 0) break;
  }
  if (worker.connected) worker.disconnect();
}

if (!STORY_NAMES.includes(storyOf(1))) refuse(`--story is one of ${STORY_NAMES.join(', ')}.`);
if (process.send) {
  process.on('message', async (seed: number) => process.send(await run(seed)));
} else {
  if (values.seed) {
    const seed = wholeNumber('seed');
    record(seed, await run(seed, console.log));
  } else {
    const from = wholeNumber('from');
    const seeds = Array.from({ length: wholeNumber('count') }, (_, n) => from + n);
    await Promise.all(Array.from({ length: wholeNumber('jobs') }, () => drain(seeds)));
  }
  console.log(`${tally.passed} passed, ${tally.failed} failed`);
  process.exitCode = tally.failed > 0 ? 1 : 0;
}
