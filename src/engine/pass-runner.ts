import type { BlobsPort } from '../core/ports/blobs.js';
import type { Inbox } from './storage/inbox.js';
import { withLease } from './storage/lease.js';

/** An invocation must end, even under a stream of commands. The timer takes what is left. */
const MAX_PASSES_IN_A_ROW = 5;

/** Runs one resource's passes, one at a time across every instance. */
export class PassRunner<Config extends { id: string }, Command, State extends { lastCommand: number }> {
  private running?: Promise<boolean>;
  private following?: Promise<boolean>;
  private newestConfig?: Config;
  private nudged = false;

  /** @param pass is called under the resource's lease */
  constructor(
    private readonly blobs: BlobsPort,
    private readonly inbox: Inbox<Command>,
    private readonly pass: (config: Config) => Promise<State>,
    private readonly isOutdated: (config: Config) => boolean,
  ) {}

  get busy(): boolean {
    return this.running !== undefined;
  }

  /** Stores intent. Once this returns, some pass will take it, whether or not the caller runs one. */
  post(commands: readonly Command[]): Promise<void> {
    return this.inbox.post(commands);
  }

  /**
   * Runs a pass that starts no earlier than this call; callers who arrive during a pass share the next.
   * Gives false where another instance holds the lease. That one looks at the inbox before it stops.
   */
  run(config: Config): Promise<boolean> {
    this.newestConfig = config;
    if (!this.running) {
      this.running = this.runWhileAsked(config).finally(() => (this.running = undefined));
      return this.running;
    }
    this.following ??= this.running
      .catch(() => false)
      .then(() => {
        this.following = undefined;
        return this.run(this.newestConfig ?? config);
      });
    return this.following;
  }

  /**
   * As `run`, for messages. The host handles only a few at once, so they must not queue up behind a pass that
   * hangs. Where one is under way this gives false at once, and that pass is followed by another.
   */
  async nudge(config: Config): Promise<boolean> {
    if (!this.running) return this.run(config);
    this.newestConfig = config;
    this.nudged = true;
    return false;
  }

  private async runWhileAsked(config: Config): Promise<boolean> {
    for (let passes = 0; passes < MAX_PASSES_IN_A_ROW; passes++) {
      // Slow passes in a row, or a slow message, can outlast a config. The timer then comes with the new one.
      if (this.isOutdated(this.newestConfig ?? config)) return passes > 0;
      const held = await withLease(this.blobs, config.id, () => this.pass(this.newestConfig ?? config));
      if (!held) return passes > 0;
      if (this.following) break;
      // The inbox is checked after the lease is released, so a command that found the lease taken is not missed.
      this.nudged = false;
      const waiting = await this.inbox.after(held.result.lastCommand);
      if (waiting.length === 0 && !this.nudged) break;
    }
    return true;
  }
}
