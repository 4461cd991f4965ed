import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TokenCredential } from '@azure/identity';
import { USER_AGENT } from '../../../azure/client-options.js';
import { type Random, seededRandom } from '../../../core/random.js';
import type { BatchApi, Call, Gate, Omission, Refusal, Service } from './stand-in.js';
import { mintToken, perService, serviceOfScope, TOKEN_LIFETIME } from './tokens.js';

/** `app` and `watchdog` are poolkeeper's own identities; `user` is whoever holds the tokens that the sandbox prints. */
export const CALLERS = ['app', 'watchdog', 'user'] as const;
type Caller = (typeof CALLERS)[number];

function perCaller<T>(make: (caller: Caller) => T): Record<Caller, T> {
  return { app: make('app'), watchdog: make('watchdog'), user: make('user') };
}

function noVersions(): Record<BatchApi, Set<string>> {
  return { batch: new Set(), batchManagement: new Set() };
}

interface Fault {
  service: Service | 'prices';
  /** The part of the service's requests that it strikes, from 0 to 1. */
  share: number;
  /** With neither a status nor a latency, 503. */
  status?: number;
  /** Real time. */
  latencyMs?: number;
  /** Everyone, if left out. */
  caller?: Caller;
  /** Reads get through. */
  onlyWrites?: boolean;
}

interface Right {
  /** `*` stands for any text. */
  action: string;
  /** The resource and all that is under it; everywhere if left out. */
  scope?: string;
}

function reaches(right: Right, scope: string): boolean {
  return right.scope === undefined || `${scope}/`.toLowerCase().startsWith(`${right.scope}/`.toLowerCase());
}

function covers(right: Right, call: Call): boolean {
  const action = right.action.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*');
  return reaches(right, call.scope) && new RegExp(`^${action}$`, 'i').test(call.action);
}

/** Entra, role-based access control and injected faults, for all the stand-ins at once. */
export class SandboxGate implements Gate {
  /** Every request, refused or not. */
  readonly requests = perService(() => 0);
  /** The versions that have been sent. */
  readonly apiVersions = noVersions();
  /** Those that poolkeeper sent. Its commands hold the user's tokens, so the user agent tells. */
  readonly poolkeeperApiVersions = noVersions();
  /** The actions that each caller has tried. */
  readonly actions = perCaller(() => new Set<string>());
  /** How many writes each caller has tried. */
  readonly writes = perCaller(() => perService(() => 0));
  readonly tokens = perCaller((caller) => perService((service) => mintToken(service, caller)));
  omissions: readonly Omission[] = [];

  private faults: readonly Fault[] = [];
  private readonly revoked = new Set<Right>();
  private readonly random: Random;
  private readonly closing = new AbortController();

  constructor(seed = 1) {
    this.random = seededRandom(seed);
    setMaxListeners(0, this.closing.signal);
  }

  /** Gives each service's scope its own token, so that a client which asks for the wrong scope is refused. */
  credential(caller: Caller = 'app'): TokenCredential {
    return {
      getToken: (scopes) => {
        const service = serviceOfScope([scopes].flat()[0] ?? '');
        if (!service) return Promise.reject(new Error(`The sandbox has no service for ${String(scopes)}.`));
        const token = this.tokens[caller][service];
        return Promise.resolve({ token, expiresOnTimestamp: Date.now() + TOKEN_LIFETIME });
      },
    };
  }

  setFaults(faults: readonly Fault[]): void {
    this.faults = faults;
  }

  /** Takes a right away from every caller, until the function that it returns is called. */
  revoke(right: Right): () => void {
    this.revoked.add(right);
    return () => void this.revoked.delete(right);
  }

  /** The actions that have been taken away on a resource. */
  revokedAt(scope: string): string[] {
    return [...this.revoked].filter((right) => reaches(right, scope)).map(({ action }) => action);
  }

  async admit(call: Call): Promise<Refusal | undefined> {
    this.requests[call.service]++;
    const token = /^Bearer +(\S+)$/i.exec(call.authorization ?? '')?.[1];
    const caller = CALLERS.find((who) => this.tokens[who][call.service] === token);
    if (!caller) return { status: 401 };
    if (call.api?.version) {
      const { name, version, userAgent } = call.api;
      this.apiVersions[name].add(version);
      if (userAgent?.includes(USER_AGENT)) this.poolkeeperApiVersions[name].add(version);
    }
    this.actions[caller].add(call.action);
    if (call.write) this.writes[caller][call.service]++;
    if ([...this.revoked].some((right) => covers(right, call))) return { status: 403 };
    return this.playFaults(call, caller);
  }

  /** The Retail Prices API is open to all, so only faults stand in its way. */
  admitToPrices(): Promise<Refusal | undefined> {
    return this.playFaults({ service: 'prices', write: false }, 'app');
  }

  /** Ends the delays that requests are waiting out. */
  close(): void {
    this.closing.abort();
  }

  private async playFaults(
    {
      service,
      write,
      timeoutMs = Infinity,
    }: { service: Fault['service']; write: boolean; timeoutMs?: number },
    caller: Caller,
  ): Promise<Refusal | undefined> {
    const struck = this.faults
      .filter(
        (fault) =>
          fault.service === service && (fault.caller ?? caller) === caller && (write || !fault.onlyWrites),
      )
      .filter((fault) => this.random() < fault.share);
    for (const { latencyMs, status = latencyMs === undefined ? 503 : undefined } of struck) {
      if (latencyMs)
        await sleep(Math.min(latencyMs, timeoutMs), undefined, { signal: this.closing.signal }).catch(
          () => {},
        );
      if (latencyMs && latencyMs > timeoutMs) return { status: 500, timedOut: true };
      if (status) return status === 429 ? { status, retryAfterSeconds: 1 } : { status };
    }
    return undefined;
  }
}
