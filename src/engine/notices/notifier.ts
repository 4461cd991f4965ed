import pLimit from 'p-limit';
import type { Ports } from '../../core/ports/index.js';
import { isWebhookUrl, type NotifySettings, type WebhookUrl } from '../../config/notify.js';
import { pauseAfter } from '../../core/backoff.js';
import { MINUTE, SECOND } from '../../core/clock.js';
import { digestOf } from '../../core/digest.js';
import { AzureError, messageOf } from '../../core/errors.js';
import { at, sameData } from '../../core/plain-data.js';
import type { StoredBlob } from '../../core/ports/blobs.js';
import { parseSecretUrl } from '../../core/vault-address.js';
import { decodeVersioned, encodeJson } from '../storage/format.js';
import type { Journal, NewEntry } from '../storage/journal.js';
import { withLease } from '../storage/lease.js';
import { ALL_ALERTS, audienceOf } from './audience.js';
import {
  afterDelivery,
  afterRefusal,
  type Alarm,
  type Backoff,
  nextNotice,
  type Notice,
  updateAlarms,
} from './ledger.js';
import { headline, logLine, payloadOf } from './payload.js';
import type { Audience, Survey } from './survey.js';

export const NOTIFY_INTERVAL = 30 * SECOND;

const BLOB = 'notifications.json';
const VERSION = 1;
/** Chat services take about one message a second. The rest go in later turns. */
const NOTICES_PER_TURN = 20;
/** So that a webhook which answers slowly does not put off the next turn of the others. */
const LONGEST_TURN = NOTIFY_INTERVAL / 2;
const BACKOFF = { first: NOTIFY_INTERVAL / 2, longest: 15 * MINUTE };

/** These say that the webhook is busy or down. Any other answer may be about the notice itself. */
const BUSY_STATUSES = [408, 429, 502, 503, 504];

interface Webhook {
  /** Absent for `notify.webhook`. */
  name?: string;
  url: WebhookUrl;
}

export type NotifierServices = Pick<Ports, 'blobs' | 'clock' | 'log' | 'vaults' | 'webhook'>;

/** What one webhook has been told. */
interface Book {
  alarms: readonly Alarm[];
  /** The webhook is out of reach, so every notice waits. */
  backoff?: Backoff;
}

/** Its own book is that of the log and of `notify.webhook`. */
interface Ledger extends Book {
  version: typeof VERSION;
  /** Those of `notify.webhooks`, by name. */
  books?: Record<string, Book>;
}

function bookOf(ledger: Ledger, name: string | undefined): Book {
  if (name === undefined) return { alarms: ledger.alarms, backoff: ledger.backoff };
  return (at(ledger.books, name) as Book | undefined) ?? { alarms: [] };
}

function withBook(ledger: Ledger, name: string | undefined, book: Book): Ledger {
  if (name === undefined) return { ...ledger, alarms: book.alarms, backoff: book.backoff };
  return { ...ledger, books: { ...ledger.books, [name]: book } };
}

function webhooksOf({ webhook, webhooks = [] }: NotifySettings = {}): Webhook[] {
  return [...(webhook ? [{ url: webhook }] : []), ...webhooks];
}

/** Without settings, which happens where the watchdog can read no heartbeat, the named books are left as they are. */
function updated(
  before: Ledger,
  surveys: readonly Survey[],
  settings: NotifySettings | undefined,
  now: number,
): { ledger: Ledger; news: Notice[] } {
  const { alarms, news } = updateAlarms(before.alarms, surveys, ALL_ALERTS, now);
  const update = (book: Book, audience: Audience): Book => ({
    ...book,
    alarms: updateAlarms(book.alarms, surveys, audience, now).alarms,
  });
  const books = settings?.webhooks?.map(
    (webhook) => [webhook.name, update(bookOf(before, webhook.name), audienceOf(webhook))] as const,
  );
  const ledger = {
    ...before,
    // A webhook that is added later hears of what is still open, and not of the past.
    alarms: settings?.webhook ? alarms : alarms.filter(({ clearedAt }) => clearedAt === undefined),
    books: settings ? books && Object.fromEntries(books) : before.books,
  };
  return { ledger, news };
}

function nameOf({ name }: Webhook): string {
  return name === undefined ? 'the webhook' : `webhook ${name}`;
}

function isRefusal(error: unknown): boolean {
  return error instanceof AzureError && error.status !== undefined && !BUSY_STATUSES.includes(error.status);
}

function entryOf(webhook: Webhook, notice: Notice, error?: string): NewEntry {
  const { kind, name, account } = notice.alarm.subject;
  return {
    account: kind === 'account' ? name : account,
    pool: kind === 'pool' ? name : undefined,
    target: kind === 'target' ? name : undefined,
    kind: 'notification',
    outcome: error ? 'failed' : 'done',
    reason: `tell ${nameOf(webhook)}: ${headline(notice)}`,
    error,
  };
}

/** Tells the log of each condition that needs a person, and each webhook of those it wants. What has been said is kept in one blob. */
export class Notifier {
  private blob?: StoredBlob;

