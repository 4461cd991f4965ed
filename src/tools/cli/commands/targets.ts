import type { Command } from 'commander';
import { printable } from '../../../core/text.js';
import type { TargetVerbReply, TargetView } from '../../../reports/schemas/target.js';
import { TARGET_VERBS } from '../../../targets/commands.js';
import { table } from '../../terminal/output.js';
import { Remote, targetPath } from '../../terminal/remote.js';
import { noteIfWaiting, remoteCommand, type RemoteFlags, show } from '../remote/command.js';
import { signalLine } from '../remote/render.js';
import { withVerbInput } from '../remote/verb-command.js';

function targetTable({ targets }: { targets: TargetView[] }): string {
  if (targets.length === 0) return 'The config names no target.';
  const rows = targets.map(({ name, kind, mode, nodes, target, conditions, reason }) => [
    name,
    kind,
    mode,
    nodes ?? '',
    target ?? '',
    conditions.map(({ code }) => code).join(', '),
    reason,
  ]);
  return table(['NAME', 'KIND', 'MODE', 'NODES', 'TARGET', 'CONDITIONS', 'REASON'], rows);
}

function targetDetail(view: TargetView): string {
  const { name, id, kind, mode, nodes, target, reason, conditions } = view;
  const { fixedSettings, nodePools = [], clusters = [] } = view;
  return [
    `${name} (${kind}, ${mode})`,
    id,
    ...(nodes === null ? [] : [`Nodes ${nodes}, target ${target ?? 'none'}`]),
    ...(view.signals ?? []).map((signal) => `Signal ${signalLine(signal)}`),
    `Why: ${reason}`,
    ...conditions.map(({ code, message }) => `${code}: ${message}`),
    ...Object.entries(fixedSettings).map(([setting, value]) => `Fixed ${setting}: ${value}`),
    ...nodePools.map(
      (pool) => `Node pool ${pool.name}: ${pool.min} to ${pool.max} of ${pool.vmSize ?? 'an unknown size'}`,
    ),
    ...clusters.map(
      (cluster) =>
        `Cluster ${cluster.name}: version ${cluster.version}, supported until ${cluster.supportEnds ?? 'an unknown date'}`,
    ),
  ]
    .map(printable)
    .join('\n');
}

async function list(name: string | undefined, flags: RemoteFlags): Promise<void> {
  const remote = new Remote(flags);
  if (name === undefined) show(flags, await remote.get<{ targets: TargetView[] }>('/targets'), targetTable);
  else show(flags, await remote.get<TargetView>(targetPath(name)), targetDetail);
}

async function ask(flags: RemoteFlags, name: string, verb: string, body?: object): Promise<void> {
  const reply = await new Remote(flags).post<TargetVerbReply>(`${targetPath(name)}/${verb}`, body);
  noteIfWaiting(reply);
  show(flags, reply, ({ target }) => printable(`${target.name}: ${target.reason}`));
}

export function register(program: Command): void {
  remoteCommand(
    program,
    'targets',
    'Show the Service Fabric, Discovery and NetworkCloud targets, or one in full.',
  )
    .argument('[target]', "the target's name in the config")
    .action(list);
  const parent = program.command('target').description('Act on one target.');
  for (const verb of TARGET_VERBS) {
    const command = remoteCommand(parent, verb.cli?.words ?? verb.name, verb.summary);
    command.argument('<target>', "the target's name in the config");
    withVerbInput(command, verb, (name, flags, body) => ask(flags, name, verb.name, body));
  }
}
