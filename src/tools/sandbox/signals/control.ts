// The control calls that show and set signals.
import { z } from 'zod';
import { InputError } from '../../../core/errors.js';
import { listSome, sameName } from '../../../core/text.js';
import { http } from '../../../signals/http.js';
import { isFrom } from '../../../signals/source.js';
import { FAULTS, isPlayed, type OwnedSignal, type Scene, type SignalBoard } from './board.js';
import { stepsOf } from './json-at.js';

export const signalBody = z
  .strictObject({
    signal: z.string(),
    pool: z.string().optional(),
    value: z.number().optional(),
    fault: z.enum(FAULTS).optional(),
    body: z.unknown().optional(),
  })
  .refine(
    ({ value, fault, body }) => [value, fault, body].some((given) => given !== undefined),
    'Give value, fault or body.',
  );

export async function listSignals(board: SignalBoard): Promise<object[]> {
  return (await board.signals()).map((signal) => ({
    pool: signal.owner,
    signal: signal.name,
    ...board.sceneOf(signal),
    reads: board.readsOf(signal),
  }));
}

function whyNotPlayed(signal: OwnedSignal, { fault, body }: Scene): string | undefined {
  const { address } = signal;
  if (!isPlayed(signal))
    return 'is on this machine or at a private address, so it is read from its own server';
  if (!isFrom(http, address) || body !== undefined) return undefined;
  if (fault === 'stale' && !address.timePath) return 'has no timePath, so it cannot be stale';
  const searches = [address.path, address.timePath ?? '$'].some((path) => !stepsOf(path));
  return searches && !fault
    ? 'has a path that searches the reply; give the whole reply as "body"'
    : undefined;
}

/** `named` are the signals of that name. A fault lasts until the next call, and the value outlasts it. */
export function setSignal(
  board: SignalBoard,
  named: readonly OwnedSignal[],
  call: z.output<typeof signalBody>,
): void {
  const { pool, value, fault, body } = call;
  const meant = named.filter(({ owner }) => sameName(owner, pool ?? owner));
  const [signal] = meant;
  if (!signal || meant.some(({ key }) => key !== signal.key)) {
    const owners = listSome(
      named.map(({ owner }) => owner),
      5,
    );
    throw new InputError(`Signal ${call.signal} is named by ${owners}. Give one of them as "pool".`);
  }
  const scene = { value: value ?? board.sceneOf(signal).value, fault, body };
  const why = whyNotPlayed(signal, scene);
  if (why) throw new InputError(`Signal ${signal.name} ${why}.`);
  board.set(signal, scene);
}
