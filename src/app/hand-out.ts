// Spreads many accounts' passes over instances by way of the request queue, and checks that they do run.
import type { AccountConfig } from '../config/config.js';
import { PASS_INTERVAL } from '../core/clock.js';
import { messageOf } from '../core/errors.js';
import { attempt } from '../core/reading.js';
import { Deadlines } from '../engine/deadlines.js';
import { CHECKPOINT_INTERVAL } from '../engine/states.js';
import type { Keeper } from './keeper/keeper.js';

/** With more accounts than this, the timer sends a message for each and the platform spreads them over instances. */
const ACCOUNTS_RUN_BY_TIMER = 4;

/** A pass that was asked for should have run by now. */
const LATE_AFTER = 2 * PASS_INTERVAL;

type Bus = NonNullable<Keeper['services']['bus']>;

export class HandOut {
  private readonly deadlines = new Deadlines();
  /** Until when each account is known not to be overdue, which saves reading its state on every tick. */
  private readonly onTimeUntil = new Map<string, number>();
  private sawOverdue = false;
  private queueIsStuck = false;

  constructor(private readonly keeper: Keeper) {}

  /** False where the timer should run the accounts itself. */
  async send(accounts: readonly AccountConfig[]): Promise<boolean> {
    const { bus, clock, log } = this.keeper.services;
    if (!bus || accounts.length <= ACCOUNTS_RUN_BY_TIMER) return false;
    const messages = accounts.map(({ name }) => ({
      body: JSON.stringify({ version: 1, type: 'pass', account: name, askedAt: clock.now() }),
      contentType: 'application/json',
    }));
    try {
      if (this.sawOverdue || this.queueIsStuck) await this.lookAtQueue(bus, accounts.length);
      if (this.queueIsStuck) return false;
      // A send that gets through after all does no harm: a pass that is asked for twice runs once.
      await this.deadlines.read('hand-out', () => bus.port.send(bus.requestQueue, messages));
      return true;
    } catch (error) {
      log.warn(`Passes could not be handed out, so the timer runs them all: ${messageOf(error)}`);
      return false;
    }
  }

  /** An account whose state cannot be read is not overdue, since no pass over it could work. */
  async isOverdue({ id }: AccountConfig, configuredAt: number): Promise<boolean> {
    const { states, services } = this.keeper;
    const now = services.clock.now();
    if (now <= (this.onTimeUntil.get(id) ?? -Infinity)) return false;
    const state = await attempt(() => this.deadlines.read(id, () => states.read(id)));
    if (!state.known) return false;
    // A pass that changes nothing is stored only at a checkpoint.
    const { asOf } = state.value;
    const limit = (asOf === undefined ? configuredAt : asOf + CHECKPOINT_INTERVAL) + LATE_AFTER;
    this.onTimeUntil.set(id, limit);
    this.sawOverdue ||= now > limit;
    return now > limit;
  }

  /** The queue is stuck while a whole round of messages is late. More would only delay its recovery. */
  private async lookAtQueue({ port, requestQueue }: Bus, round: number): Promise<void> {
    const { clock, log } = this.keeper.services;
    const waiting = await this.deadlines.read('peek', () => port.peek(requestQueue, 2 * round));
    const late = waiting.filter(
      ({ enqueuedAt, notBefore = 0 }) => clock.now() - Math.max(enqueuedAt, notBefore) > LATE_AFTER,
    );
    const stuck = late.length >= round;
    if (stuck && !this.queueIsStuck)
      log.warn(`Messages are not being taken from queue ${requestQueue}, so the timer runs every pass.`);
    this.queueIsStuck = stuck;
    this.sawOverdue = false;
  }
}
