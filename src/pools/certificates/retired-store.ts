// Finds the pools that still refer to Batch's own certificate store. Today's API shows that only by refusing
// them, and only then is the old version asked which certificates they are.
import { CERTIFICATE_RETIRED, type PoolInfo } from '../../core/batch.js';
import { AzureError } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { attempt } from '../../core/reading.js';
import { sameName } from '../../core/text.js';

interface RefusedPool {
  id: string;
  /** The finding stands until the pool changes. */
  etag: string;
  /** None where they could not be read. */
  thumbprints: readonly string[];
}

export function isRefusedForCertificates(error: unknown): boolean {
  return error instanceof AzureError && error.code === CERTIFICATE_RETIRED;
}

/** Lives for one pass. */
export class RetiredStoreWatch {
  /** Notes refusals, and lists pools with the references that earlier passes found. */
  readonly batch: BatchPort;
  private readonly refused = new Set<string>();
  private listed?: readonly PoolInfo[];

  constructor(
    private readonly port: BatchPort,
    private readonly before: readonly RefusedPool[] = [],
  ) {
    this.batch = new Proxy(port, {
      get: (_, method: keyof BatchPort) =>
        method === 'listPools' ? () => this.listPools() : (...args: unknown[]) => this.call(method, args),
    });
  }

  /** What to store. It never fails. */
  async findings(): Promise<readonly RefusedPool[] | undefined> {
    const { listed, refused, before } = this;
    if (refused.size + before.length === 0) return undefined;
    if (!listed) return before;
    const standing = before.filter(({ id, etag }) =>
      listed.some((pool) => sameName(pool.id, id) && (pool.etag === etag || pool.unreadable !== undefined)),
    );
    const isAmong = (some: readonly RefusedPool[], id: string): boolean =>
      some.some((one) => sameName(one.id, id));
    const doubtful = listed.filter(
      ({ id }) => (refused.has(id.toLowerCase()) || isAmong(before, id)) && !isAmong(standing, id),
    );
    const all = [...standing, ...(doubtful.length > 0 ? await this.lookUp(doubtful) : [])];
    return all.length > 0 ? all : undefined;
  }

  /** Where the old version does not answer, a refusal is proof enough, and a pool that has changed is tried again. */
  private async lookUp(pools: readonly PoolInfo[]): Promise<RefusedPool[]> {
    const holders = await attempt(() => this.port.listCertificateReferences());
    return pools.flatMap(({ id, etag }) => {
      if (!holders.known) return this.refused.has(id.toLowerCase()) ? { id, etag, thumbprints: [] } : [];
      const holder = holders.value.find(({ poolId }) => sameName(poolId, id));
      return holder ? { id, etag, thumbprints: holder.thumbprints } : [];
    });
  }

  private async listPools(): Promise<PoolInfo[]> {
    const pools = await this.port.listPools();
    this.listed = pools;
    if (this.before.length === 0) return pools;
    return pools.map((pool) => {
      const found = this.before.find(({ id }) => sameName(id, pool.id));
      return found ? { ...pool, certificateReferences: found.thumbprints } : pool;
    });
  }

  private call(method: keyof BatchPort, args: unknown[]): Promise<unknown> {
    return (this.port[method] as (...given: unknown[]) => Promise<unknown>)(...args).catch(
      (error: unknown) => {
        if (isRefusedForCertificates(error)) this.refused.add(String(args[0]).toLowerCase());
        throw error;
      },
    );
  }
}

declare module '../state/state.js' {
  interface AccountState {
    refusedForCertificates?: readonly RefusedPool[];
  }
}
