// Every source of demand. The config's schema, the observer, `doctor` and `deploy` all go by this list.
import type { SignalAddress } from '../core/ports/queues.js';
import type { Right } from '../core/rights.js';
import { azureMonitor } from './azure-monitor.js';
import { http } from './http.js';
import { prometheus } from './prometheus.js';
import { serviceBus } from './service-bus.js';
import type { SignalSource } from './source.js';
import { storageQueue } from './storage-queue.js';

export const SOURCES: readonly SignalSource[] = [serviceBus, storageQueue, prometheus, azureMonitor, http];

export function sourceOf({ kind }: SignalAddress): SignalSource {
  const source = SOURCES.find(({ kinds }) => kinds.includes(kind));
  if (!source) throw new Error(`This release has no source of the kind "${kind}".`);
  return source;
}

export function rightToRead(address: SignalAddress): Right | undefined {
  const source = sourceOf(address);
  const right = source.right?.(address);
  const verb = source.noun === 'queue' ? 'count the messages in' : 'read';
  return right && { ...right, why: `${verb} ${source.nameOf(address)}`, write: false };
}
