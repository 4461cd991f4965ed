// What the app and the watchdog tell each other, through the watchdog's storage.
import { gzipSync } from 'node:zlib';
import type { NotifySettings } from '../../config/notify.js';
import { MINUTE } from '../../core/clock.js';
import type { Condition } from '../../core/journal.js';
import { isFields } from '../../core/plain-data.js';
import type { BlobsPort } from '../../core/ports/blobs.js';
import { decodeVersioned, encodeJson, folderOf, unzipped } from '../../engine/storage/format.js';
import type { Remembered } from '../ownership/origin.js';

export const HEARTBEAT_INTERVAL = 4 * MINUTE;
export const WATCHDOG_INTERVAL = 5 * MINUTE;

/** Longer than a restart or a deployment, and short enough for three of the watchdog's tries in half an hour. */
export const SILENT_AFTER = 15 * MINUTE;

export const HEARTBEATS = 'heartbeats/';
const REPORT = 'watchdog.json';
const VERSION = 1;

export interface WatchedPool extends Remembered {
  /** In Batch. */
  id: string;
  /** In the config, where a replacement has made that another. */
  name?: string;
  createdAt?: number;
  paused?: boolean;
  /** The app knows that Batch has it, and has yet to take it again. */
  lent?: boolean;
  unsizedSince?: number;
}

/** All that it takes to hand an account's pools to Batch when neither the config nor the state can be had. */
export interface Holdings {
  installation: string;
  account: { id: string; name: string };
  batchUrl: string;
  pools: readonly WatchedPool[];
  /** Jobs that a replacement has disabled in order to move them. */
  disabledJobs: readonly { id: string; createdAt: number }[];
}

export interface Heartbeat extends Holdings, NotifySettings {
  /** The start of a pass that could read the account. */
  at: number;
}

/** The watchdog's own sign of life. */
export interface WatchdogReport {
  at: number;
  /** Why Azure keeps it out of an account, by the account's id in lower case. */
  refusals: Record<string, string>;
}

/** What an account's state remembers about its heartbeats. */
export interface WatchdogContact {
  /** The first heartbeat that was tried. */
  since: number;
  triedAt: number;
  /** A digest of the holdings that were last sent to the watchdog. */
  digest?: string;
  failingSince?: number;
  condition?: Condition;
}

export async function writeHeartbeat(blobs: BlobsPort, heartbeat: Heartbeat): Promise<void> {
  const name = `${HEARTBEATS}${heartbeat.installation}/${folderOf(heartbeat.account.id)}.json.gz`;
  await blobs.write(name, gzipSync(encodeJson({ version: VERSION, ...heartbeat })), 'any');
}

export async function readHeartbeat(blobs: BlobsPort, name: string): Promise<Heartbeat | undefined> {
  const blob = await blobs.read(name);
  const isWhole = ({ at, account, pools }: Record<string, unknown>): boolean =>
    typeof at === 'number' && isFields(account) && Array.isArray(pools);
  return blob && decodeVersioned<Heartbeat>(name, unzipped(blob.bytes), VERSION, isWhole);
}

/** The installation that this watchdog has heard from, if it has heard from just one. */
export async function installationHeardFrom(blobs: BlobsPort): Promise<string | undefined> {
  const [only, other] = new Set((await blobs.list(HEARTBEATS)).map((name) => name.split('/')[1]));
  return other === undefined ? only : undefined;
}

export async function writeReport(blobs: BlobsPort, report: WatchdogReport): Promise<void> {
  await blobs.write(REPORT, encodeJson({ version: VERSION, ...report }), 'any');
}

export async function readReport(blobs: BlobsPort): Promise<WatchdogReport | undefined> {
  const blob = await blobs.read(REPORT);
  const isWhole = ({ at, refusals }: Record<string, unknown>): boolean =>
    typeof at === 'number' && isFields(refusals);
  return blob && decodeVersioned<WatchdogReport>(REPORT, blob.bytes, VERSION, isWhole);
}

declare module '../state/state.js' {
  interface AccountState {
    /** Absent where the installation has no watchdog. */
    watchdog?: WatchdogContact;
  }
}
