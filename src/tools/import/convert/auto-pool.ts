// A job, or a schedule of jobs, may describe a pool that Batch makes for it and deletes after it.
import { Blank, blankText, isData, isUnset, stringOf } from './blank.js';
import { fieldAt } from './conform.js';
import { fromDataPlane } from './data-plane.js';
import { type Reading, reportTo, type Resource } from './model.js';
import { poolId } from './resource-id.js';

/** Undefined for anything but a job or a job schedule. */
export function poolInfoOf(job: unknown): unknown {
  return fieldAt(fieldAt(job, 'jobSpecification') ?? job, 'poolInfo');
}

export function readAutoPool(file: string, address: string, poolInfo: unknown, reading: Reading): Resource[] {
  const report = reportTo(reading.notes, file, address);
  const auto = fieldAt(poolInfo, 'autoPoolSpecification');
  const pool = fieldAt(auto, 'pool');
  const blank = [poolInfo, auto, pool].find((part) => part instanceof Blank);
  if (blank) report('poolInfo', `cannot be resolved: ${blank.reason}.`);
  if (!isData(pool)) return [{ file, address, id: '', body: {} }];
  report('poolInfo', 'has an auto pool. Batch makes it from the job, so only its sizing is imported.');
  const prefix = fieldAt(auto, 'autoPoolIdPrefix');
  const name = isUnset(prefix) ? blankText("glob of the auto pools' ids") : `${stringOf(prefix)}_*`;
  return [{ file, address, id: poolId(reading.place, name), body: fromDataPlane(pool), isAutoPool: true }];
}
