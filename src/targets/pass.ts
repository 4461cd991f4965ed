import type { Ports } from '../core/ports/index.js';
import type { TargetConfig } from '../config/config.js';
import { watchedBy } from '../config/watched.js';
import { pauseAfter } from '../core/backoff.js';
import { MINUTE, PASS_INTERVAL, SECOND } from '../core/clock.js';
import { asAzureError, isFailure, messageOf } from '../core/errors.js';
import { phaseOf, type Progress, type TargetInfo, type ProtectedSettings } from '../core/ports/targets.js';
import type { Pass } from '../engine/pass.js';
import type { NewEntry } from '../engine/storage/journal.js';
import { type CertificateObserver, watchList } from '../pools/certificates/observer.js';
import { sendWithSecrets } from '../pools/definitions/secrets.js';
import type { SignalObserver } from '../signals/observer.js';
import { decideTarget, type TargetDecision } from './decide/index.js';
import { storableInfo, storableReason, storableRefusal } from './secrets.js';
import {
  afterFailedPoll,
  afterProgress,
  afterRefusal,
  ended,
  intending,
  outdated,
  waitAfter,
} from './state/operations.js';
import type { Operation, TargetState, Write } from './state/state.js';

const READ_EVERY = MINUTE;
const READ_BACKOFF = { first: 20 * SECOND, longest: 5 * MINUTE };

export interface TargetTools {
  services: Ports;
  queues: SignalObserver;
  certificates: CertificateObserver;
  /** False where this pass's share of routine reads has been used up. */
  mayRead(now: number): boolean;
}

function entryOf(
  { change, summary, reason, by }: Write,
  outcome: NewEntry['outcome'],
  error?: string,
): NewEntry {
  const details = change.kind === 'resize' ? { to: change.nodes, max: change.max } : undefined;
  return {
    kind: change.kind,
    outcome,
    reason: `${outcome === 'observed' ? 'would ' : ''}${summary}: ${reason}`,
    error,
    by,
    details,
  };
}

/** Follows the target's operation, observes, decides and acts. The engine has taken its lease and commands. */
export class TargetPass {
  private readonly now: number;
  private hasRead = false;

  constructor(
    private readonly tools: TargetTools,
    private readonly config: TargetConfig,
    private readonly pass: Pass<TargetState>,
  ) {
    this.now = pass.now;
  }

  async run(): Promise<void> {
    this.noticeNewConfig();
    await this.observe();
    await this.decideAndAct();
  }

  private noticeNewConfig(): void {
    const { digest } = this.config;
    if (this.pass.state.configDigest !== digest) {
      // The new config may fix what failed before, so failed writes are tried again at once.
      const resize = this.pass.state.setbacks?.resize;
      const setbacks = resize && { resize: { ...resize, retryAt: this.now } };
      this.pass.state = { ...outdated(this.pass.state), configDigest: digest, setbacks };
    }
  }

  private async observe(): Promise<void> {
    const { config, tools, now } = this;
    const watched = watchList([{ name: config.name, certificates: config.certificates ?? [] }]);
    // Someone asked for this pass, so queues are counted even if it is not their turn.
    const asked = this.pass.commandsTaken.has('evaluate');
    const [{ readings: queues }, certificates] = await Promise.all([
      tools.queues.read(watchedBy(config.scale), this.pass.state.queues ?? [], now, asked),
      tools.certificates.read(watched, this.pass.state.certificates, now),
      this.observeResource(),
    ]);
    this.pass.update({ queues, certificates });
  }

  private async observeResource(): Promise<void> {
    if (this.now < (this.pass.state.quietUntil ?? 0)) return;
    if (this.pass.state.operation && this.now >= this.pass.state.operation.pollAt)
      await this.follow(this.pass.state.operation);
    const { operation, unreadable, seen } = this.pass.state;
    if (operation) return;
    const readAt =
      unreadable?.retryAt ?? (!seen || seen.outdated ? 0 : seen.asOf + READ_EVERY - PASS_INTERVAL / 2);
    if (this.now >= readAt && this.tools.mayRead(this.now)) await this.refresh();
  }

