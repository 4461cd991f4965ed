import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { InputError } from '../core/errors.js';
import { MAX_TASKS } from '../simulate/traces/collector.js';
import { countRows, MAX_TRACE_BYTES, TOO_MANY_ROWS } from '../simulate/traces/index.js';
import { readInputText } from './input.js';

/** A smaller file is counted once it is in memory. */
const COUNT_FIRST_ABOVE = 32 * 2 ** 20;

async function hasTooManyRows(path: string): Promise<boolean> {
  let [rows, unfinished] = [0, '\n'];
  for await (const chunk of createReadStream(path, {
    encoding: 'latin1',
    highWaterMark: 2 ** 19,
  }) as AsyncIterable<string>) {
    const end = chunk.lastIndexOf('\n');
    if (end < 0) continue;
    rows += countRows(unfinished + chunk.slice(0, end));
    if (rows > MAX_TASKS) return true;
    unfinished = chunk.slice(end);
  }
  return rows + countRows(unfinished) > MAX_TASKS;
}

/** A trace's text. One with too many rows is refused before it fills memory. */
export async function readTraceText(path: string): Promise<string> {
  const size = (await stat(path).catch(() => undefined))?.size ?? 0;
  if (size > COUNT_FIRST_ABOVE && size <= MAX_TRACE_BYTES && (await hasTooManyRows(path).catch(() => false)))
    throw new InputError(`Cannot read ${path}: ${TOO_MANY_ROWS}`);
  return readInputText(path, MAX_TRACE_BYTES);
}
