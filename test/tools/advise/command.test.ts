import { describe, expect, it } from 'vitest';
import { runCli, scratchFile } from '../../support/cli.js';

const csv = (...rows: string[]) =>
  scratchFile('work.csv', ['submit_s,duration_s,tasks,slots', ...rows].join('\n'));
const TRICKLE = ['0,300,12,1', '0,1500,2,1', '1800,600,3,1', '2400,900,5,1'];

async function json(...args: (string | number)[]) {
  const { code, stdout, stderr } = await runCli([...args.map(String), '--json']);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

async function expectSimulateToAgree(trace: string, option, ...more: string[]) {
  const { vmSize, slots, fill, max, coreHours, cost, meanWaitSeconds } = option;
  const values = ['--vm-size', vmSize, '--slots', slots, '--fill', fill, '--max', max];
  const simulated = await json('simulate', '--trace', trace, ...values, ...more);
  expect(simulated).toMatchObject({ cost, meanWaitSeconds });
  expect(simulated.paidNodeHours * Number(/\d+/.exec(vmSize)[0])).toBeCloseTo(coreHours, 5);
}

describe('advise --trace', () => {
  it('ranks sizes of the same most cores by cost, with the figures that simulate gives', async () => {
    const trace = csv(...TRICKLE);
    const { verdict, current, options } = await json(
      'advise',
      '--trace',
      trace,
      '--vm-size',
      'Standard_D16s_v3',
    );
    expect(verdict).toBe('change');
    expect(current).toMatchObject({ vmSize: 'Standard_D16s_v3', slots: 16, fill: 'spread', max: 600 });
    expect(options[0]).toMatchObject({ vmSize: 'Standard_D2s_v3', slots: 2, fill: 'pack', max: 4800 });
    const costs = options.map(({ cost }) => cost);
    expect(costs).toEqual(costs.toSorted((a, b) => a - b));
    for (const option of options)
      expect(option).toMatchObject({ max: 9600 / option.slots, speed: 0.5, spotShare: 0 });
    await expectSimulateToAgree(trace, options[0]);
  });

  it("goes by a Nextflow trace's cpus and memory, over all its queues", async () => {
    const rows = Array.from(
      { length: 12 },
      (_, id) => `${id},${1.7e12 + id * 3e5},600000,${id ? 2 : 4},${(id ? 3 : 20) * 2 ** 30},q${id % 2}`,
    );
    const trace = scratchFile('trace.csv', ['task_id,submit,realtime,cpus,memory,queue', ...rows].join('\n'));
    const { options } = await json(
      'advise',
      '--trace',
      trace,
      '--vm-size',
      'Standard_E16ds_v5',
      '--max',
      '12',
    );
    expect(options[0].vmSize).toBe('Standard_E4ads_v5');
    expect(options.map(({ vmSize }) => vmSize).join()).not.toMatch(/[DE]2[a-z]|D4[a-z]/);
    await expectSimulateToAgree(trace, options[0]);
  });

  it('tries Spot with its lost work, and other speeds, on request', async () => {
    const trace = csv('0,3000,20,1');
    const spot = ['--preemption', '30%', '--spot-price', '0.02'];
    const { options } = await json(
      'advise',
      '--trace',
      trace,
      '--vm-size',
      'D2s_v3',
      '--try',
      'spot,speed',
      '--all',
      ...spot,
    );
    expect(options[0].spotShare).toBe(1);
    expect(options[0].preempted.lostCoreHours).toBeGreaterThan(0);
    expect(new Set(options.map(({ speed }) => speed))).toEqual(new Set([0, 0.25, 0.5, 1]));
    await expectSimulateToAgree(trace, options[0], '--set', 'spot.share=1', ...spot);
  });

  it('prints the ranking, and the change in each form', async () => {
    const { stdout } = await runCli([
      'advise',
      '--trace',
      csv(...TRICKLE),
      '--vm-size',
      'D4s_v3',
      '--max',
      '10',
    ]);
    expect(stdout).toMatch(/^Standard_D2s_v3 \(pack\) would save \d+% of the cost/);
    for (const line of ['max: 20', 'vm_size            = "Standard_D2s_v3"', 'maxVmCount = 20'])
      expect(stdout).toContain(line);
  });

  it.each([
    [[], 'name a pool or give --trace'],
    [['--trace', 'work.csv'], '--trace needs --vm-size'],
    [['render', '--fill', 'pack'], '--fill goes with --trace'],
    [['render', '--try', 'arm'], 'Give any of spot, speed, split'],
  ])('takes %j for wrong usage', async (args, message) => {
    expect(await runCli(['advise', ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
