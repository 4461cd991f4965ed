// npm run bench                        runs every benchmark
// npm run bench -- NAME... [flags]     runs those named, and passes the flags on

/** Each is a module that exports `run(args)` and reports through `target` in support/targets.ts. */
interface Benchmark {
  about: string;
  load(): Promise<{ run(args: string[]): void | Promise<void> }>;
}

const BENCHMARKS = new Map<string, Benchmark>([
  ['bill', { about: 'The bill and the wait on nodes of 16 slots', load: () => import('./bill.js') }],
  ['scaling', { about: "Waste and wait against Batch's own autoscaler", load: () => import('./scaling.js') }],
  ['agreement', { about: 'The sandbox against simulate', load: () => import('./agreement.js') }],
  ['spot', { about: 'Cost and wait with Spot nodes', load: () => import('./spot.js') }],
  ['forecast', { about: 'What the forecast saves and costs', load: () => import('./forecast.js') }],
  [
    'simulate-speed',
    { about: 'Time and memory of poolkeeper simulate', load: () => import('./simulate-speed.js') },
  ],
  ['advise', { about: 'What advise finds on a week, and its time', load: () => import('./advise.js') }],
  [
    'message-latency',
    { about: 'From a message to the resize request', load: () => import('./message-latency.js') },
  ],
  ['limits', { about: 'Time and memory of refusing oversized input', load: () => import('./limits.js') }],
  ['fleet', { about: 'One pass over 500 busy pools', load: () => import('./fleet.js') }],
  ['fleet-quiet', { about: 'What a quiet account costs', load: () => import('./fleet-quiet.js') }],
  ['reaction', { about: 'From a task in Batch to the resize request', load: () => import('./reaction.js') }],
  ['accounts', { about: '50 accounts over 4 instances, one hanging', load: () => import('./accounts.js') }],
  ['bundle-load', { about: 'Loading the deployable bundle', load: () => import('./bundle-load.js') }],
  [
    'costs',
    { about: 'A month of 500 pools and 100,000 jobs in the ledger', load: () => import('./costs.js') },
  ],
  ['month', { about: 'State, memory and journal over 30 days', load: () => import('./month.js') }],
]);

const args = process.argv.slice(2);
const firstFlag = args.findIndex((arg) => arg.startsWith('-'));
const names = firstFlag < 0 ? args : args.slice(0, firstFlag);
const flags = args.slice(names.length);

if (names.some((name) => !BENCHMARKS.has(name)) || (names.length === 0 && flags.length > 0)) {
  console.error('Usage: npm run bench -- [NAME... [flags]]');
  for (const [name, { about }] of BENCHMARKS) console.error(`  ${name.padEnd(18)}${about}`);
  process.exitCode = flags.includes('--help') ? 0 : 2;
} else {
  for (const [name, benchmark] of BENCHMARKS) {
    if (names.length > 0 && !names.includes(name)) continue;
    console.log(`\n# ${name}: ${benchmark.about}\n`);
    await (await benchmark.load()).run(flags);
  }
}
