// Why a node failed, gathered before a reboot or a removal destroys it.
import type { PoolConfig } from '../config/config.js';
import type { NodeInfo, NodeState, ServiceError } from '../core/batch.js';
import { redact } from '../core/redact.js';
import type { PoolSnapshot } from '../scaling/snapshot.js';

/** It is stored and journalled, so it holds no secret. */
export interface Evidence {
  nodeId: string;
  state: NodeState;
  /** One phrase, the same for nodes that failed in the same way. */
  summary: string;
  exitCode?: number;
  errors: ServiceError[];
  /** The end of the start task's stderr. */
  stderr?: string;
  /** Why there is no `stderr`. */
  stderrUnread?: string;
}

export function hasStderrToRead(node: NodeInfo, { rollout, repair }: PoolConfig, now: number): boolean {
  const run = node.startTaskRun;
  if (!run || node.state === 'leavingpool') return false;
  if (node.state === 'waitingforstarttask')
    return now - run.startedAt >= Math.min(rollout.timeout, repair.startTaskTimeout);
  return run.result === 'failure' || node.state === 'unusable';
}

function summaryOf({ state, errors, startTaskRun: run }: NodeInfo): string {
  const [error] = errors;
  if (error) return `${error.code}: ${error.message}`;
  if (state === 'unusable') return 'Batch has lost contact with the node';
  if (state === 'waitingforstarttask') return 'the start task did not end in time';
  if (run?.result !== 'failure')
    return state === 'starttaskfailed' ? 'the start task failed' : `stuck in the state ${state}`;
  if (run.exitCode) return `the start task ended with exit code ${run.exitCode}`;
  return `the start task failed${run.failure ? ` with ${run.failure.code}: ${run.failure.message}` : ''}`;
}

/** Undefined while the node's stderr has yet to be read: nothing may be done to it until then. */
export function evidenceOf(
  node: NodeInfo,
  { stderr }: PoolSnapshot,
  config: PoolConfig,
  now: number,
): Evidence | undefined {
  const tail = stderr?.get(node.id);
  if (stderr && !tail && hasStderrToRead(node, config, now)) return undefined;
  const run = node.startTaskRun;
  return {
    nodeId: node.id,
    state: node.state,
    summary: redact(summaryOf(node)),
    exitCode: run?.exitCode,
    errors: [...node.errors, ...(run?.failure ? [run.failure] : [])].map(({ code, message }) => ({
      code,
      message: redact(message),
    })),
    ...(tail && (tail.known ? { stderr: tail.value } : { stderrUnread: tail.why })),
  };
}
