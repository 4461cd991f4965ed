import { sameName } from '../core/text.js';
import { targetReporter } from '../monitoring/telemetry.js';
import type { Config, TargetConfig } from '../config/config.js';
import { PASS_INTERVAL } from '../core/clock.js';
import { messageOf } from '../core/errors.js';
import { PassRunner } from '../reconcile/pass-runner.js';
import type { ConfigStore } from '../store/config-store.js';
import { Inbox } from '../store/inbox.js';
import { type OpenState, ResourceStates } from '../store/state-store.js';
import { supersedes, type TargetCommand, type TargetVerb } from './commands.js';
import { TargetPass, type TargetTools } from './pass.js';
import { NEW_TARGET, type TargetState } from './state.js';
import { TargetSecrets } from './stored-secrets.js';

/** A read is two calls of its own at most, which makes half of the 25 a second that Resource Manager allows. */
const READS_PER_PASS = 60;

export function targetNamed(config: Config | undefined, name: string): TargetConfig | undefined {
  return config?.targets.find((target) => sameName(target.name, name));
}

/** Runs each target's passes apart from every other's, under a lease and in a state blob of its own. */
export class TargetKeeper {
  readonly states: ResourceStates<TargetState>;
  private readonly secrets: TargetSecrets;
  private readonly runners = new Map<string, PassRunner<TargetConfig, TargetCommand, TargetState>>();
  private readonly reportPass?: ReturnType<typeof targetReporter>;
  private reads = { pass: 0, count: 0 };

  constructor(private readonly shared: Omit<TargetTools, 'inbox' | 'mayRead'> & { configs: ConfigStore }) {
    const { blobs, clock, telemetry } = shared.services;
    this.reportPass = telemetry && targetReporter(clock, telemetry);
    this.secrets = new TargetSecrets(shared.configs);
    this.states = new ResourceStates(blobs, {
      version: 1,
      empty: NEW_TARGET,
      isWhole: ({ lastCommand }) => typeof lastCommand === 'number',
      toStored: (state) => state,
      fromStored: (stored) => stored as TargetState,
    });
  }

  /** The state with its secrets in it, which storage never sees. */
  async open(target: TargetConfig): Promise<OpenState<TargetState>> {
    const stored = await this.states.open(target.id);
    return {
      state: await this.secrets.restore(target, stored.state),
      save: async (state) => stored.save(await this.secrets.remove(target, state)),
    };
  }

  runnerOf({ id }: TargetConfig): PassRunner<TargetConfig, TargetCommand, TargetState> {
    const known = this.runners.get(id.toLowerCase());
    if (known) return known;
    const { blobs, clock } = this.shared.services;
    const inbox = new Inbox(blobs, clock, id, supersedes);
    const tools = { ...this.shared, inbox, mayRead: (now: number) => this.mayRead(now) };
    const runner = new PassRunner(blobs, inbox, async (config: TargetConfig) => {
      const state = await new TargetPass(tools, config, await this.open(config)).run();
      this.reportPass?.(config, state);
      return state;
    });
    this.runners.set(id.toLowerCase(), runner);
    return runner;
  }

  /** Stores a command and runs a pass for it. Gives false where it is left for another pass to take. */
  async command(target: TargetConfig, verb: TargetVerb, by: string): Promise<boolean> {
    await this.post(target, verb, by);
    return this.tolerating(target, this.runnerOf(target).run(target));
  }

  /** As `command`, but it never waits behind a pass that is under way. */
  async handOver(target: TargetConfig, verb: TargetVerb, by: string): Promise<void> {
    await this.post(target, verb, by);
    await this.tolerating(target, this.runnerOf(target).nudge(target));
  }

  private post(target: TargetConfig, verb: TargetVerb, by: string): Promise<void> {
    return this.runnerOf(target).post([{ ...verb, by, at: this.shared.services.clock.now() }]);
  }

  private tolerating(target: TargetConfig, pass: Promise<boolean>): Promise<boolean> {
    return pass.catch((error: unknown) => {
      this.shared.services.log.warn(
        `The pass over target ${target.name} failed, and the timer will repeat it: ${messageOf(error)}`,
      );
      return false;
    });
  }

  private mayRead(now: number): boolean {
    const pass = Math.floor(now / PASS_INTERVAL);
    this.reads = { pass, count: pass === this.reads.pass ? this.reads.count + 1 : 1 };
    return this.reads.count <= READS_PER_PASS;
  }
}
