// The pools and jobs that the smoke test works on, and their removal.
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { BatchConnection } from '../src/azure/batch/connection.js';
import { azureBatch } from '../src/azure/batch/index.js';
import type { AzureContext } from '../src/azure/context.js';
import type { NodeInfo, PoolInfo } from '../src/core/batch.js';
import { MINUTE, SECOND } from '../src/core/clock.js';
import { isFailure, messageOf } from '../src/core/errors.js';
import type { BatchPort } from '../src/core/ports/batch.js';

const POLL = 10 * SECOND;
const PATIENCE = 20 * MINUTE;

const virtualMachineConfiguration = {
  imageReference: { publisher: 'canonical', offer: 'ubuntu-24_04-lts', sku: 'server' },
  nodeAgentSKUId: 'batch.node.ubuntu 24.04',
};

/** What Azure did, beside what poolkeeper's model does. */
export interface Finding {
  question: string;
  azure: string;
  model: string;
}

interface Setting {
  context: AzureContext;
  batchUrl: string;
  vmSize: string;
  wait(ms: number): Promise<void>;
}

export class Bench {
  readonly prefix = `poolkeeper-smoke-${randomBytes(4).toString('hex')}`;
  readonly batch: BatchPort;
  private readonly connection: BatchConnection;
  private readonly made: ['job' | 'pool', string][] = [];

  constructor(readonly setting: Setting) {
    this.batch = azureBatch(setting.context, setting.batchUrl);
    this.connection = new BatchConnection(setting.context, setting.batchUrl);
  }

  /** For the calls that poolkeeper itself never makes. */
  post(path: string[], body: object): Promise<unknown> {
    return this.connection.read(`POST /${path.join('/')}`, z.unknown(), { method: 'POST', path, body });
  }

  get(path: string[]): Promise<unknown> {
    return this.connection.read(`GET /${path.join('/')}`, z.unknown(), { method: 'GET', path });
  }

  addPool(name: string, fields: object): Promise<string> {
    return this.add('pool', name, { vmSize: this.setting.vmSize, virtualMachineConfiguration, ...fields });
  }

  addJob(name: string, poolId: string): Promise<string> {
    return this.add('job', name, { poolInfo: { poolId } });
  }

  async until<T>(what: string, look: () => Promise<T | false | undefined>): Promise<T> {
    for (let waited = 0; waited <= PATIENCE; waited += POLL) {
      const seen = await look().catch((error: unknown) => {
        if (!isFailure(error, 'throttled', 'unavailable')) throw error;
      });
      if (seen) return seen;
      await this.setting.wait(POLL);
    }
    throw new Error(`Waited ${PATIENCE / MINUTE} minutes in vain for ${what}.`);
  }

  steady(poolId: string): Promise<PoolInfo> {
    return this.until('the pool to be steady', async () => {
      const pool = await this.batch.getPool(poolId);
      return pool.allocation === 'steady' && pool;
    });
  }

  node(poolId: string, what: string, fits: (node: NodeInfo) => boolean): Promise<NodeInfo> {
    return this.until(what, async () => (await this.batch.listNodes(poolId)).find(fits));
  }

  /** Deletes all that was made, and gives what could not be. */
  async cleanUp(): Promise<string[]> {
    const left: string[] = [];
    for (const [kind, id] of this.made.splice(0).reverse()) {
      await this.connection
        .command(`delete ${kind} ${id}`, (client) =>
          kind === 'job' ? client.job.deleteMethod(id) : client.pool.deleteMethod(id),
        )
        .catch((error: unknown) => isFailure(error, 'notFound') || left.push(messageOf(error)));
    }
    return left;
  }

  private async add(kind: 'job' | 'pool', name: string, fields: object): Promise<string> {
    const id = `${this.prefix}-${name}`;
    // Noted first: a call that times out may have taken effect.
    this.made.push([kind, id]);
    await this.post([`${kind}s`], { id, ...fields });
    return id;
  }
}
