import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { TraceTask } from '../../src/model/replay/trace-task.js';
import { readTrace } from '../../src/tools/traces/index.js';

export const PUBLIC_TRACES = [
  'hpc2n',
  'julia-ci',
  'lcg-grid',
  'metacentrum',
  'nasa-ipsc',
  'nfcore',
  'openproblems',
  'slurm-xdmod',
];

/** The public traces and formulas are other people's work, so they stay outside the repository. */
export function sharedPath(path: string): string {
  return fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));
}

export function readShared(path: string): string {
  return readFileSync(sharedPath(path), 'utf8');
}

/** Says so where they are missing. */
export function hasPublicTraces(): boolean {
  const present = existsSync(sharedPath('traces'));
  if (!present) console.log('Skipped: the public traces are not in ../shared.');
  return present;
}

/** A public trace by its name, or any trace by its path. */
export function loadTrace(name: string, folder = 'traces'): TraceTask[] {
  const path = PUBLIC_TRACES.includes(name) ? sharedPath(`${folder}/${name}.csv`) : name;
  return readTrace(readFileSync(path, 'utf8'), { name }).tasks;
}
