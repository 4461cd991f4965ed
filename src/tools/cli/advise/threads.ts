import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { InputError } from '../../../core/errors.js';
import type { Outcome } from '../../../model/replay/replay.js';
import type { Trial } from '../../../reports/advice/trial.js';
import type { ThreadReport } from './replay-thread.js';

/** The build puts it beside this code. */
const THREAD = new URL('replay-thread.js', import.meta.url);

/** Replays on a thread for each core. */
export class ReplayThreads {
  private readonly inTurn = pLimit(availableParallelism());
  private readonly all: Worker[] = [];
  private readonly idle: Worker[] = [];

  play(trial: Trial, onProgress: (share: number) => void): Promise<Outcome> {
    return this.inTurn(() => {
      const thread = this.idle.pop() ?? this.start();
      return new Promise<Outcome>((resolve, reject) => {
        const hear = (report: ThreadReport): void => {
          if ('share' in report) return onProgress(report.share);
          this.idle.push(thread.off('message', hear).off('error', reject));
          if ('outcome' in report) resolve(report.outcome);
          else reject(new InputError(report.refusal));
        };
        thread.on('message', hear).on('error', reject).postMessage(trial);
      });
    });
  }

  /** Replays that have not ended never will. */
  async close(): Promise<void> {
    this.inTurn.clearQueue();
    await Promise.all(this.all.map((thread) => thread.terminate()));
  }

  private start(): Worker {
    const thread = new Worker(THREAD);
    this.all.push(thread);
    return thread;
  }
}
