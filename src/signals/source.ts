import type { SourceSettings } from '../config/watched.js';
import type { JsonPort } from '../core/ports/json.js';
import type { QueueDepth, QueuesPort, SignalAddress } from '../core/ports/queues.js';
import type { Right } from '../core/rights.js';

/** All that a source may reach. */
export interface SourceTools {
  queues: QueuesPort;
  json: JsonPort;
  /** The value of the Key Vault secret at this URL. */
  secret(url: string): Promise<string>;
  now: number;
}

/** A kind of demand outside Batch. A new one is a file like http.ts, and a line in sources.ts. */
export interface SignalSource<Address extends SignalAddress = SignalAddress> extends SourceSettings<Address> {
  /** The kinds of address that it makes. Addresses are stored, so a kind is never renamed. */
  kinds: readonly Address['kind'][];
  /** What a person calls it. It holds no secret. */
  nameOf(address: Address): string;
  /** Fails with `AzureError` where there is no count. It never answers zero in its place. */
  read(address: Address, tools: SourceTools): Promise<QueueDepth>;
  /** What `doctor` checks and `deploy` grants, where it is read as the app. */
  right?(address: Address): Pick<Right, 'action' | 'scope' | 'within' | 'role'> | undefined;
}

export function isFrom<Address extends SignalAddress>(
  source: SignalSource<Address>,
  address: SignalAddress,
): address is Address {
  return source.kinds.includes(address.kind);
}
