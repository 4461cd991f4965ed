// Keeps the config's `startTask` from replacing Nextflow's, unless the config says to.
import type { Condition } from '../../core/journal.js';
import { isNextflowId, KEEP_NEXTFLOW_START_TASK, losesNextflowStartTask } from '../../core/pool-makers.js';
import type { StepContext } from '../nodes/context.js';
import { configuredStartTask } from './revision.js';
import type { RolloutState } from './state.js';

/** A start task that is refused is left out of the config, so that certificates and packages still roll out. */
export function sparingNextflow(
  context: StepContext,
  rollout: RolloutState | undefined,
): { context: StepContext; refusal?: Condition } {
  const { config, info } = context;
  const wanted = configuredStartTask(config);
  if (!wanted || config.replaceStartTask || !losesNextflowStartTask(info, wanted, !!rollout?.fromConfig))
    return { context };
  const definition = config.definition && { ...config.definition, startTask: undefined };
  const message = `The start task is not being applied: ${KEEP_NEXTFLOW_START_TASK}.`;
  return {
    context: { ...context, config: { ...config, startTask: undefined, definition } },
    refusal: { code: 'RolloutBlocked', message, needsPerson: true },
  };
}

/** Notes that a pool of Nextflow's has the config's start task, so that a later change of it is not refused. */
export function notingSource(
  { config, info }: StepContext,
  rollout: RolloutState | undefined,
): RolloutState | undefined {
  if (!rollout || rollout.fromConfig || !isNextflowId(info.id) || !info.startTask) return rollout;
  const isConfigs = info.startTask.commandLine === configuredStartTask(config)?.commandLine;
  return isConfigs ? { ...rollout, fromConfig: true } : rollout;
}