  constructor(
    private readonly services: NotifierServices,
    private readonly journal: Journal,
  ) {}

  /** @param survey is asked again under the lease, so that an instance never acts on an older view than another did */
  async run(survey: () => Promise<Survey[]>, settings: NotifySettings | undefined): Promise<void> {
    const { blobs, clock, log } = this.services;
    const webhooks = webhooksOf(settings);
    const stored = await this.load();
    const { ledger: expected } = updated(stored, await survey(), settings, clock.now());
    const isDue = (webhook: Webhook): boolean => !!this.dueNotice(bookOf(expected, webhook.name), webhook);
    if (sameData(stored, expected) && !webhooks.some(isDue)) return;
    await withLease(blobs, 'notifications', async () => {
      const before = await this.load();
      const { ledger, news } = updated(before, await survey(), settings, clock.now());
      for (const notice of news) log[notice.event === 'raised' ? 'warn' : 'info'](logLine(notice));
      if (!sameData(before, ledger)) await this.store(ledger);
      await this.deliverToAll(ledger, webhooks);
    });
  }

  private dueNotice({ alarms, backoff }: Book, { url }: Webhook): Notice | undefined {
    const [now, digest] = [this.services.clock.now(), digestOf(url)];
    const isDue = (wait: Backoff): boolean => wait.webhook !== digest || now >= wait.retryAt;
    return backoff && !isDue(backoff) ? undefined : nextNotice(alarms, isDue);
  }

  /** Side by side, so that a slow webhook holds up no other. The lease is kept until all have ended. */
  private async deliverToAll(before: Ledger, webhooks: readonly Webhook[]): Promise<void> {
    let ledger = before;
    const inTurn = pLimit(1);
    const outcomes = await Promise.allSettled(
      webhooks.map((webhook) =>
        this.deliver(webhook, bookOf(before, webhook.name), (book) => {
          ledger = withBook(ledger, webhook.name, book);
          return inTurn(() => this.store(ledger));
        }),
      ),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  private async deliver(webhook: Webhook, before: Book, keep: (book: Book) => Promise<void>): Promise<void> {
    const { clock } = this.services;
    const turnEnds = clock.now() + LONGEST_TURN;
    let book = before;
    let url: string | undefined;
    for (let tried = 0; tried < NOTICES_PER_TURN && clock.now() < turnEnds; tried++) {
      const notice = this.dueNotice(book, webhook);
      if (!notice) return;
      try {
        url ??= await this.urlOf(webhook.url);
        await this.services.webhook.post(url, payloadOf(notice, url));
      } catch (error) {
        // Without a URL it was Key Vault that failed, and not the webhook.
        const refused = url !== undefined && isRefusal(error);
        const backoff = await this.backOff(
          refused ? notice.alarm.backoff : book.backoff,
          webhook,
          notice,
          error,
        );
        if (!refused) return keep({ ...book, backoff });
        book = { alarms: afterRefusal(book.alarms, notice, backoff) };
        await keep(book);
        continue;
      }
      book = { alarms: afterDelivery(book.alarms, notice) };
      await keep(book);
      await this.journal.record([entryOf(webhook, notice)]);
    }
  }

  /** Reports a failure, and gives the next pause. Only the first failure in a row goes to the journal. */
  private async backOff(
    before: Backoff | undefined,
    webhook: Webhook,
    notice: Notice,
    error: unknown,
  ): Promise<Backoff> {
    const { clock, log } = this.services;
    const digest = digestOf(webhook.url);
    const failures = before?.webhook === digest ? before.failures + 1 : 1;
    const asked = error instanceof AzureError ? (error.retryAfterMs ?? 0) : 0;
    const pause = Math.min(BACKOFF.longest, pauseAfter(failures, BACKOFF, asked));
    log.warn(
      `A notification was not delivered to ${nameOf(webhook)}, and will be tried again: ${messageOf(error)}`,
    );
    if (failures === 1) await this.journal.record([entryOf(webhook, notice, messageOf(error))]);
    return { failures, retryAt: clock.now() + pause, webhook: digest };
  }

  private async urlOf(webhook: WebhookUrl): Promise<string> {
    if (typeof webhook === 'string') return webhook;
    const secret = parseSecretUrl(webhook.keyVault);
    const url = secret && (await this.services.vaults.readSecret(secret, secret.version)).trim();
    if (url && isWebhookUrl(url)) return url;
    throw new AzureError('invalid', `The secret ${webhook.keyVault} does not hold an https URL.`);
  }

  private async load(): Promise<Ledger> {
    const blob = (this.blob = await this.services.blobs.read(BLOB, this.blob));
    if (!blob) return { version: VERSION, alarms: [] };
    return decodeVersioned<Ledger>(BLOB, blob.bytes, VERSION, ({ alarms }) => Array.isArray(alarms));
  }

  private async store(ledger: Ledger): Promise<void> {
    const bytes = encodeJson(ledger);
    const etag = await this.services.blobs.write(
      BLOB,
      bytes,
      this.blob ? { etag: this.blob.etag } : 'absent',
    );
    this.blob = { bytes, etag };
  }
}
