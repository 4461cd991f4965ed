// Releasing pools straight through Batch, for when the app is down.
import { type AccountConfig, configOfPool, entriesOf } from '../../config/config.js';
import type { PoolInfo } from '../../core/batch.js';
import type { Clock } from '../../core/clock.js';
import { InputError, isFailure, messageOf } from '../../core/errors.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { listSome, nearest, sameName } from '../../core/text.js';
import { paceCalls } from '../../pools/calls/batch-calls.js';
import { release } from '../../pools/ownership/hand-back.js';
import { type NativeAutoscale, ownerOf, readMarks } from '../../pools/ownership/marks.js';
import { additionsIn } from '../../pools/ownership/safe-formula.js';
import { describeSizing, type Sizing } from '../../pools/ownership/sizing-after.js';
import { nameOf } from '../../pools/state/metadata.js';
import type { SurveyPorts } from './survey.js';

/** An account of a config, or one that is known by its id alone. */
export type Place = AccountConfig | Pick<AccountConfig, 'id' | 'name'>;

export interface ReleaseResult {
  pool: string;
  account: string;
  /** `unmanaged`: there was nothing to release. `waiting`: run it again. */
  outcome: 'released' | 'unmanaged' | 'waiting' | 'failed';
  detail: string;
  /** The formula that Batch now runs, and the lines of it that were added to the pool's own. */
  restored?: NativeAutoscale;
  added?: string[];
  nodesPutBack?: string[];
}

export interface ReleaseStep {
  pool: string;
  /** One try at releasing it. */
  run(): Promise<ReleaseResult>;
}

interface ReleaseOptions {
  clock: Clock;
  /** Go ahead though queue workers may hold messages. */
  force?: boolean;
}

interface Candidate {
  place: Place;
  batch: BatchPort;
  info: PoolInfo;
}

const ON_WORKERS =
  'It loses no node, since its queue workers may hold messages: let it shrink yourself once the queues are empty';

function sizingOf({ autoScale, target }: PoolInfo): Sizing {
  return autoScale ? { kind: 'formula', autoScale } : { kind: 'fixed', size: target };
}

function stepFor({ place, batch, info: { id } }: Candidate, { clock, force }: ReleaseOptions): ReleaseStep {
  const nodesPutBack: string[] = [];
  const result = (outcome: ReleaseResult['outcome'], detail: string): ReleaseResult => ({
    pool: id,
    account: place.name,
    outcome,
    detail,
    nodesPutBack,
  });
  let begun = false;
  const run = async (): Promise<ReleaseResult> => {
    try {
      const info = await batch.getPool(id);
      const options = { now: clock.now(), behindTheApp: true, workersMayGo: force };
      const { sizing, waiting, ...progress } = await release(batch, info, options);
      nodesPutBack.push(...progress.nodesPutBack);
      begun ||= (sizing ?? waiting) !== undefined;
      if (waiting) return result('waiting', waiting);
      // A running app may have finished what an earlier try began.
      const final = sizing ?? sizingOf(info);
      if (!begun) return result('unmanaged', 'poolkeeper does not manage it');
      const restored = final.kind === 'formula' ? final.autoScale : undefined;
      const added = additionsIn(restored?.formula ?? '');
      const workers = readMarks(info.metadata).terms?.workers && !force ? `. ${ON_WORKERS}` : '';
      return { ...result('released', describeSizing(final) + workers), restored, added };
    } catch (error) {
      if (isFailure(error, 'notFound')) return result('unmanaged', 'the pool has been deleted');
      const transient = isFailure(error, 'unavailable', 'throttled', 'changed', 'conflict');
      return result(transient ? 'waiting' : 'failed', messageOf(error));
    }
  };
  return { pool: id, run };
}

function named(name: string, candidates: readonly Candidate[]): Candidate {
  const hasKey = ({ place, info }: Candidate): boolean =>
    'pools' in place &&
    entriesOf(place).some((entry) => sameName(entry.name, name) && sameName(entry.id, info.id));
  const byId = candidates.filter(({ info }) => sameName(info.id, name));
  const [only, ...others] = byId.length > 0 ? byId : candidates.filter(hasKey);
  if (only && others.length === 0) return only;
  if (only) {
    const accounts = listSome([only, ...others].map(({ place }) => place.name));
    throw new InputError(`Pool "${name}" is in accounts ${accounts}. Say which with --account.`);
  }
  const meant = nearest(
    name,
    candidates.map(({ info }) => info.id),
  );
  throw new InputError(`There is no pool "${name}".${meant ? ` Did you mean "${meant}"?` : ''}`);
}

export interface ReleasePlan {
  steps: ReleaseStep[];
  /** Why accounts could not be read. The others' pools are released all the same. */
  unread: string[];
  /** Marked pools that the config does not match, and which may be another installation's. */
  passedOver: string[];
}

/** With no `names`: every marked pool that the config matches or, without a config, that the account has. */
export async function planRelease(
  ports: Pick<SurveyPorts, 'accounts' | 'batchAt'>,
  places: readonly Place[],
  names: readonly string[],
  options: ReleaseOptions,
): Promise<ReleasePlan> {
  const unread: string[] = [];
  const read = async (place: Place): Promise<Candidate[]> => {
    try {
      const { batch } = paceCalls(ports.batchAt((await ports.accounts.getAccount(place.id)).batchUrl));
      return (await batch.listPools()).map((info) => ({ place, batch, info }));
    } catch (error) {
      if (places.length === 1) throw error;
      unread.push(`Account ${place.name}: ${messageOf(error)}`);
      return [];
    }
  };
  const candidates = (await Promise.all(places.map(read))).flat();
  if (names.length > 0) {
    const chosen = new Set(names.map((name) => named(name, candidates)));
    return { steps: [...chosen].map((pool) => stepFor(pool, options)), unread, passedOver: [] };
  }
  const marked = candidates.filter(({ info }) => ownerOf(info.metadata) !== undefined);
  const matched = ({ place, info }: Candidate): boolean =>
    !('pools' in place) || !!configOfPool(place, nameOf(info.metadata) ?? info.id);
  const others = marked.filter((pool) => !matched(pool));
  return {
    steps: marked.filter(matched).map((pool) => stepFor(pool, options)),
    unread,
    passedOver: others.map(({ info }) => info.id),
  };
}
