import { SECOND } from '../../core/clock.js';
import { InputError } from '../../core/errors.js';
import { inQueueOrder, MAX_SPAN, type TraceTask } from '../../model/replay/trace-task.js';
import { MAX_TASKS } from './limits.js';

/** Rows that were left out for one reason. */
export interface Skipped {
  reason: string;
  rows: number;
  /** Where the first of them is, such as `line 7`. */
  first: string;
}

/** What a reader gives in place of a job that it cannot use. */
export type SkipReason = string;

/** One row of any format. */
export interface RecordedJob {
  submittedAt: number;
  length: number;
  /** How many such tasks it stands for. The default is 1. */
  count?: number;
  /** Of each. */
  slots: number;
  memoryGiB?: number;
  queue?: string;
}

export interface QueuedTask extends TraceTask {
  slots: number;
  /** The pool that it went to, where the trace says. */
  queue?: string;
}

export interface WidthOptions {
  /** A job of n CPUs takes n / this many slots, rounded up. Default 1. */
  cpusPerSlot?: number;
  /** Of a node, where that is settled before the trace is read. */
  slots?: number;
}

/** Gathers the rows of a file, in any order, and holds them to the limits as they come. */
export class Collector {
  readonly notes: string[] = [];
  tasks = 0;
  // Columns of numbers take a third of the memory that objects would.
  private readonly submitted: number[] = [];
  private readonly seconds: number[] = [];
  private readonly counts: number[] = [];
  private readonly slots: number[] = [];
  /** By row, for those that have them. */
  private readonly extras = new Map<number, Pick<QueuedTask, 'memoryGiB' | 'queue'>>();
  private readonly skips = new Map<string, Skipped>();
  private earliest = Infinity;
  private latest = -Infinity;

  /** What `position` counts in `take`. */
  unit: 'line' | 'task' | 'job' = 'line';

  constructor(readonly widths: WidthOptions) {}

  get skipped(): Skipped[] {
    return [...this.skips.values()];
  }

  get firstSubmission(): number {
    return this.earliest;
  }

  slotsFor(cpus: number): number {
    return Math.max(1, Math.ceil(cpus / (this.widths.cpusPerSlot ?? 1)));
  }

  take(position: number, job: RecordedJob | SkipReason): void {
    if (typeof job === 'string') return this.skip(position, job);
    const { count = 1, slots, memoryGiB, queue } = job;
    this.tasks += count;
    if (this.tasks > MAX_TASKS || slots > MAX_TASKS) {
      throw new InputError(
        `${this.unit} ${position} takes the trace past the limit of 5 million tasks. Replay a part of it.`,
      );
    }
    this.earliest = Math.min(this.earliest, job.submittedAt);
    this.latest = Math.max(this.latest, job.submittedAt + job.length);
    if (this.latest - this.earliest > MAX_SPAN) throw tooLong(`${this.unit} ${position}`);
    if (memoryGiB || queue) this.extras.set(this.submitted.length, { memoryGiB, queue });
    this.submitted.push(job.submittedAt);
    this.seconds.push(Math.max(1, Math.round(job.length / SECOND)));
    this.counts.push(count);
    this.slots.push(slots);
  }

  /** The tasks, timed from `origin`. */
  finish(origin: number): QueuedTask[] {
    if (this.latest - origin > MAX_SPAN) throw tooLong('the last task');
    return this.submitted
      .map((at, row) => ({
        submitSeconds: Math.floor((at - origin) / SECOND),
        durationSeconds: this.seconds[row] ?? 1,
        count: this.counts[row] ?? 1,
        slots: this.slots[row] ?? 1,
        ...this.extras.get(row),
      }))
      .sort(inQueueOrder);
  }

  private skip(position: number, reason: SkipReason): void {
    const earlier = this.skips.get(reason);
    if (earlier) earlier.rows++;
    else this.skips.set(reason, { reason, rows: 1, first: `${this.unit} ${position}` });
  }
}

function tooLong(place: string): InputError {
  return new InputError(
    `${place} takes the trace past the limit of 2 years. Check its times, or replay a part of it.`,
  );
}
