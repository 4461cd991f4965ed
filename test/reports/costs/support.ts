import { expect } from 'vitest';
import { CREATED_BY_US, type Rig } from '../../support/rig.js';

export const PRICE = { dedicated: 2, spot: 0.5 };

export const metadata = (labels: Record<string, string>) =>
  Object.entries(labels).map(([name, value]) => ({ name, value }));

/** The body of a pool that has nodes from the start, and is ours. */
export const withNodes = (nodes: number, labels = {}, more = {}) => ({
  targetDedicatedNodes: nodes,
  metadata: [...CREATED_BY_US.metadata, ...metadata(labels)],
  ...more,
});

export async function costs(rig: Rig, query = '') {
  const { status, body } = await rig.api('GET', `/costs?${query}`);
  if (status !== 200) throw new Error(body.detail);
  return body;
}

export const byKey = async (rig: Rig, query: string) =>
  Object.fromEntries((await costs(rig, query)).rows.map((row) => [row.key, row]));

export function billed(rig: Rig) {
  const paid = [...rig.models.values()].map((model) => model.figures().paidNodeSeconds);
  const hours = (kind: string) => paid.reduce((sum, seconds) => sum + seconds[kind], 0) / 3600;
  return { dedicated: hours('dedicated'), spot: hours('spot'), all: hours('dedicated') + hours('spot') };
}

export const sumOf = (rows, figure = 'nodeHours') => rows.reduce((sum, row) => sum + row[figure], 0);

export function expectNear(actual: number, expected: number, share = 0.01) {
  expect(Math.abs(actual / expected - 1), `${actual} against ${expected}`).toBeLessThan(share);
}

/** Passes a minute apart, where their pace does not matter. */
export async function runMinutes(rig: Rig, minutes: number, apart = 1) {
  for (let minute = 0; minute < minutes; minute += apart) {
    rig.advance(apart * 60_000 - 10_000);
    await rig.tick();
  }
}
