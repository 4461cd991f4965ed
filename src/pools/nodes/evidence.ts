// Why a node failed, gathered before a reboot or a removal destroys it.
import type { PoolConfig } from '../../config/config.js';
import type { NodeInfo, NodeState, PoolInfo, ServiceError } from '../../core/batch.js';
import { withoutEchoes } from '../../core/echoes.js';
import { redact } from '../../core/redact.js';
import { hiddenIn } from '../../core/secret-places.js';
import type { PoolSnapshot } from '../../scaling/facts/snapshot.js';
import { startTaskOn } from '../start-task/addition.js';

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

/** The pool has the values that came from Key Vault, and the config has the mounts' options. */
export function hiddenOnNodes({ startTask, extensions }: PoolInfo, config: PoolConfig): string[] {
  return hiddenIn([
    { startTask, extensions },
    startTaskOn({ startTask }),
    config.startTask,
    config.definition,
  ]);
}

/** The node's own errors, then its start task's. They quote what failed. */
export function errorsOf({ errors, startTaskRun: run }: NodeInfo, hidden: readonly string[]): ServiceError[] {
  return [...errors, ...(run?.failure ? [run.failure] : [])].map(({ code, message }) => ({
    code,
    message: redact(withoutEchoes(message, hidden)),
  }));
}

function summaryOf({ state, errors, startTaskRun: run }: NodeInfo, [error]: readonly ServiceError[]): string {
  if (error && errors.length > 0) return `${error.code}: ${error.message}`;
  if (state === 'unusable') return 'Batch has lost contact with the node';
  if (state === 'waitingforstarttask') return 'the start task did not end in time';
  if (run?.result !== 'failure')
    return state === 'starttaskfailed' ? 'the start task failed' : `stuck in the state ${state}`;
  if (run.exitCode) return `the start task ended with exit code ${run.exitCode}`;
  return `the start task failed${error ? ` with ${error.code}: ${error.message}` : ''}`;
}

/** Nothing may be done to a node until its stderr has been read. */
export function awaitsStderr(
  node: NodeInfo,
  { stderr }: PoolSnapshot,
  config: PoolConfig,
  now: number,
): boolean {
  return stderr !== undefined && !stderr.has(node.id) && hasStderrToRead(node, config, now);
}

/** Undefined while the node awaits its stderr. */
export function evidenceOf(
  node: NodeInfo,
  snapshot: PoolSnapshot,
  config: PoolConfig,
  now: number,
): Evidence | undefined {
  if (awaitsStderr(node, snapshot, config, now)) return undefined;
  const tail = snapshot.stderr?.get(node.id);
  const errors = errorsOf(node, hiddenOnNodes(snapshot.info, config));
  return {
    nodeId: node.id,
    state: node.state,
    summary: summaryOf(node, errors),
    exitCode: node.startTaskRun?.exitCode,
    errors,
    ...(tail && (tail.known ? { stderr: tail.value } : { stderrUnread: tail.why })),
  };
}