  private async follow(operation: Operation): Promise<void> {
    if (operation.monitor) {
      try {
        return await this.progress(operation, await this.tools.services.targets.poll(operation.monitor));
      } catch (error) {
        this.pass.state = afterFailedPoll(this.pass.state, operation, asAzureError(error), this.now);
        return;
      }
    }
    const info = await this.read();
    const phase = info ? phaseOf(info.provisioningState) : 'running';
    if (phase === 'failed')
      return this.progress(operation, { status: phase, why: `it ended as ${info?.provisioningState}` });
    if (phase === 'running' || operation.accepted) return this.progress(operation, { status: phase });
    const reason = `Azure's answer to "${operation.write.summary}" was lost, and no operation is running now`;
    this.pass.note({ kind: 'operation', reason });
    this.pass.state = outdated(ended(this.pass.state));
  }

  private async progress(operation: Operation, progress: Progress): Promise<void> {
    const { config } = this;
    const { state } = this.pass;
    const { write } = operation;
    if (progress.status === 'failed') {
      const why = await storableReason(progress.why, this.tools.services, { config, state, write });
      this.pass.note({
        kind: 'operation',
        outcome: 'failed',
        reason: `failed: ${write.summary}`,
        error: why,
      });
      this.pass.state = afterProgress(state, operation, { ...progress, why }, this.now);
      return;
    }
    if (progress.status === 'succeeded')
      this.pass.note({ kind: 'operation', outcome: 'done', reason: `finished: ${write.summary}` });
    this.pass.state = afterProgress(state, operation, progress, this.now);
  }

  private async read(): Promise<TargetInfo | undefined> {
    try {
      const info = await this.tools.services.targets.read(this.config.kind, this.config.id);
      this.pass.update({ unreadable: undefined });
      return storableInfo(info, this.config, this.pass.state);
    } catch (error) {
      const inARow = (this.pass.state.unreadable?.inARow ?? 0) + 1;
      const throttledFor = isFailure(error, 'throttled') ? waitAfter(error.retryAfterMs) : 0;
      const retryAt = this.now + pauseAfter(inARow, READ_BACKOFF, throttledFor);
      const unreadable = {
        why: messageOf(error),
        inARow,
        retryAt,
        lasting: isFailure(error, 'notFound', 'denied', 'invalid'),
      };
      this.pass.update({
        unreadable,
        quietUntil: throttledFor ? this.now + throttledFor : undefined,
      });
      return undefined;
    }
  }

  private async refresh(): Promise<void> {
    const info = await this.read();
    this.hasRead = true;
    if (info) this.pass.update({ seen: { info, asOf: this.now } });
  }

  private decide(): TargetDecision {
    return decideTarget(this.config, this.pass.state, this.now);
  }

  private async decideAndAct(): Promise<void> {
    let decision = this.decide();
    if (decision.write && !this.hasRead) {
      // Writes are sent only on the strength of a read in this pass.
      await this.refresh();
      decision = this.decide();
    }
    this.record(decision);
    if (!decision.write) return;
    await this.send(decision.write);
    // Decides again, only so that the status shows the operation or the refusal.
    this.pass.update({ status: this.decide().state.status });
  }

  private record({ state, withheld, dropped }: TargetDecision): void {
    const lastWithheld = withheld.map(({ summary }) => summary).join('; ') || undefined;
    if (lastWithheld !== state.lastWithheld)
      this.pass.note(...withheld.map((write) => entryOf(write, 'observed')));
    this.pass.note(...dropped.map((write) => entryOf(write, 'failed', write.why)));
    this.pass.state = { ...state, lastWithheld };
  }

  private async send(write: Write): Promise<void> {
    const { targets, vaults } = this.tools.services;
    const before = this.pass.state;
    this.pass.state = intending(before, write, this.now);
    // Intent is stored before anything is done, and storing it fails if another instance has taken over.
    await this.pass.save();
    const { operation, seen } = this.pass.state;
    if (!operation || !seen) return;
    const attempt = { sent: false };
    try {
      await sendWithSecrets(vaults, { vouched: write.vouched ?? [] }, async ({ vouched }) => {
        attempt.sent = true;
        const progress = await targets.write(
          this.config.kind,
          this.config.id,
          write.change,
          seen.info,
          vouched as ProtectedSettings[],
        );
        this.pass.note(entryOf(write, 'done'));
        await this.progress({ ...operation, accepted: true }, progress);
      });
    } catch (error) {
      const failure = await storableRefusal(asAzureError(error), this.tools.services, this.config, before);
      this.pass.note(entryOf(write, 'failed', failure.message));
      // A write that got no clear answer may be running, so its operation stays until the resource shows otherwise.
      if (!attempt.sent || failure.kind !== 'unavailable')
        this.pass.state = afterRefusal(before, write, failure, this.now);
    }
  }
}
