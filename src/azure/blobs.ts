import { Agent as PlainAgent } from 'node:http';
import { buffer } from 'node:stream/consumers';
import {
  BlobServiceClient,
  type BlobRequestConditions,
  type ContainerClient,
  type StoragePipelineOptions,
} from '@azure/storage-blob';
import { AzureError, isFailure } from '../core/errors.js';
import {
  LEASE_SECONDS,
  type BlobsPort,
  type Lease,
  type StoredBlob,
  type WriteCondition,
} from '../core/ports/blobs.js';
import { USER_AGENT } from './client-options.js';
import type { AzureContext } from './context.js';
import { asAzureError } from './failure.js';

/** `url` is the blob service's, reached with the context's identity. */
export type StorageAddress = { url: string } | { connectionString: string };

const NOT_MODIFIED = 304;
/** Storage answers 409 to these, though each means that a condition or a lease does not hold. */
const CHANGED = /^(BlobAlreadyExists|Lease\w+)$/;
const PLAIN_HTTP = /(Protocol=http(;|$)|BlobEndpoint=http:|UseDevelopmentStorage=true)/i;

function connect(context: AzureContext, address: StorageAddress): BlobServiceClient {
  const plain = 'connectionString' in address && PLAIN_HTTP.test(address.connectionString);
  // The SDK hands `agent` on to its pipeline, though its type does not say so.
  const options: StoragePipelineOptions & { agent: PlainAgent } = {
    agent: plain ? new PlainAgent({ keepAlive: true }) : context.agent,
    // A repeated write would trip over its own first try, or append twice.
    retryOptions: { maxTries: 1 },
    userAgentOptions: { userAgentPrefix: USER_AGENT },
  };
  return 'url' in address
    ? new BlobServiceClient(address.url, context.credential, options)
    : BlobServiceClient.fromConnectionString(address.connectionString, options);
}

function translate(error: unknown, what: string): AzureError {
  const { kind, message, status, retryAfterMs, code: bodyCode } = asAzureError(error, what);
  // A reply without a body has its code only in a header.
  const code = (error as { details?: { errorCode?: string } } | undefined)?.details?.errorCode ?? bodyCode;
  return new AzureError(CHANGED.test(code ?? '') ? 'changed' : kind, message, { code, status, retryAfterMs });
}

function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof AzureError && codes.includes(error.code ?? '');
}

/** For `catch`: these codes are an answer, and any other failure is passed on. */
function allow(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };
}

/** For `catch` on creating a blob. Whoever loses a race to do so may be told 409 or 412, under several codes. */
function allowExisting(error: unknown): void {
  if (!isFailure(error, 'changed')) throw error;
}

function conditionsFor(condition: WriteCondition): BlobRequestConditions {
  if (condition === 'any') return {};
  return condition === 'absent' ? { ifNoneMatch: '*' } : { ifMatch: condition.etag };
}

function etagOf(reply: { etag?: string }): string {
  if (!reply.etag) throw new Error('the reply has no ETag');
  return reply.etag;
}

/** One container of Blob Storage. The first write creates it where it is missing. */
export class AzureBlobs implements BlobsPort {
  private readonly container: ContainerClient;

  constructor(
    private readonly context: AzureContext,
    address: StorageAddress,
    container: string,
  ) {
    this.container = connect(context, address).getContainerClient(container);
  }

  async read(name: string, cached?: StoredBlob): Promise<StoredBlob | undefined> {
    try {
      return await this.call(`read blob ${name}`, async (abortSignal) => {
        const options = { abortSignal, conditions: { ifNoneMatch: cached?.etag } };
        const reply = await this.container.getBlobClient(name).download(0, undefined, options);
        if (!reply.readableStreamBody) throw new Error('the reply has no body');
        return { bytes: await buffer(reply.readableStreamBody), etag: etagOf(reply) };
      });
    } catch (error) {
      if (error instanceof AzureError && error.status === NOT_MODIFIED) return cached;
      return allow('BlobNotFound', 'ContainerNotFound')(error);
    }
  }

  write(name: string, bytes: Uint8Array, condition: WriteCondition): Promise<string> {
    return this.callInContainer(`write blob ${name}`, async (abortSignal) => {
      const options = { abortSignal, conditions: conditionsFor(condition) };
      return etagOf(await this.container.getBlockBlobClient(name).upload(bytes, bytes.length, options));
    });
  }

  async append(name: string, bytes: Uint8Array): Promise<void> {
    if (bytes.length === 0) return;
    const blob = this.container.getAppendBlobClient(name);
    const add = (): Promise<unknown> =>
      this.callInContainer(`append to blob ${name}`, (abortSignal) =>
        blob.appendBlock(bytes, bytes.length, { abortSignal }),
      );
    if (await add().catch(allow('BlobNotFound'))) return;
    await this.call(`create blob ${name}`, (abortSignal) =>
      blob.create({ abortSignal, conditions: conditionsFor('absent') }),
    ).catch(allowExisting);
    await add();
  }

  async list(prefix: string): Promise<string[]> {
    const names: string[] = [];
    await this.call(`list the blobs under ${prefix}`, async (abortSignal) => {
      for await (const blob of this.container.listBlobsFlat({ prefix, abortSignal })) names.push(blob.name);
    }).catch(allow('ContainerNotFound'));
    return names;
  }

  async remove(name: string): Promise<void> {
    await this.call(`delete blob ${name}`, (abortSignal) =>
      this.container.deleteBlob(name, { abortSignal }),
    ).catch(allow('BlobNotFound', 'ContainerNotFound'));
  }

  async acquireLease(name: string): Promise<Lease | undefined> {
    try {
      return await this.lease(name);
    } catch (error) {
      if (!hasCode(error, 'BlobNotFound')) throw error;
    }
    await this.write(name, new Uint8Array(), 'absent').catch(allowExisting);
    return this.lease(name);
  }

  private async lease(name: string): Promise<Lease | undefined> {
    const client = this.container.getBlobClient(name).getBlobLeaseClient();
    const taken = await this.callInContainer(`take the lease ${name}`, (abortSignal) =>
      client.acquireLease(LEASE_SECONDS, { abortSignal }),
    ).catch(allow('LeaseAlreadyPresent'));
    if (!taken) return undefined;
    return {
      renew: async () => {
        await this.call(`renew the lease ${name}`, (abortSignal) => client.renewLease({ abortSignal }));
      },
      release: async () => {
        await this.call(`release the lease ${name}`, (abortSignal) => client.releaseLease({ abortSignal }));
      },
    };
  }

  private async callInContainer<T>(what: string, send: (signal: AbortSignal) => Promise<T>): Promise<T> {
    try {
      return await this.call(what, send);
    } catch (error) {
      if (!hasCode(error, 'ContainerNotFound')) throw error;
    }
    await this.call(`create container ${this.container.containerName}`, (abortSignal) =>
      this.container.createIfNotExists({ abortSignal }),
    );
    return this.call(what, send);
  }

  private async call<T>(what: string, send: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.context.requestTimeoutMs);
    try {
      return await send(deadline.signal);
    } catch (error) {
      throw translate(error, what);
    } finally {
      clearTimeout(timer);
    }
  }
}
