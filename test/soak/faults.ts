// What goes wrong between the app and Azure.
import type { App } from '../../src/app/keeper/services.js';
import { AzureError } from '../../src/core/errors.js';
import type { Call } from '../support/calls.js';
import type { Rig } from '../support/rig.js';
import type { Dice } from './dice.js';
import { CURSED } from './fleet.js';
import { hangFor } from './timers.js';

const MAY_BE_STALE = new Set(['listPools', 'getPool', 'listNodes', 'listJobs', 'taskCounts']);
const STALE_FOR = 20_000;
/** After this long the SDKs give a request up. */
const REQUEST_TIMEOUT = 20_000;

/** What befell the app during one step, as far as the checks must know. */
export interface Mishaps {
  crashed: boolean;
  stale: boolean;
}

export class Faults {
  /** The share of calls that go wrong in each way. */
  rate: number;
  instances: App[];
  mishaps: Mishaps = { crashed: false, stale: false };
  /** Since the last pass began. */
  failedReads: Call[] = [];
  /** The pass that took a lease away. It outlasts the other if that one fails in the meantime. */
  usurper?: Promise<void>;
  lastFaultAt = -Infinity;
  /** A tick does not wait long for a pass, so one with calls that hang can outlast its step. */
  passesUnderWay = 0;
  private readonly answers = new Map<string, { at: number; value: unknown }>();

  constructor(
    private readonly rig: Rig,
    private readonly roll: Dice,
  ) {
    this.rate = roll.pick([0.002, 0.01, 0.03, 0.08]);
    this.restart();
  }

  restart() {
    this.instances = [this.start(0), this.start(1)];
  }

  beginStep() {
    this.mishaps = { crashed: false, stale: false };
  }

  /** No read can tell who took a node out of scheduling, so none may be older than someone else's doing it. */
  forgetAnswers() {
    this.answers.clear();
  }

  private strikes(weight = 1) {
    const struck = this.roll.chance(this.rate * weight);
    if (struck) this.lastFaultAt = this.rig.clock.now();
    return struck;
  }

  private start(slot: number): App {
    const skew = this.roll.chance(0.3) ? this.roll.between(-20_000, 20_000) : 0;
    const life = { over: false };
    const die = (): never => {
      if (!life.over) this.instances[slot] = this.start(slot);
      life.over = this.mishaps.crashed = true;
      throw new AzureError('unavailable', 'the process is gone');
    };
    return this.rig.newInstance(
      { clock: { now: () => this.rig.clock.now() + skew } },
      async (call, proceed) => {
        if (life.over || (call.write && this.strikes(1 / 3))) die();
        if (call.service === 'batch' && this.strikes(1 / 4)) await this.loseLease(slot);
        const result = await this.unreliably(call, proceed);
        if (call.method !== 'acquireLease' || !result) return result;
        this.failedReads = [];
        this.passesUnderWay++;
        const release = async () => {
          this.passesUnderWay--;
          if (!life.over) await result.release();
        };
        return { ...result, release };
      },
    );
  }

  /** The other instance runs a whole pass in the middle of this one's. */
  private async loseLease(slot: number) {
    if (this.usurper) return;
    this.mishaps.stale = true;
    this.rig.blobs.breakLeases();
    this.usurper = this.instances[1 - slot].tick().catch(() => undefined);
    await this.usurper;
    this.usurper = undefined;
  }

  private async unreliably(call: Call, proceed: () => Promise<unknown>) {
    const { roll } = this;
    if (call.args[0] === CURSED && call.method === 'listNodes')
      throw new AzureError('unavailable', 'HTTP 500', { status: 500 });
    if (this.strikes()) {
      if (!call.write) this.failedReads.push(call);
      const status = roll.pick([429, 500, 503]);
      const retryAfterMs = status === 500 ? undefined : roll.between(1, 15) * 1000;
      throw new AzureError(status === 429 ? 'throttled' : 'unavailable', `HTTP ${status}`, {
        status,
        retryAfterMs,
      });
    }
    if (call.service !== 'blobs' && this.strikes(1 / 4)) {
      if (!call.write) this.failedReads.push(call);
      else if (roll.chance(0.5)) await proceed().catch(() => undefined);
      await hangFor(REQUEST_TIMEOUT);
      throw new AzureError('unavailable', 'no reply came in time', { code: 'Timeout' });
    }
    if (call.service !== 'batch' || !MAY_BE_STALE.has(call.method)) {
      const result = await proceed();
      if (call.write && this.strikes())
        throw new AzureError('unavailable', 'timed out after the write took effect');
      return result;
    }
    const key = `${call.method} ${call.args[0]}`;
    const earlier = this.answers.get(key);
    if (earlier && call.at - earlier.at <= STALE_FOR && this.strikes()) {
      this.mishaps.stale = true;
      return earlier.value;
    }
    const value = await proceed();
    this.answers.set(key, { at: call.at, value });
    return value;
  }
}
