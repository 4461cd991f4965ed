import hostJson from '../../../host.json' with { type: 'json' };
import type { Clock } from '../../core/clock.js';
import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { Deliveries, type MessageSource } from './deliveries.js';
import { loadFunctions, type RegisteredFunction } from './functions-core.js';
import { httpRoutes } from './http-routes.js';
import { Timers } from './timers.js';

interface HostOptions {
  clock: Clock;
  log: Log;
  /** Without it, Service Bus triggers never fire. */
  messages?: MessageSource;
  /** The one function to run, as on an instance of Flex Consumption. */
  only?: string;
}

/** Does the work of the Azure Functions host for one app. A process may hold several. */
export class LocalHost {
  readonly functions: readonly RegisteredFunction[];
  readonly timers: Timers;
  readonly fetch: (request: Request) => Promise<Response>;
  private readonly only?: string;
  private readonly deliveries: Deliveries[];
  private readonly running = new Set<Promise<unknown>>();

  /** `startUp` registers the functions, through `@azure/functions`. */
  constructor(startUp: () => void, { clock, log, messages, only }: HostOptions) {
    const { http, serviceBus } = hostJson.extensions;
    this.only = only;
    this.functions = loadFunctions(startUp, log).map((target) => this.watched(target, log));
    this.timers = new Timers(this.triggeredBy('timerTrigger'), clock);
    this.fetch = httpRoutes(this.triggeredBy('httpTrigger'), http.routePrefix);
    this.deliveries = this.triggeredBy('serviceBusTrigger').flatMap((target) =>
      messages ? new Deliveries(target, messages, serviceBus.maxConcurrentCalls, log) : [],
    );
  }

  /** Resolves once the invocations that are running now have ended. */
  async settle(): Promise<void> {
    await Promise.allSettled(this.running);
  }

  /** Resolves once every message that can be delivered has been. */
  async drain(): Promise<void> {
    await Promise.all(this.deliveries.map((deliveries) => deliveries.drain()));
  }

  /** Takes no more messages, and lets what is running finish. */
  async stop(): Promise<void> {
    await Promise.all(this.deliveries.map((deliveries) => deliveries.stop()));
    await this.settle();
  }

  private triggeredBy(type: string): RegisteredFunction[] {
    return this.functions.filter(
      ({ name, trigger }) => trigger.type === type && name === (this.only ?? name),
    );
  }

  private watched(target: RegisteredFunction, log: Log): RegisteredFunction {
    return {
      ...target,
      invoke: async (data, metadata) => {
        const invocation = target.invoke(data, metadata);
        this.running.add(invocation);
        try {
          return await invocation;
        } catch (error) {
          log.error(`Function ${target.name} failed: ${messageOf(error)}`);
          throw error;
        } finally {
          this.running.delete(invocation);
        }
      },
    };
  }
}
