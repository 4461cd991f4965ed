// What the sandbox's signals show. Each is at 0 until a control call sets it.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Config, entriesOf } from '../../../config/config.js';
import { type Watched, watchedBy } from '../../../config/watched.js';
import { isNearby } from '../../../core/addresses.js';
import { HOUR, SECOND } from '../../../core/clock.js';
import { parseSecretUrl } from '../../../core/vault-address.js';
import type { Endpoint } from '../../../signals/endpoint.js';

export const FAULTS = ['empty', 'nan', 'stale', 'series', 'huge', 'slow', 'down', 'redirect'] as const;

/** How old the samples of a `stale` signal are. */
export const STALE_BY = 48 * HOUR;

export interface Scene {
  value: number;
  fault?: (typeof FAULTS)[number];
  /** The whole reply, in place of one that is made up. */
  body?: unknown;
}

/** With the pool entry or the target that names it. */
export type OwnedSignal = Watched & { owner: string };

export function signalsIn(config: Config | undefined): OwnedSignal[] {
  const owners = [...[...(config?.accounts.values() ?? [])].flatMap(entriesOf), ...(config?.targets ?? [])];
  return owners.flatMap(({ name: owner, scale }) =>
    watchedBy(scale).flatMap((one) => (one.noun === 'signal' ? { ...one, owner } : [])),
  );
}

/** A URL that is kept in Key Vault is made up from the secret's name. */
export function urlOf({ url }: Endpoint): URL {
  return new URL(typeof url === 'string' ? url : `https://${parseSecretUrl(url.keyVault)?.name}.example/`);
}

export function endpointOf({ address }: Watched): Endpoint | undefined {
  return 'url' in address ? (address as Endpoint) : undefined;
}

/** One on this machine or at a private address is read from its real server. */
export function isPlayed(signal: Watched): boolean {
  const endpoint = endpointOf(signal);
  return !endpoint || !isNearby(urlOf(endpoint).hostname);
}

export class SignalBoard {
  private readonly scenes = new Map<string, Scene>();
  private readonly reads = new Map<string, number>();

  /** @param config is replaced once there is an app, whose config can change */
  constructor(public config: () => Promise<Config | undefined>) {}

  async signals(): Promise<OwnedSignal[]> {
    return signalsIn(await this.config()).filter(isPlayed);
  }

  set({ key }: Watched, scene: Scene): void {
    this.scenes.set(key, scene);
  }

  sceneOf({ key }: Watched): Scene {
    return this.scenes.get(key) ?? { value: 0 };
  }

  readsOf({ key }: Watched): number {
    return this.reads.get(key) ?? 0;
  }

  /** Answers one request, which asks for these signals. `makeUp` gives the body where no scene has another idea. */
  async reply(asked: readonly Watched[], makeUp: () => unknown): Promise<Response> {
    for (const key of new Set(asked.map((signal) => signal.key)))
      this.reads.set(key, (this.reads.get(key) ?? 0) + 1);
    const scenes = asked.map((signal) => this.sceneOf(signal));
    const has = (fault: Scene['fault']): boolean => scenes.some((scene) => scene.fault === fault);
    if (has('slow')) await sleep(10 * SECOND, undefined, { ref: false });
    if (has('down')) return new Response('The service is unavailable.', { status: 503 });
    if (has('redirect')) return new Response(null, { status: 302, headers: { location: '/moved' } });
    const { body = makeUp() } = scenes.find((scene) => scene.body !== undefined) ?? {};
    const padding = has('huge') ? ' '.repeat(2 ** 21) : '';
    return new Response(JSON.stringify(body) + padding, { headers: { 'content-type': 'application/json' } });
  }
}
