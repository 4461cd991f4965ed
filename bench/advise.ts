// npm run bench -- advise [--trace NAME]
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import type { Advice } from '../src/reports/schemas/advice.js';
import { table } from '../src/tools/terminal/output.js';
import { withProgram } from './support/program.js';
import { hasPublicTraces, sharedPath } from './support/shared.js';
import { target } from './support/targets.js';

export function run(args: string[]): void {
  if (!hasPublicTraces()) return;
  const { trace } = parseArgs({ args, options: { trace: { type: 'string', default: 'julia-ci' } } }).values;
  const file = sharedPath(`traces/wide/${trace}.csv`);
  const { stdout, seconds, cpuSeconds, megabytes } = withProgram((program) =>
    program(['advise', '--trace', file, '--vm-size', 'Standard_D16s_v3', '--json']),
  );
  const { current, options, leftOut } = JSON.parse(stdout) as Advice;
  if (!current) throw new Error('The trace was not replayed.');
  const rows = [current, ...options, ...leftOut].map(({ title, coreHours, cost, meanWaitSeconds }) => [
    title,
    coreHours.toFixed(0),
    cost?.toFixed(2) ?? '',
    meanWaitSeconds.toFixed(0),
  ]);
  console.log(table([trace, 'core-hours', 'cost', 'mean wait, s'], rows));
  const share = (options[0] ?? current).coreHours / current.coreHours;
  if (trace === 'julia-ci')
    target('the best option takes at most 0.6 of the core-hours', share.toFixed(2), share <= 0.6);
  const measured = `${seconds.toFixed(0)} s on ${availableParallelism()} cores, ${cpuSeconds.toFixed(0)} s of CPU, ${megabytes.toFixed(0)} MB`;
  target('a week in at most a minute, on an idle machine', measured, seconds <= 60);
}
