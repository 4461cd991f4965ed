import type { Clock } from '../clock.js';
import type { JournalEntry } from '../journal.js';
import type { Log } from '../log.js';
import type { AccountsPort } from './accounts.js';
import type { BatchPort } from './batch.js';
import type { BlobsPort } from './blobs.js';
import type { BusPort } from './bus.js';
import type { DefinitionsPort } from './definitions.js';
import type { JsonPort } from './json.js';
import type { PricesPort } from './prices.js';
import type { QueuesPort } from './queues.js';
import type { TargetsPort } from './targets.js';
import type { VaultsPort } from './vaults.js';
import type { WebhookPort } from './webhook.js';

/** Everything outside the app. The composition root supplies Azure; tests may supply the model. */
export interface Ports {
  clock: Clock;
  log: Log;
  blobs: BlobsPort;
  /** The watchdog's storage. Absent where the installation has none. */
  watchdog?: BlobsPort;
  accounts: AccountsPort;
  definitions: DefinitionsPort;
  batchAt(batchUrl: string): BatchPort;
  prices: PricesPort;
  queues: QueuesPort;
  json: JsonPort;
  targets: TargetsPort;
  vaults: VaultsPort;
  webhook: WebhookPort;
  /** Absent where the installation has no Service Bus of its own. */
  bus?: { port: BusPort; requestQueue: string; rejectedQueue: string };
  /** Hears each entry as it is journalled. */
  onJournal?(entry: JournalEntry): void;
}
