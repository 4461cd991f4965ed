import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { listedVmSize } from '../../../src/core/vm-sizes.js';
import { BARE_SUBJECT, configured, withScale } from '../../../src/model/replay/subject.js';
import { DEFAULT_WORLD } from '../../../src/model/replay/world.js';
import { advise } from '../../../src/reports/advice/advise.js';
import type { Question, Wishes } from '../../../src/reports/advice/question.js';
import { otherNodes } from '../../../src/reports/advice/sizes.js';
import { playTrial } from '../../../src/reports/advice/trial.js';

const work = (count: number, durationSeconds: number, more = {}) => ({
  submitSeconds: 0,
  durationSeconds,
  count,
  ...more,
});

function question(
  size: string,
  tasks,
  { scale = {}, slots = undefined, fill = DEFAULT_WORLD.fill, ...more } = {},
): Question {
  const vmSize = `standard_${size}`;
  const { cores = 16, memoryGiB } = listedVmSize(vmSize) ?? {};
  const priceOf = (name: string) => {
    const price = listedVmSize(name)?.price;
    return price && { dedicated: price, spot: price };
  };
  return {
    entry: { key: 'render', poolId: 'render', policy: 'demand' },
    workloads: [tasks],
    world: { ...DEFAULT_WORLD, vmSize, slotsPerNode: slots ?? cores, memoryGiB, fill, tailMs: 1_200_000 },
    cores,
    scale: configured(withScale(BARE_SUBJECT, Object.entries(scale))).pool.scale,
    priceOf,
    prices: { currency: 'USD', note: '' },
    notes: [],
    ...more,
  };
}

const adviceOn = (asked: Question, wishes: Partial<Wishes> = {}) =>
  advise(asked, { extras: [], ...wishes }, { play: (trial) => playTrial(trial, {}) });

const sizesFor = (size: string, tasks = [work(1, 60)], more = {}) =>
  otherNodes(question(size, tasks, more), tasks).map(({ vmSize }) => vmSize.replace('standard_', ''));

describe('the sizes that advice considers', () => {
  it.each([
    ['less memory for a slot', 'd16s_v3', 'f4s_v2', 'd4s_v3'],
    ['no local disk', 'd16s_v3', 'd4s_v5', 'd4ds_v5'],
    ['less local disk for a slot', 'd16ds_v4', 'd4as_v4', 'd4ads_v5'],
    ['older processors', 'd16s_v5', 'd4s_v4', 'd4as_v5'],
    ['no premium disks', 'd16s_v3', 'd4_v3', 'e4s_v3'],
  ])('leave out those with %s', (_, size, unsafe, safe) => {
    expect(sizesFor(size)).toContain(safe);
    expect(sizesFor(size)).not.toContain(unsafe);
  });

  it.each(['nc24s_v3', 'hb120rs_v3', 'l16s_v3', 'd16ps_v5'])(
    'are none for the special hardware of %s',
    (size) => {
      expect(sizesFor(size)).toEqual([]);
    },
  );

  it("hold each task's cores and memory, and keep a slot's cores", () => {
    const ofFamily = (...args: Parameters<typeof sizesFor>) =>
      sizesFor(...args).filter((size) => /^d\d+s_v3/.test(size));
    expect(ofFamily('d16s_v3', [work(99, 60), work(1, 60, { slots: 5 })])[0]).toBe('d8s_v3');
    expect(ofFamily('d16s_v3', [work(1, 60, { memoryGiB: 9 })])[0]).toBe('d4s_v3');
    expect(ofFamily('d16s_v3', undefined, { slots: 2 })[0]).toBe('d8s_v3');
    expect(ofFamily('d16s_v3', undefined, { slots: 1 })).toEqual([]);
    expect(sizesFor('d16s_v3', [work(1, 60, { memoryGiB: 1 })])).toContain('f2s_v2');
  });
});

describe('advice', () => {
  it('says when nothing is worth changing', async () => {
    const advice = await adviceOn(question('d16s_v3', [work(20, 900, { slots: 16 })]));
    expect(advice).toMatchObject({
      verdict: 'keep',
      options: [],
      summary: expect.stringContaining('Nothing is worth changing'),
    });
  });

  it('leaves out what would wait over half as long again, unless asked', async () => {
    // A large node has room for each new task, where small ones must first be bought.
    const tasks = [
      work(1, 2400, { slots: 2 }),
      ...[600, 900, 1200].map((submitSeconds) => work(1, 700, { submitSeconds, slots: 2 })),
    ];
    const asked = question('d8s_v3', tasks, { fill: 'pack' });
    const { current, options, leftOut } = await adviceOn(asked);
    const slow = leftOut.find(({ slots }) => slots === 2);
    expect(slow.saving).toBeGreaterThan(0.05);
    expect(slow.meanWaitSeconds).toBeGreaterThan(1.5 * current.meanWaitSeconds);
    expect(options.map(({ slots }) => slots)).not.toContain(2);
    expect((await adviceOn(asked, { all: true })).options).toContainEqual(
      expect.objectContaining({ slots: 2, cost: slow.cost }),
    );
  });

  it('splits off a few wide tasks on request, within the same most cores', async () => {
    const tasks = [work(1, 120, { slots: 16 }), work(20, 120), work(1, 3000)];
    const asked = question('d16s_v3', tasks, { fill: 'pack', scale: { max: 10 } });
    expect(await adviceOn(asked)).toMatchObject({
      verdict: 'keep',
      notes: [expect.stringContaining('--try split')],
    });
    const [best] = (await adviceOn(asked, { extras: ['split'] })).options;
    expect(best).toMatchObject({ vmSize: 'Standard_D2s_v3', wide: { vmSize: 'Standard_D16s_v3', tasks: 1 } });
    expect(best.saving).toBeGreaterThan(0.3);
    expect(best.max * 2 + best.wide.max * 16).toBe(160);
    expect(Object.keys(parse(best.change.config).pools)).toEqual(['render', 'render-wide']);
  });

  it('gives no cost where it has no price, and keeps the warm cores', async () => {
    const asked = question('d4s_v3', [work(1, 900)], { priceOf: () => undefined, scale: { max: 5 } });
    expect((await adviceOn(asked)).options[0]).toMatchObject({
      vmSize: 'Standard_D2s_v3',
      cost: null,
      worthPerMonth: null,
    });
    const warm = await adviceOn(question('d4s_v3', [work(1, 900)], { scale: { min: 2, max: 5 } }), {
      extras: ['spot'],
      all: true,
    });
    expect(warm.options).toContainEqual(
      expect.objectContaining({ vmSize: 'Standard_D2s_v3', min: 4, max: 10 }),
    );
    expect(warm.options.at(-1)).toMatchObject({ spotShare: 1, cost: null, saving: null });
  });
});
