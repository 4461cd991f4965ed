// What the engine needs to know of a kind of resource. There are two: Batch accounts, and targets.
import type { Condition } from '../core/journal.js';
import type { CommandDefinition } from './commands.js';
import type { Pass } from './pass.js';
import type { SecretStore } from './secret-store.js';
import type { StateFormat } from './states.js';
import type { NewEntry } from './storage/journal.js';

/** Its entry in the config. */
export interface Resource {
  /** In Resource Manager. */
  id: string;
  name: string;
  configRevision?: number;
}

/** A field named `asOf`, at any depth, changes with every pass, and alone is no reason to store the state. */
export interface ResourceState {
  /** The number of the last command taken from the inbox. */
  lastCommand: number;
  /** When a pass last finished. */
  asOf?: number;
}

export interface Restored<State> {
  state: State;
  /** Why a pool's secrets could not be read just now, by its id in lower case. */
  unread?: ReadonlyMap<string, string>;
}

/** Where in the state the config's hidden values can be. */
export interface SecretPlaces<State> {
  remove(state: State, store: SecretStore): Promise<State>;
  restore(stored: State, store: SecretStore): Promise<Restored<State>>;
}

/** The conditions of the resource itself, or of one of its pools. */
export interface Subject {
  pool?: string;
  conditions: readonly Condition[];
}

/** Observes, decides and acts for one resource. It lives from pass to pass, and keeps only caches. */
export type Controller<Config, State extends ResourceState> = (
  config: Config,
  pass: Pass<State>,
) => Promise<void>;

export interface ResourceKind<Config extends Resource, State extends ResourceState> {
  /** Also the field that names it in the journal. */
  noun: 'account' | 'target';
  format: StateFormat<State>;
  commands: readonly CommandDefinition<State>[];
  secrets: SecretPlaces<State>;
  subjectsOf: (state: State) => Subject[];
  controllerFor(resourceId: string): Controller<Config, State>;
  /** A last change to each of a pass's entries before it is journalled. */
  amendEntry?(entry: NewEntry, state: State): NewEntry;
}
