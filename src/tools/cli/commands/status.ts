// The commands that only look.
import type { Command } from 'commander';
import { listSome } from '../../../core/text.js';
import type { AccountView } from '../../../reports/schemas/account.js';
import type { Health } from '../../../reports/schemas/health.js';
import type { NodeView } from '../../../reports/schemas/pool.js';
import type { Why } from '../../../reports/schemas/why.js';
import { Remote } from '../../terminal/remote.js';
import { poolCommand, type PoolFlags, remoteCommand, type RemoteFlags, show } from '../remote/command.js';
import { getFromPool, getPool, listPools } from '../remote/pools.js';
import {
  accountTable,
  dryRunText,
  journalTable,
  lines,
  nodeTable,
  poolDetail,
  poolTable,
} from '../remote/render.js';

async function status(pool: string | undefined, flags: PoolFlags): Promise<void> {
  if (pool !== undefined) return show(flags, await getPool(flags, pool), poolDetail);
  show(flags, { pools: await listPools(flags) }, ({ pools }) => poolTable(pools));
}

async function why(pool: string, flags: PoolFlags): Promise<void> {
  const reply = await getFromPool<Why>(flags, pool, 'why');
  const formula = reply.formula && (await dryRunText(reply.formula));
  const held = listSome(reply.heldNodes.map(({ nodeId, purpose }) => `${nodeId} (${purpose})`));
  show(flags, reply, ({ recent }) =>
    lines(
      poolDetail(reply.pool),
      held !== '' && `\nOut of scheduling: ${held}`,
      formula && `\nThe formula, on the newest samples:\n${formula}`,
      recent.length > 0 && `\n${journalTable(recent)}`,
    ),
  );
}

async function nodes(pool: string, flags: PoolFlags): Promise<void> {
  const reply = await getFromPool<{ nodes: NodeView[] }>(flags, pool, 'nodes');
  show(flags, reply, () => nodeTable(reply.nodes));
}

async function accounts(flags: RemoteFlags): Promise<void> {
  const reply = await new Remote(flags).get<{ accounts: AccountView[] }>('/accounts');
  show(flags, reply, () => accountTable(reply.accounts));
}

async function health(flags: RemoteFlags): Promise<void> {
  const reply = await new Remote(flags).get<Health>('/health');
  if (reply.status !== 'ok') process.exitCode = 1;
  show(flags, reply, ({ status, configured, passesOverdue }) => {
    if (passesOverdue) return 'The app answers, but its passes are overdue.';
    if (status === 'starting') return 'The app answers, and has yet to finish its first passes.';
    return configured ? 'The app is healthy.' : 'The app is healthy, and its config names no account yet.';
  });
}

async function metrics(flags: RemoteFlags): Promise<void> {
  const text = await (await new Remote(flags).send('GET', '/metrics')).text();
  show(flags, { text }, () => text.trimEnd());
}

export function register(program: Command): void {
  poolCommand(program, 'status', 'Show every pool, or one in detail.', '[pool]').action(status);
  poolCommand(program, 'why', 'Explain why a pool is the size that it is.').action(why);
  poolCommand(program, 'nodes', "List a pool's nodes.").action(nodes);
  remoteCommand(program, 'accounts', "List the config's Batch accounts.").action(accounts);
  remoteCommand(program, 'health', 'Ask whether the app can do its work.').action(health);
  remoteCommand(program, 'metrics', "Print the app's figures as Prometheus text.").action(metrics);
}
