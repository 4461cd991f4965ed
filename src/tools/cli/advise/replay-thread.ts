// What each of the threads in threads.ts runs. The build makes it a file of its own.
import { parentPort } from 'node:worker_threads';
import { InputError } from '../../../core/errors.js';
import type { Outcome } from '../../../model/replay/replay.js';
import { playTrial, type Trial } from '../../../reports/advice/trial.js';

export type ThreadReport = { share: number } | { outcome: Outcome } | { refusal: string };

const report = (message: ThreadReport): void => parentPort?.postMessage(message);

async function play(trial: Trial): Promise<void> {
  try {
    report({ outcome: await playTrial(trial, { onProgress: (share) => report({ share }) }) });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    report({ refusal: error.message });
  }
}

parentPort?.on('message', (trial: Trial) => void play(trial));
