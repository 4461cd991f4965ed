// The one loop, for any kind of resource: lease, inbox, state, secrets and journal. Start at `runPass`.
import type { Clock } from '../core/clock.js';
import { messageOf } from '../core/errors.js';
import type { Log } from '../core/log.js';
import type { BlobsPort } from '../core/ports/blobs.js';
import { type Command, type CommandDefinition, takeCommand } from './commands.js';
import { PassRunner } from './pass-runner.js';
import { Pass } from './pass.js';
import type { Controller, Resource, ResourceKind, ResourceState } from './resource-kind.js';
import { SecretStore } from './secret-store.js';
import { type OpenState, ResourceStates } from './states.js';
import type { ConfigStore } from './storage/config-store.js';
import { Inbox } from './storage/inbox.js';
import type { Journal } from './storage/journal.js';

export interface EngineTools {
  blobs: BlobsPort;
  clock: Clock;
  log: Log;
  configs: ConfigStore;
  journal: Journal;
}

/** Runs each resource's passes apart from every other's, under a lease and in a state blob of its own. */
export class Engine<Config extends Resource, State extends ResourceState> {
  readonly states: ResourceStates<State>;
  private readonly runners = new Map<string, PassRunner<Config, Command, State>>();
  /** Each new config gets a new store, which notices revisions that were deleted or brought back. */
  private readonly secretStores = new WeakMap<Config, SecretStore>();

  /** @param afterPass hears of each pass that has finished */
  constructor(
    readonly kind: ResourceKind<Config, State>,
    private readonly tools: EngineTools,
    private readonly afterPass?: (config: Config, state: State) => void,
  ) {
    this.states = new ResourceStates(tools.blobs, kind.format);
  }

  isBusy(config: Config): boolean {
    return this.runnerOf(config).busy;
  }

  /** Runs a pass that starts no earlier than this call. Gives false where another instance has the lease. */
  run(config: Config): Promise<boolean> {
    return this.runnerOf(config).run(config);
  }

  /**
   * Stores commands and runs a pass for them. It fails only where they could not be stored, and gives
   * false where they are left for another pass to take.
   */
  async command(config: Config, commands: readonly Command[]): Promise<boolean> {
    await this.runnerOf(config).post(commands);
    return this.logFailure(config, this.run(config));
  }

  /** As `command`, but it never waits behind a pass that is under way. */
  async enqueue(config: Config, commands: readonly Command[]): Promise<void> {
    const runner = this.runnerOf(config);
    await runner.post(commands);
    await this.logFailure(config, runner.nudge(config));
  }

  /** The stored state, as a pass would see it. */
  async readWithSecrets(config: Config): Promise<State> {
    const stored = await this.states.read(config.id);
    return (await this.kind.secrets.restore(stored, this.secretsFor(config))).state;
  }

  private runnerOf({ id }: Config): PassRunner<Config, Command, State> {
    const known = this.runners.get(id.toLowerCase());
    if (known) return known;
    const { blobs, clock, configs } = this.tools;
    const inbox = new Inbox<Command>(
      blobs,
      clock,
      id,
      (later, earlier) =>
        later.type === earlier.type && (this.definitionOf(later)?.supersedes?.(later, earlier) ?? false),
    );
    const controller = this.kind.controllerFor(id);
    const runner = new PassRunner<Config, Command, State>(
      blobs,
      inbox,
      (config) => this.runPass(config, inbox, controller),
      ({ configRevision }) => configs.isOutdated(configRevision),
    );
    this.runners.set(id.toLowerCase(), runner);
    return runner;
  }

  /** The caller holds the resource's lease. */
  private async runPass(
    config: Config,
    inbox: Inbox<Command>,
    controller: Controller<Config, State>,
  ): Promise<State> {
    const { kind } = this;
    const secrets = this.secretsFor(config);
    const stored = await this.states.open(config.id);
    // The pass works on state with its secrets in it, and storage never sees them.
    const open: OpenState<State> = {
      state: stored.state,
      save: async (state) => stored.save(await kind.secrets.remove(state, secrets)),
    };
    const pass = new Pass(open, kind.subjectsOf, this.tools.clock.now());
    try {
      await this.takeCommands(inbox, pass);
      ({ state: pass.state, unread: pass.unreadSecrets } = await kind.secrets.restore(pass.state, secrets));
      await controller(config, pass);
      await pass.save();
    } finally {
      await this.writeJournal(config, pass);
    }
    if (pass.commandsTaken.size > 0) await inbox.discardThrough(pass.state.lastCommand);
    this.afterPass?.(config, pass.state);
    return pass.state;
  }

  private definitionOf({ type }: Command): CommandDefinition<State> | undefined {
    return this.kind.commands.find((definition) => definition.type === type);
  }

  private async takeCommands(inbox: Inbox<Command>, pass: Pass<State>): Promise<void> {
    for (const { number, command } of await inbox.after(pass.state.lastCommand)) {
      const { changes, entry } = takeCommand(this.definitionOf(command), pass.state, command, pass.now);
      pass.state = { ...pass.state, ...changes, lastCommand: number };
      pass.commandsTaken.add(command.type);
      if (entry) pass.note(entry);
    }
  }

  private writeJournal({ name }: Config, { entries, state, now }: Pass<State>): Promise<void> {
    const { kind } = this;
    const named = entries.map((entry) => ({
      [kind.noun]: name,
      ...(kind.amendEntry?.(entry, state) ?? entry),
    }));
    return this.tools.journal.record(named, now);
  }

  private secretsFor(config: Config): SecretStore {
    const store = this.secretStores.get(config) ?? new SecretStore(this.tools.configs);
    this.secretStores.set(config, store);
    store.forgetFailures();
    return store;
  }

  private logFailure({ name }: Config, pass: Promise<boolean>): Promise<boolean> {
    return pass.catch((error: unknown) => {
      this.tools.log.warn(
        `The pass over ${this.kind.noun} ${name} failed, and the timer will repeat it: ${messageOf(error)}`,
      );
      return false;
    });
  }
}
