// Emptying a node, and then removing or rebooting it.
import type { Deallocation } from '../../core/batch.js';
import { boot } from './boot.js';
import { enterPhase, setBilled, setDrain } from './node-state.js';
import { cutShort } from './runs.js';
import type { Drain, Node } from './state.js';
import { endVisits } from './visits.js';
import type { World } from './world.js';

function tellOf(world: World, { id, pool }: Node, type: 'nodeStopped' | 'tasksStopped'): void {
  world.emit({ type, at: world.now, poolId: pool.body.id, nodeId: id, metadata: pool.body.metadata ?? [] });
}

/** Whatever its start task began may still be running. */
function isSetUp({ phase, setup, startTaskRun }: Node): boolean {
  const up = phase === 'ready' || phase === 'waitingforstarttask' || phase === 'unusable';
  return up && setup !== undefined && startTaskRun?.result !== 'failure';
}

/** Interrupts the node's tasks if the option says so. */
export function evict(world: World, node: Node, option: Deallocation): void {
  if (option !== 'requeue' && option !== 'terminate') return;
  if (node.runs.length > 0) tellOf(world, node, 'tasksStopped');
  for (const run of node.runs) cutShort(world, run, option, true);
}

/** A fault or a preemption takes the node down. Its tasks are queued again, and a reboot that was waiting is off. */
export function crash(world: World, node: Node, keepsDisk: boolean): void {
  for (const run of node.runs) cutShort(world, run, 'requeue', false);
  endVisits(world, node, { keepsDisk, interruption: false });
  if (!keepsDisk) node.retained.clear();
  if (node.drain?.goal === 'reboot') setDrain(world, node, undefined);
}

export function beginDrain(world: World, node: Node, goal: Drain['goal'], option: Deallocation): void {
  evict(world, node, option);
  setDrain(world, node, { goal, keepsData: option === 'retaineddata' });
}

export function tendDrain(world: World, node: Node): void {
  const { drain } = node;
  if (!drain || node.runs.length > 0 || waitsForData(world, node, drain)) return;
  endVisits(world, node, { keepsDisk: drain.goal !== 'remove', interruption: true });
  if (isSetUp(node)) tellOf(world, node, 'nodeStopped');
  if (drain.goal === 'reboot') reboot(world, node);
  else if (drain.goal === 'deallocate') deallocate(world, node);
  else remove(world, node);
  setDrain(world, node, undefined);
}

function waitsForData(world: World, node: Node, drain: Drain): boolean {
  if (!drain.keepsData) return false;
  const until = [...node.retained.values()].reduce((latest, time) => Math.max(latest, time), world.now);
  if (until === world.now) return false;
  if (drain.wakeAt !== until) world.after(until - world.now, () => world.dirtyPools.add(node.pool));
  drain.wakeAt = until;
  return true;
}

function reboot(world: World, node: Node): void {
  node.reboots++;
  if (node.fault?.reboot !== 'fails') node.fault = undefined;
  if (world.quirks.rebootEnablesScheduling) node.schedulingEnabled = true;
  boot(world, node, 'rebooting');
}

function deallocate(world: World, node: Node): void {
  enterPhase(world, node, 'deallocating');
  world.afterOnNode(node, world.timings.removeMs, () => {
    setBilled(world, node, false);
    enterPhase(world, node, 'deallocated');
  });
}

function remove(world: World, node: Node): void {
  const { pool } = node;
  enterPhase(world, node, 'leavingpool');
  world.after(world.timings.removeMs, () => {
    setBilled(world, node, false);
    node.retained.clear();
    pool.nodes.delete(node.id);
    pool.resize?.leaving.delete(node);
    pool.current[node.kind]--;
    pool.nodeList = undefined;
    world.poolChanged(pool);
  });
}
