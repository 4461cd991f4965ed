// Keeps the secrets that a config writes out from being stored a second time, in a rollout's start tasks.
import type { AccountConfig } from '../config/config.js';
import type { Fields } from '../config/definition/values.js';
import { parseSource } from '../config/parse.js';
import { textsIn, writtenSecretsIn } from '../config/written-secrets.js';
import {
  type ConfigPointer,
  mapTexts,
  pointerDigest,
  pointersIn,
} from '../lifecycle/rollout/config-pointer.js';
import type { Revision } from '../lifecycle/rollout/revision.js';
import { withoutSignature } from '../lifecycle/rollout/secrets.js';
import { mayReturnToPrevious, type RolloutState } from '../lifecycle/rollout/state.js';
import { type AccountState, type PoolState, withPoolStates } from '../reconcile/state.js';
import type { ConfigStore, Revision as ConfigRevision } from './config-store.js';
import { UnreadableBlobError } from './format.js';

/** Every text of one config revision, by its digest. */
type Texts = ReadonlyMap<string, string>;

/** All accounts share the revision in force, which is then parsed once. */
const textsByRevision = new WeakMap<ConfigRevision, Texts>();
/** Every save asks about the same start tasks. */
const secretsByStartTask = new WeakMap<Fields, ReadonlySet<string>>();

function textsOf(revision: ConfigRevision): Texts {
  let texts = textsByRevision.get(revision);
  if (!texts) {
    const parsed = parseSource(revision.text);
    const strings = new Set('value' in parsed ? textsIn(parsed.value) : []);
    texts = new Map([...strings].map((text) => [pointerDigest(text), text]));
    textsByRevision.set(revision, texts);
  }
  return texts;
}

function secretsOf(startTask: Fields): ReadonlySet<string> {
  const secrets =
    secretsByStartTask.get(startTask) ?? new Set(writtenSecretsIn(startTask).map(({ text }) => text));
  secretsByStartTask.set(startTask, secrets);
  return secrets;
}

/** Looks texts up in the stored revisions of the config. It reads each at most once. */
class ConfigSearch {
  private latest?: number;
  private readonly read = new Map<number, Texts>();

  constructor(private readonly configs: ConfigStore) {}

  /** Tries the newest revisions first, since the oldest are the first to be deleted. */
  async find(digest: string, hint?: number): Promise<{ configRevision: number; text: string } | undefined> {
    const latest = (this.latest ??= (await this.configs.latest())?.revision.revision ?? 0);
    // The one before the latest is what a pass has, if the config changed while it ran.
    for (const configRevision of [latest, hint ?? latest - 1, ...this.read.keys()]) {
      const text = (await this.textsAt(configRevision)).get(digest);
      if (text !== undefined) return { configRevision, text };
    }
    return undefined;
  }

  private async textsAt(number: number): Promise<Texts> {
    let texts = this.read.get(number);
    if (!texts) {
      const revision = await this.configs.revision(number).catch((error: unknown) => {
        if (error instanceof UnreadableBlobError) return undefined;
        throw error;
      });
      texts = revision ? textsOf(revision) : new Map<string, string>();
      this.read.set(number, texts);
    }
    return texts;
  }
}

/** A secret that no config revision has, as in the start task that a pool came with, has to stay. */
async function withPointers(startTask: Fields, search: ConfigSearch): Promise<Fields> {
  const pointers = new Map<unknown, ConfigPointer>();
  for (const text of secretsOf(startTask)) {
    const digest = pointerDigest(text);
    const found = await search.find(digest);
    if (found) pointers.set(text, { configRevision: found.configRevision, digest });
  }
  return mapTexts(startTask, (text, field) => {
    const pointer = pointers.get(text);
    if (!pointer || typeof text !== 'string') return text;
    return field.endsWith('Url') ? { ...pointer, link: withoutSignature(text) } : pointer;
  });
}

async function withTexts(startTask: Fields, search: ConfigSearch): Promise<Fields> {
  const texts = new Map<string, string | undefined>();
  for (const { digest, configRevision } of pointersIn(startTask))
    texts.set(digest, (await search.find(digest, configRevision))?.text);
  return mapTexts(startTask, (one) =>
    typeof one === 'string' ? one : (texts.get(one.digest) ?? { ...one, lost: true }),
  );
}

/** Passes through `change` each start task that `isDue`, of the goal and of the revision before it. */
async function mapStartTasks(
  state: AccountState,
  isDue: (startTask: Fields, rollout: RolloutState) => boolean,
  change: (startTask: Fields) => Promise<Fields>,
): Promise<AccountState> {
  const changed: PoolState[] = [];
  for (const pool of state.pools.values()) {
    const { rollout } = pool;
    if (!rollout) continue;
    const { goal, latest } = rollout;
    const due = (revision: Revision | undefined): revision is Revision & { startTask: Fields } =>
      revision?.startTask !== undefined && isDue(revision.startTask, rollout);
    let next = rollout;
    if (due(goal)) next = { ...next, goal: { ...goal, startTask: await change(goal.startTask) } };
    if (latest && due(latest.previous)) {
      const previous = { ...latest.previous, startTask: await change(latest.previous.startTask) };
      next = { ...next, latest: { ...latest, previous } };
    }
    if (next !== rollout) changed.push({ ...pool, rollout: next });
  }
  return changed.length > 0 ? withPoolStates(state, changed) : state;
}

/** Turns an account's state from the form that is stored into the form that a pass works with, and back. */
export class StateSecrets {
  /** Each new config begins a new search, which notices revisions that were deleted or brought back. */
  private readonly searches = new WeakMap<AccountConfig, ConfigSearch>();

  constructor(private readonly configs: ConfigStore) {}

  /** Leaves the pointers of a start task that nobody is about to go back to: old revisions take time to read. */
  restore(account: AccountConfig, stored: AccountState): Promise<AccountState> {
    const isDue = (startTask: Fields, rollout: RolloutState): boolean => {
      const pointers = pointersIn(startTask);
      const needed = startTask === rollout.goal.startTask || mayReturnToPrevious(rollout);
      return needed ? pointers.length > 0 : pointers.some(({ lost }) => lost);
    };
    return mapStartTasks(stored, isDue, (startTask) => withTexts(startTask, this.searchFor(account)));
  }

  remove(account: AccountConfig, state: AccountState): Promise<AccountState> {
    return mapStartTasks(
      state,
      (startTask) => secretsOf(startTask).size > 0,
      (startTask) => withPointers(startTask, this.searchFor(account)),
    );
  }

  private searchFor(account: AccountConfig): ConfigSearch {
    const search = this.searches.get(account) ?? new ConfigSearch(this.configs);
    this.searches.set(account, search);
    return search;
  }
}
