// Works out pools' advice inside the app. That takes minutes, so it is done in slices, and kept.
import pLimit from 'p-limit';
import { HOUR } from '../../core/clock.js';
import { timeSlices } from '../history/estimate.js';
import type { PoolAdvice } from '../schemas/advice.js';
import type { Player } from './advise.js';
import { playTrial } from './trial.js';

/** Advice is given again until its period has moved by this share of its length. */
const TOLERANCE = 0.05;

/** Enough for the largest fleet. */
const MOST_KEPT = 10_000;

/** Each holds a replay in memory. Past this, one that nobody waits for is dropped. */
const MOST_UNFINISHED = 8;

/** Work that has rested for this long is begun again, on newer history. */
const LONGEST_REST = HOUR;

export interface AdviceRequest {
  /** Tells one pool, period and set of wishes from another. */
  key: string;
  /** Changes with anything that makes earlier advice wrong. */
  fingerprint: string;
  now: number;
  /** Any answer is given again for this long. */
  freshForMs: number;
  outOfTime: AbortSignal;
}

interface Result {
  advice?: PoolAdvice;
  error?: unknown;
}

/** With `progress`, newer advice is yet to come. */
export interface Answer extends Result {
  progress?: number;
}

/** It goes on only while a request waits for it, so that no instance is kept busy for nobody. */
class Work {
  progress = 0;
  waiters = 0;
  askedAt: number;
  private readonly result: Promise<Result>;
  private resumed?: { promise: Promise<void>; resume(): void };

  constructor(
    readonly request: AdviceRequest,
    run: (player: Player) => Promise<PoolAdvice>,
  ) {
    this.askedAt = request.now;
    const [slices, inTurn] = [timeSlices(Infinity), pLimit(1)];
    const giveWay = (): Promise<void> | undefined => (this.waiters > 0 ? slices() : this.rest());
    this.result = run({
      play: (trial, onProgress) => inTurn(() => playTrial(trial, { onProgress, onStep: giveWay })),
      giveWay,
      onProgress: (share) => (this.progress = share),
    }).then(
      (advice) => ({ advice }),
      (error: unknown) => ({ error }),
    );
  }

  /** Undefined where time ran out first. */
  async waitFor({ now, outOfTime }: AdviceRequest): Promise<Result | undefined> {
    this.askedAt = now;
    this.waiters++;
    this.resumed?.resume();
    this.resumed = undefined;
    const listening = new AbortController();
    const givenUp = new Promise<undefined>((resolve) =>
      outOfTime.addEventListener('abort', () => resolve(undefined), listening),
    );
    const result = await Promise.race([this.result, givenUp]);
    listening.abort();
    this.waiters--;
    return result;
  }

  private rest(): Promise<void> {
    if (!this.resumed) {
      let resume = (): void => {};
      const promise = new Promise<void>((resolve) => (resume = resolve));
      this.resumed = { promise, resume };
    }
    return this.resumed.promise;
  }
}

function isFresh({ advice }: Result, at: number, { now, freshForMs }: AdviceRequest): boolean {
  const covered = advice ? Date.parse(advice.until) - Date.parse(advice.from) : 0;
  return now - at < Math.max(covered * TOLERANCE, freshForMs);
}

export class Advisor {
  private readonly kept = new Map<string, { fingerprint: string; at: number; result: Result }>();
  private readonly unfinished = new Map<string, Work>();

  hasAnswer({ key, fingerprint }: AdviceRequest): boolean {
    return this.kept.get(key)?.fingerprint === fingerprint;
  }

  /** Once `outOfTime`, it gives older advice or none, and leaves the rest of the work for the next request. */
  async answer(request: AdviceRequest, run: (player: Player) => Promise<PoolAdvice>): Promise<Answer> {
    const { key, fingerprint, now, outOfTime } = request;
    const kept = this.hasAnswer(request) ? this.kept.get(key) : undefined;
    if (kept && isFresh(kept.result, kept.at, request)) return kept.result;
    let work = this.unfinished.get(key);
    if (work && (work.request.fingerprint !== fingerprint || now - work.askedAt > LONGEST_REST))
      work = undefined;
    if (outOfTime.aborted) return { advice: kept?.result.advice, progress: work?.progress ?? 0 };

    work ??= this.begin(request, run);
    const result = await work.waitFor(request);
    if (!result) return { advice: kept?.result.advice, progress: work.progress };
    if (this.unfinished.get(key) === work) this.unfinished.delete(key);
    if (this.kept.size >= MOST_KEPT) this.kept.clear();
    this.kept.set(key, { fingerprint, at: work.request.now, result });
    return result;
  }

  private begin(request: AdviceRequest, run: (player: Player) => Promise<PoolAdvice>): Work {
    for (const [key, { waiters }] of this.unfinished)
      if (waiters === 0 && this.unfinished.size >= MOST_UNFINISHED) this.unfinished.delete(key);
    const work = new Work(request, run);
    this.unfinished.set(request.key, work);
    return work;
  }
}
