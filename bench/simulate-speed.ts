import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, SECOND } from '../src/core/clock.js';
import type { TraceTask } from '../src/model/replay/trace-task.js';
import { table } from '../src/tools/terminal/output.js';
import { type Cost, withProgram } from './support/program.js';
import { hasPublicTraces, loadTrace } from './support/shared.js';
import { target } from './support/targets.js';

const WEEK_SECONDS = (7 * DAY) / SECOND;

export function run(): void {
  if (!hasPublicTraces()) return;
  withProgram((program, folder) => {
    const measure = (tasks: readonly TraceTask[], ...flags: string[]): Cost => {
      const file = join(folder, 'trace.csv');
      const rows = tasks.map((task) => `${task.submitSeconds},${task.durationSeconds},${task.count}`);
      writeFileSync(file, ['submit_s,duration_s,tasks', ...rows].join('\n'));
      return program(['simulate', '--trace', file, ...flags]);
    };
    const week = loadTrace('nasa-ipsc');
    const weekLater = (weeks: number): TraceTask[] =>
      week.map((task) => ({ ...task, submitSeconds: task.submitSeconds + weeks * WEEK_SECONDS }));
    const wider = week.map((task) => ({ ...task, count: task.count * 10 }));
    const once = measure(week);
    const tenfold = {
      'ten such weeks': measure(Array.from({ length: 10 }, (_, weeks) => weekLater(weeks)).flat()),
      'jobs ten times as wide': measure(wider),
      'the same on 6,000 nodes': measure(wider, '--max', '6000'),
    };
    report(once, tenfold);
  });
}

function report(once: Cost, tenfold: Record<string, Cost>): void {
  const rows = Object.entries({ 'nasa-ipsc': once, ...tenfold }).map(([name, cost]) => [
    name,
    cost.seconds.toFixed(2),
    cost.cpuSeconds.toFixed(2),
    cost.megabytes.toFixed(0),
  ]);
  console.log('The whole command, poolkeeper and the baseline. Run it on an idle machine.');
  console.log(table(['workload', 'seconds', 'CPU seconds', 'peak MB'], rows));
  target('a week in at most 6 s', `${once.seconds.toFixed(2)} s`, once.seconds <= 6);
  for (const [name, { seconds, megabytes }] of Object.entries(tenfold)) {
    const measured = `${(seconds / once.seconds).toFixed(1)} times, ${megabytes.toFixed(0)} MB`;
    target(
      `${name} in at most 12 times the time and under 500 MB`,
      measured,
      seconds <= 12 * once.seconds && megabytes < 500,
    );
  }
}
