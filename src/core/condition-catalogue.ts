// Every condition that poolkeeper can raise. `npm run reference` writes the tables of docs/operations.md from this.

/**
 * Whether a condition needs a person. The type `Condition` makes the code that raises one agree with this.
 *
 * - `alert`: at once.
 * - `alertIfItLasts`: once a pool has had it for 15 minutes. The pass keeps the time.
 * - `alertInSomeCases`: the code that raises it decides. Its `meaning` describes those cases.
 * - `info`: never.
 */
export type Severity = 'alert' | 'alertIfItLasts' | 'alertInSomeCases' | 'info';

export type CatalogueEntry = {
  /** What a pass must have read to clear it from a pool: its tasks, only the pool, or by default its nodes. */
  clearedBy?: 'tasks' | 'pool';
  /** In Markdown, as is the remedy. */
  meaning: string;
} & ({ severity: Severity; remedy: string } | { severity: 'info'; remedy?: undefined });

export const CONDITIONS = {
  // Size and work
  IdleNodes: {
    severity: 'alert',
    meaning: 'Nodes above `min` have been idle and billed for an hour (`stage`: `1h`, `1d`)',
    remedy: 'Remove the cause that the message names',
  },
  TasksWaiting: {
    severity: 'alert',
    clearedBy: 'tasks',
    meaning: 'Tasks or messages have waited for 20 minutes, on a pool that is below `max` and not growing',
    remedy: 'Remove the cause that the message names',
  },
  TasksTooLarge: {
    severity: 'alert',
    clearedBy: 'tasks',
    meaning: 'Tasks [cannot fit](scaling.md#what-counts-as-demand) the pool',
    remedy: 'Make the tasks smaller, or use another pool',
  },
  JobStalled: {
    severity: 'alert',
    clearedBy: 'tasks',
    meaning: "A job's tasks [do not start](scaling.md#what-counts-as-demand) on idle nodes",
    remedy: 'Check the job and its preparation task',
  },
  TasksLackRoom: {
    severity: 'info',
    clearedBy: 'tasks',
    meaning: 'A multi-instance task needs more nodes than there is room for',
    remedy: 'Raise the limit that the message names',
  },
  JobDisabled: {
    severity: 'info',
    clearedBy: 'tasks',
    meaning: 'A disabled job has waiting tasks, and gets no nodes',
    remedy: 'Enable the job, or end it',
  },
  DependenciesUnmet: {
    severity: 'info',
    clearedBy: 'tasks',
    meaning: 'Tasks depend on others that failed or do not exist',
    remedy: 'Rerun those, or delete the tasks',
  },
  WaitingOnDependencies: {
    severity: 'info',
    meaning: 'Tasks wait for others, and get nodes once they can start',
  },
  CountsInconsistent: { severity: 'info', meaning: 'Batch counts more running slots than the pool has' },
  DataUnknown: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'A read has failed, so the pool does not shrink',
    remedy: 'Run `poolkeeper doctor`',
  },
  QueueUnreadable: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'A watched queue cannot be read',
    remedy: 'Run `poolkeeper doctor`',
  },
  SignalUnreadable: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'A signal gives no value that can be believed',
    remedy: 'Run `poolkeeper doctor`, and see [signals](signals.md#unknown-is-never-zero)',
  },
  QueueDisabled: {
    severity: 'info',
    meaning: 'A queue is disabled, so its messages get no nodes',
    remedy: 'Enable the queue',
  },
  QueueUsesSessions: {
    severity: 'info',
    meaning: 'A queue uses sessions, each of which keeps only one worker busy',
    remedy: 'See [queues](scaling.md#queues)',
  },
  WaitingForWorkers: {
    severity: 'alertInSomeCases',
    meaning: "A change, or a target's scale-in, has waited long for queues that are never quiet",
    remedy: 'See [queue workers](scaling.md#queue-workers)',
  },
  FormulaFailed: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'The formula fails',
    remedy: 'Correct the [formula](formulas.md)',
  },
  FormulaLacksSamples: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: 'The formula needs more samples than there are yet',
  },
  FormulaWarning: {
    severity: 'info',
    meaning: 'The formula runs, with a warning',
    remedy: 'Check the [formula](formulas.md)',
  },
  ForecastStoodDown: {
    severity: 'info',
    meaning: 'The forecast was wrong too often, and buys nothing for now',
  },
  ReservationLimited: {
    severity: 'info',
    meaning: 'Reservations get less than was asked for',
    remedy: 'Raise the limit that the message names',
  },
  SpotShort: {
    severity: 'info',
    meaning: 'Azure gives fewer Spot nodes than the pool needs',
    remedy: 'Raise `spot.fallback`',
  },
  SpotFallback: {
    severity: 'info',
    meaning: 'Dedicated nodes stand in for Spot ones, at their higher price',
  },
  QuotaShort: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: "The account's quota keeps the pool small",
    remedy: 'Ask Azure for more',
  },
  JobQuotaNearlyFull: {
    severity: 'alert',
    meaning: "80% of the account's quota of active jobs is in use (`stage`: `nearly`, `full`)",
    remedy: 'Terminate or delete finished jobs, or ask Azure for more',
  },
  OverBudget: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: "The account's budget keeps the pool small",
    remedy: 'Raise `budget`',
  },
  BudgetSpent: {
    severity: 'alert',
    meaning: 'A [monthly budget](costs.md#budgets) is nearly or wholly spent (`stage`: `80%`, `100%`)',
    remedy: 'Spend less, or raise `budget.perMonth`',
  },
  BudgetTrend: {
    severity: 'alert',
    meaning: 'At the pace of the last 7 days, the month will pass its budget',
    remedy: 'Spend less, or raise `budget.perMonth`',
  },
  BudgetUnpriced: {
    severity: 'alert',
    meaning: 'A monthly budget leaves out hours that had no price',
    remedy: 'Give the pools a `price`',
  },
  ResizeFailedOnConfiguration: {
    severity: 'alert',
    meaning: "The pool's setup keeps it from growing",
    remedy: 'Check its image, VM size and network',
  },
  ResizeFailedOnQuota: {
    severity: 'info',
    meaning: 'A resize ran into a core quota',
    remedy: 'Ask Azure for more',
  },
  ResizeFailedOnCapacity: {
    severity: 'info',
    meaning: 'Azure had no capacity in time',
    remedy: 'If it lasts, use another VM size or region',
  },
  CallRefused: {
    severity: 'alertInSomeCases',
    clearedBy: 'pool',
    meaning: 'Batch has not taken a call for 15 minutes. It is tried at growing intervals of up to 5 minutes',
    remedy: 'Remove the cause that Batch gives',
  },
  ProtectedAboveMax: {
    severity: 'info',
    meaning: 'Protected nodes keep the pool above `max`',
    remedy: 'Run `poolkeeper unprotect`',
  },
  NodesOutOfScheduling: {
    severity: 'info',
    meaning: 'Someone else took nodes out of scheduling, so they are neither used nor removed',
    remedy: 'Put them back, or remove them',
  },
  NodesUnreadable: {
    severity: 'alertIfItLasts',
    meaning: 'Batch describes some nodes in a way that poolkeeper cannot read, so they are left as they are',
    remedy: 'Remove them, or upgrade poolkeeper',
  },

  // Ownership
  Adopting: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'The pool cannot be [adopted](adopting.md#adopt) yet',
    remedy: 'Remove the cause that the message names',
  },
  Releasing: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'The pool cannot be [released](adopting.md#release) yet',
    remedy: 'Remove the cause that the message names',
  },
  MaxMissing: {
    severity: 'alert',
    clearedBy: 'pool',
    meaning: 'The config gives no `max`, and the pool has [no cap of its own](adopting.md#adopt)',
    remedy: 'Set `scale.max`',
  },
  OtherInstallation: {
    severity: 'alert',
    clearedBy: 'pool',
    meaning: 'Another installation has [marked](adopting.md#the-marks) the pool',
    remedy: 'Take it out of one config, or adopt it with `--force`',
  },
  NativeAutoscale: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: "Azure's own autoscaler sizes it",
    remedy: 'Adopt it',
  },
  ManagedByTes: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: '[TES](nextflow.md#tes) manages the pool, so it is only observed',
  },
  NotAdopted: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: 'The pool has nodes that poolkeeper did not buy',
    remedy: 'Adopt it',
  },
  Released: {
    severity: 'info',
    clearedBy: 'pool',
    meaning: 'The pool was released, and has a fixed size',
    remedy: 'Adopt it again, or take it out of the config',
  },
  Paused: { severity: 'info', clearedBy: 'pool', meaning: 'Someone has paused it', remedy: 'Resume it' },
  LentToBatch: {
    severity: 'alertInSomeCases',
    clearedBy: 'pool',
    meaning: 'The [watchdog](watchdog.md) reports that it has given pools to Batch',
    remedy: 'Get the app running again',
  },
  HandBackFailed: {
    severity: 'alert',
    meaning: 'The [watchdog](watchdog.md) cannot give pools to Batch',
    remedy: 'Get the app running again, or size the pools by hand',
  },
  WatchdogSilent: { severity: 'alert', meaning: 'The watchdog has stopped', remedy: 'Start its app' },
  WatchdogRefused: {
    severity: 'alert',
    meaning: 'The watchdog has lost its role',
    remedy: 'Grant the role again',
  },

  // Rollouts and repair
  BrokenNodes: {
    severity: 'alertInSomeCases',
    meaning: 'Broken nodes are billed, and repair is off',
    remedy: 'Remove them, or set `repair.enabled`',
  },
  RepairHalted: {
    severity: 'alert',
    meaning: 'Replacements for broken nodes [keep failing](rollouts.md#repair)',
    remedy: 'Correct what they fail with',
  },
  RolledBack: {
    severity: 'alertInSomeCases',
    meaning: 'A revision failed, and poolkeeper [rolled it back](rollouts.md#rollback)',
    remedy: 'Correct the config, or retry the rollout',
  },
  RolloutStopped: {
    severity: 'alert',
    meaning: 'A rollout has no way back, or a node failed on the way back',
    remedy: 'Correct the config, or resume the rollout',
  },
  RolloutBlocked: {
    severity: 'alert',
    meaning:
      "The new start task has an expired link, lacks its registry password, or would replace [Nextflow's](nextflow.md)",
    remedy: 'Correct `startTask`',
  },
  StartTaskNotApplied: {
    severity: 'alert',
    meaning: 'The pool could not be given the new revision',
    remedy: 'Remove the cause that the message names',
  },
  StartTaskDrift: { severity: 'info', meaning: "The pool's start task or packages differ from the config" },
  StartTaskLinkExpiring: {
    severity: 'alert',
    meaning: "A resource file's SAS ends within 7 days",
    remedy: 'Renew it, or fetch the file with an identity',
  },
  StartTaskLinkExpired: {
    severity: 'alert',
    meaning: "A resource file's SAS has ended",
    remedy: 'Renew it, or fetch the file with an identity',
  },
  ImageEndOfLife: {
    severity: 'alert',
    meaning: "Batch's support for a Marketplace image ends (`stage`: `90d`, `30d`, `7d`, `1d`, `past`)",
    remedy: 'Move the pool to a newer image',
  },
  VmSizeEndOfLife: {
    severity: 'alert',
    meaning:
      "Batch's support for the pool's VM size ends (`stage`: `184d`, `90d`, `30d`, `7d`, `1d`, `past`)",
    remedy: 'Move the pool to a newer size',
  },

  // Certificates
  CertificateExpiry: {
    severity: 'alert',
    meaning: 'A version in use runs out (`stage`: `30d`, `7d`, `1d`, `past`)',
    remedy: 'Rotate it, or import a new version',
  },
  CertificateUnreadable: {
    severity: 'alertInSomeCases',
    meaning: 'The name or role is wrong, or the vault has failed for about half an hour',
    remedy: 'Run `poolkeeper doctor`',
  },
  CertificateUnusable: {
    severity: 'alertInSomeCases',
    meaning: 'No version is good, or the extension will fetch a bad one',
    remedy: 'Add a good version',
  },
  CertificateNotDelivered: {
    severity: 'alert',
    meaning: 'The nodes have no way to fetch the new version',
    remedy: 'Fetch it with the start task or the extension',
  },
  NoIdentity: {
    severity: 'alertInSomeCases',
    meaning: 'The extension has no identity to fetch a certificate with',
    remedy: 'Give the pool one that has Key Vault Secrets User',
  },
  CertificateRetired: {
    severity: 'alert',
    meaning: "The pool still refers to Batch's retired store",
    remedy: '[Move to Key Vault](certificates.md#leaving-batchs-certificate-store)',
  },

  // Definitions and replacement
  Drift: {
    severity: 'alertInSomeCases',
    meaning:
      "A target's setting that is fixed at creation differs. A pool that differs from its definition only informs",
    remedy: 'Set `fixedSettings` for a target, or run `poolkeeper plan`',
  },
  DriftUnknown: {
    severity: 'alertIfItLasts',
    clearedBy: 'pool',
    meaning: 'The pool cannot be compared with its definition',
    remedy: 'Run `poolkeeper doctor`',
  },
  Replacing: { severity: 'info', meaning: 'A [replacement](definitions.md#replacing-a-pool) is under way' },
  JobPaused: { severity: 'info', meaning: 'A job starts no tasks until it can be moved to the new pool' },
  JobNotMoved: {
    severity: 'alert',
    meaning: 'Azure refuses to move a job, which may be left disabled',
    remedy: 'Move and enable the job by hand',
  },
  ReplacementStuck: {
    severity: 'alert',
    meaning: 'Azure refuses a step of a replacement',
    remedy: 'Remove the cause that Azure gives',
  },
  ReplacementFailed: {
    severity: 'alert',
    meaning: 'A [replacement](definitions.md#replacing-a-pool) failed, and the old pool carries on',
    remedy: 'Correct the definition, and apply it again',
  },

  // Accounts and the app
  AccountStalled: {
    severity: 'alert',
    meaning: 'For 15 minutes, an account could not be read or had no pass',
    remedy: "Run `poolkeeper doctor`, and see the app's log",
  },
  AccountUnreadable: {
    severity: 'info',
    meaning: 'The account cannot be read, so its pools are left as they are',
    remedy: 'Run `poolkeeper doctor`',
  },
  ApiVersionRetiring: {
    severity: 'alert',
    meaning:
      'Azure retires an API version that is in use (`stage`: `184d`, `90d`, `30d`, `7d`, `1d`, `past`)',
    remedy: 'Do as the message says',
  },
  RequestsWaiting: {
    severity: 'alert',
    meaning: 'Messages have waited in the request queue for 15 minutes',
    remedy: 'Restart the app, or deploy it again',
  },
  AccountThrottled: { severity: 'info', meaning: 'Batch is throttling the account' },
  AccountDropped: {
    severity: 'info',
    meaning: 'The account has left the config, and its pools are being handed back',
  },
  PassOverdue: { severity: 'info', meaning: 'Passes have stopped', remedy: "See the app's log" },
  NotSeenYet: { severity: 'info', meaning: 'No pass has looked for the pool yet' },
  PoolNotFound: {
    severity: 'info',
    meaning: 'The account has no such pool',
    remedy: 'Create it, or take it out of the config',
  },
  StateUnreadable: {
    severity: 'alert',
    meaning: "An account's or target's state is damaged",
    remedy: 'See [backup and damage](#backup-and-damage)',
  },
  PoolUnreadable: {
    severity: 'alertInSomeCases',
    clearedBy: 'pool',
    meaning:
      'Batch describes the pool in a way that poolkeeper cannot read. It needs a person after 15 minutes',
    remedy: 'Check the pool, or upgrade poolkeeper',
  },
  DecisionFailed: {
    severity: 'alert',
    clearedBy: 'pool',
    meaning: 'poolkeeper hit a bug while deciding',
    remedy: 'Please report it',
  },
  StepFailed: {
    severity: 'alert',
    clearedBy: 'pool',
    meaning: 'poolkeeper hit a bug after acting',
    remedy: 'Please report it',
  },

  // Targets
  TargetUnreadable: {
    severity: 'alertInSomeCases',
    meaning:
      'Azure refuses to show a [target](targets.md) for a lasting reason, or 8 reads in a row have failed',
    remedy: 'Run `poolkeeper doctor`',
  },
  WriteRefused: {
    severity: 'alertInSomeCases',
    meaning: 'Azure refuses a write to a target for a lasting reason, or has for 15 minutes',
    remedy: 'Remove the cause that Azure gives',
  },
  OperationFailed: {
    severity: 'alertInSomeCases',
    meaning: 'A write to a target has failed 3 times (once, if it named nodes)',
    remedy: 'Remove the cause that Azure gives',
  },
  OperationSlow: {
    severity: 'alert',
    meaning: 'A write to a target has run for 4 hours',
    remedy: 'Look at the operation in Azure',
  },
  ProvisioningFailed: {
    severity: 'alert',
    meaning: "Azure reports the target's provisioning as failed",
    remedy: 'Repair it in Azure',
  },
  Unhealthy: {
    severity: 'alert',
    meaning: "Azure reports the target's status as failed",
    remedy: 'Repair it in Azure',
  },
  SizeUnknown: {
    severity: 'alert',
    meaning: 'Azure shows no size for the target, so it is not scaled',
    remedy: 'Check it in Azure',
  },
  BoundsConflict: {
    severity: 'alert',
    meaning: "`max` is below the target's fewest nodes, so it is not scaled",
    remedy: 'Raise `max`',
  },
  AutoscaleUnknown: {
    severity: 'alert',
    meaning: "Azure's autoscale settings cannot be read, so the target is left alone",
    remedy: 'Grant the right that `poolkeeper doctor` names',
  },
  Adopted: {
    severity: 'info',
    meaning: 'The target was adopted from Azure autoscale',
    remedy: 'Keep its autoscale setting off',
  },
  ProtectedSettingsUnknown: {
    severity: 'alert',
    meaning: 'The config does not account for every extension of a target, so a change waits',
    remedy: 'List each under `vmExtensions`',
  },
  RolloutFailed: {
    severity: 'alert',
    meaning: "A change to a target's `vmExtensions` failed",
    remedy: 'Correct the config',
  },
  SupportEnding: {
    severity: 'alert',
    meaning: "Support for a cluster's version ends within 90 days",
    remedy: 'Upgrade the cluster',
  },
  VersionNotOffered: {
    severity: 'alert',
    meaning: "Support for a cluster's version may have ended",
    remedy: 'Upgrade the cluster',
  },
  ClustersUnreadable: {
    severity: 'info',
    meaning: 'The end of support for clusters cannot be watched',
    remedy: 'Run `poolkeeper doctor`',
  },
  NodePoolsUnreadable: {
    severity: 'info',
    meaning: "A target's node pools cannot be read",
    remedy: 'Run `poolkeeper doctor`',
  },
} as const satisfies Record<string, CatalogueEntry>;

export type ConditionCode = keyof typeof CONDITIONS;

export type CodeWith<Wanted extends Severity> = {
  [Code in ConditionCode]: (typeof CONDITIONS)[Code]['severity'] extends Wanted ? Code : never;
}[ConditionCode];

const BY_CODE = new Map<string, CatalogueEntry>(Object.entries(CONDITIONS));

/** Undefined for a code that another release stored, and that this one does not know. */
export function catalogueEntry(code: string): CatalogueEntry | undefined {
  return BY_CODE.get(code);
}
