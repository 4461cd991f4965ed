import { z } from 'zod';
import type { NodeInfo } from '../../core/batch.js';
import { isoTime } from '../../core/clock.js';
import { nodeRevisions } from '../../lifecycle/rollout/view.js';
import { holdOn, kindOf } from '../../scaling/census.js';
import type { PoolRecord } from '../../monitoring/fleet.js';
import { liveNodes, poolOf, poolParams, poolQuery } from '../pool-route.js';
import { type Route, route } from '../route.js';
import { nodeSchema, type NodeView } from '../schemas/pool.js';

function nodeViews({ state, owner }: PoolRecord, nodes: readonly NodeInfo[]): NodeView[] {
  const revisionOf = nodeRevisions(state);
  return nodes.map((node) => {
    const revision = revisionOf(node);
    const protection = state.protectedNodes?.find(
      ({ nodeId, until }) => nodeId === node.id && until > owner.now,
    );
    return {
      id: node.id,
      kind: kindOf(node),
      state: node.state,
      since: isoTime(node.stateSince),
      runningTasks: node.runningTasks,
      scheduling: node.schedulingEnabled,
      revision: revision ?? null,
      outdated: revision !== undefined && revision !== state.rollout?.goal.id,
      held: holdOn(state.holds, node)?.purpose,
      protected: protection && { until: isoTime(protection.until), by: protection.by },
      errors: [...node.errors, ...(node.startTaskRun?.failure ? [node.startTaskRun.failure] : [])],
    };
  });
}

export const NODE_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/pools/{pool}/nodes',
    role: 'reader',
    summary: "A pool's nodes, read from Batch now.",
    params: poolParams,
    query: poolQuery,
    reply: z.object({ nodes: z.array(nodeSchema) }),
    async handle(call) {
      const pool = await poolOf(call);
      return { nodes: nodeViews(pool, await liveNodes(call.keeper, pool)) };
    },
  }),
];
