// Plays every Prometheus and every JSON server that the config's signals name.
import { Hono } from 'hono';
import { type Clock, isoTime, SECOND } from '../../../core/clock.js';
import { isManagedPrometheus } from '../../../core/ports/json.js';
import { http, type HttpAddress } from '../../../signals/http.js';
import { prometheus, queryUrl } from '../../../signals/prometheus.js';
import { isFrom } from '../../../signals/source.js';
import type { Gate } from '../kit/stand-in.js';
import { endpointOf, type OwnedSignal, type Scene, type SignalBoard, STALE_BY, urlOf } from './board.js';
import { stepsOf, withValueAt } from './json-at.js';
import { workspaceId } from './monitor.js';

function urlAskedBy(signal: OwnedSignal): URL | undefined {
  const { address } = signal;
  if (isFrom(prometheus, address)) return queryUrl(urlOf(address).href, address.query);
  const endpoint = endpointOf(signal);
  return endpoint && urlOf(endpoint);
}

function queryResult({ value, fault }: Scene, now: number): object {
  const sample = [
    (fault === 'stale' ? now - STALE_BY : now) / SECOND,
    fault === 'nan' ? 'NaN' : String(value),
  ];
  const instances = fault === 'empty' ? [] : fault === 'series' ? ['a', 'b'] : ['a'];
  const result = instances.map((instance) => ({ metric: { instance }, value: sample }));
  return { status: 'success', data: { resultType: 'vector', result } };
}

function withNumber(
  reply: unknown,
  { path, timePath }: HttpAddress,
  { value, fault }: Scene,
  now: number,
): unknown {
  const [steps, timeSteps] = [stepsOf(path), timePath === undefined ? undefined : stepsOf(timePath)];
  const time = isoTime(fault === 'stale' ? now - STALE_BY : now);
  const dated = timeSteps ? withValueAt(reply, timeSteps, time) : reply;
  if (!steps || fault === 'empty') return dated;
  return withValueAt(dated, steps, fault === 'nan' ? 'NaN' : fault === 'series' ? [value, value] : value);
}

/** A request says in `x-forwarded-host` which server it is meant for. */
export function signalServers(board: SignalBoard, gate: Gate, clock: Clock): Hono {
  async function answer(request: Request): Promise<Response> {
    const host = request.headers.get('x-forwarded-host') ?? '';
    const { pathname, search } = new URL(request.url);
    if (isManagedPrometheus(`https://${host}`)) {
      const refusal = await gate.admit({
        service: 'prometheus',
        authorization: request.headers.get('authorization') ?? undefined,
        action: 'Microsoft.Monitor/accounts/data/metrics/read',
        scope: workspaceId(host),
        write: false,
      });
      if (refusal) return Response.json({ status: 'error' }, { status: refusal.status });
    }
    const asked = (await board.signals()).filter((signal) => {
      const url = urlAskedBy(signal);
      return url?.host === host && url.pathname === pathname && url.search === search;
    });
    if (!asked[0]) return new Response('No signal of the config in force asks for this.', { status: 404 });
    const add = (reply: unknown, signal: OwnedSignal): unknown =>
      isFrom(http, signal.address)
        ? withNumber(reply, signal.address, board.sceneOf(signal), clock.now())
        : queryResult(board.sceneOf(signal), clock.now());
    return board.reply(asked, () => asked.reduce(add, {}));
  }

  return new Hono().get('*', async ({ req }) => {
    const reply = await answer(req.raw);
    reply.headers.set('date', new Date(clock.now()).toUTCString());
    return reply;
  });
}
