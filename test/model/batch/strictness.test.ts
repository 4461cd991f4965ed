import { describe, expect, it } from 'vitest';
import { MINUTE } from '../../../src/core/clock.js';
import { BatchModel } from '../../../src/model/batch/index.js';

function withOneNode() {
  const model = new BatchModel();
  const pass = (ms: number) => model.advanceTo(model.now + ms);
  model.addPool({ id: 'p', vmSize: 'standard_d2s_v3', targetDedicatedNodes: 1 });
  pass(5 * MINUTE);
  return { model, pass, id: model.listNodes('p')[0].id };
}

describe('by default the model', () => {
  it.each([
    ['offline', (model, id) => model.disableScheduling('p', id)],
    ['unusable', (model) => model.breakNodes('p', 1)],
    ['starttaskfailed', (model) => model.breakNodes('p', 1, { state: 'starttaskfailed' })],
    ['deallocating', (model, id) => model.deallocateNode('p', id)],
  ])('refuses to reboot a node that is %s', (state, prepare) => {
    const { model, id } = withOneNode();
    prepare(model, id);
    expect(() => model.rebootNode('p', id)).toThrow(`while it is ${state}`);
  });

  it('removes no node under autoscale', () => {
    const { model, id } = withOneNode();
    model.enableAutoScale('p', '$TargetDedicatedNodes = 1;');
    expect(() => model.removeNodes('p', [id])).toThrow('while autoscale is on');
  });

  it('turns autoscale on once in 30 seconds, even if it was turned off in between', () => {
    const { model, pass } = withOneNode();
    const enable = () => model.enableAutoScale('p', '$TargetDedicatedNodes = 1;');
    enable();
    model.disableAutoScale('p');
    expect(enable).toThrow('once in 30 seconds');
    pass(30_000);
    expect(enable).not.toThrow();
  });

  it('bills a deallocated node only once it is started again', () => {
    const { model, pass, id } = withOneNode();
    const paid = () => model.figures().paidNodeSeconds.dedicated;
    model.deallocateNode('p', id);
    pass(5 * MINUTE);
    const before = paid();
    pass(5 * MINUTE);
    model.startNode('p', id);
    pass(5 * MINUTE);
    expect([paid() - before, model.listNodes('p')[0].state]).toEqual([300, 'idle']);
  });
});
