// The app's own pass, with the model in Azure's place and a variable in place of the state blob.
import type { AccountConfig, PoolConfig } from '../../config/config.js';
import type { Clock } from '../../core/clock.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { Pass } from '../../engine/pass.js';
import { paceCalls } from '../../pools/calls/batch-calls.js';
import { AccountFactsObserver } from '../../pools/pass/observe/account.js';
import type { Observers } from '../../pools/pass/observe/everything.js';
import { ImageObserver } from '../../pools/pass/observe/images.js';
import { PoolObserver } from '../../pools/pass/observe/pools.js';
import { passOverPools } from '../../pools/pass/pool-pass.js';
import { StepGuard } from '../../pools/pass/step-guard.js';
import { type AccountState, EMPTY_STATE, poolStateOf, withPoolStates } from '../../pools/state/state.js';
import { SignalObserver } from '../../signals/observer.js';
import { modelAccountsPort, modelBatchPort } from '../batch/index.js';
import type { FormulaRuns, Policy, Scaler, Stage } from './scaler.js';

const INSTALLATION = 'replay';

/** A pool's entry, with the account that holds it. */
export interface ConfiguredPool {
  account: AccountConfig;
  pool: PoolConfig;
}

/** A replay has Batch and nothing else: its queues and signals are at zero, and it has no certificates or definitions. */
function observers(): Observers {
  return {
    pools: new PoolObserver(),
    images: new ImageObserver(),
    queues: new SignalObserver(async () => ({ active: 0 })),
    certificates: { read: async () => undefined },
    definitions: { read: async () => undefined },
  };
}

/** Nothing is executed, so any value does for a secret. */
const vaults = { readSecret: async (): Promise<string> => 'secret' };

async function saveNowhere(): Promise<void> {}

class PoolkeeperScaler implements Scaler {
  readonly formulaRuns?: FormulaRuns;
  private readonly clock: Clock;
  private readonly port: BatchPort;
  private readonly facts: AccountFactsObserver;
  private readonly observers = observers();
  private state: AccountState;
  /** Not a lack of samples, which most formulas have at first. */
  private formulaFailure?: string;

  constructor(
    { model }: Stage,
    private readonly config: ConfiguredPool,
  ) {
    if (config.pool.policy.kind === 'formula') this.formulaRuns = { all: 0, failed: 0 };
    this.clock = { now: () => model.now };
    this.port = modelBatchPort(model, this.clock);
    this.facts = new AccountFactsObserver(
      modelAccountsPort(() => model),
      config.account.id,
    );
    // The pool is ours already, even if it starts with nodes.
    this.state = withPoolStates({ ...EMPTY_STATE, installation: INSTALLATION }, [
      { id: config.pool.id, cordons: [], ownership: { stage: 'held' } },
    ]);
  }

  async pass(): Promise<void> {
    const { clock, observers, config } = this;
    const pass = new Pass({ state: this.state, save: saveNowhere }, () => [], clock.now());
    const { batch } = paceCalls(this.port, { clock });
    const facts = await this.facts.read(pass.now);
    const guard = new StepGuard();
    const { account } = config;
    await passOverPools(
      { batch, clock, vaults, observers, account, facts, installation: INSTALLATION, guard },
      pass,
    );
    this.state = guard.withFailures(pass.state);

    const { status, failedStep } = poolStateOf(this.state, config.pool.id);
    const condition = (wanted: string): string | undefined =>
      status?.conditions.find(({ code }) => code === wanted)?.message;
    // The app carries on past a bug, but a figure from such a run would mean nothing.
    const bug = this.state.problem?.why ?? failedStep ?? condition('DecisionFailed');
    if (bug !== undefined) throw new Error(bug);
    if (!this.formulaRuns) return;
    this.formulaFailure ??= condition('FormulaFailed');
    const failure = condition('FormulaFailed') ?? condition('FormulaLacksSamples');
    this.formulaRuns.all++;
    if (failure === undefined) return;
    this.formulaRuns.failed++;
    this.formulaRuns.lastFailure = failure;
  }

  reason(): string {
    return poolStateOf(this.state, this.config.pool.id).status?.reason ?? 'none yet';
  }

  warnings(): string[] {
    const queues =
      this.config.pool.scale.queues.size > 0 &&
      'A trace has no queues, so those of the config read as empty.';
    const signals =
      this.config.pool.scale.signals.size > 0 && 'A trace has no signals, so those of the config read as 0.';
    return [queues, signals, this.formulaFailure].filter((warning) => typeof warning === 'string');
  }
}

export function poolkeeperPolicy(name: string, config: ConfiguredPool): Policy {
  return {
    name,
    poolId: config.pool.id,
    maxNodes: config.pool.scale.max,
    start: (stage) => new PoolkeeperScaler(stage, config),
  };
}
