import { describe, expect, it } from 'vitest';
import { ready, refusal } from './support.js';

describe('a start task', () => {
  it.each([
    [{ commandLine: 'setup' }, 0, 'idle', 'success'],
    [{ commandLine: 'sleep 30' }, 29, 'waitingforstarttask', undefined],
    [{ commandLine: 'sleep 30; exit 2', maxTaskRetryCount: 1 }, 59, 'waitingforstarttask', undefined],
    [{ commandLine: 'sleep 30; exit 2', maxTaskRetryCount: 1 }, 60, 'starttaskfailed', 'failure'],
    [{ commandLine: 'exit 2', maxTaskRetryCount: -1 }, 86_400, 'waitingforstarttask', undefined],
    [{ commandLine: 'exit 2', waitForSuccess: false }, 0, 'idle', 'failure'],
  ])('%j leaves the node, %i s after boot, %s', (startTask, seconds, state, result) => {
    const { pass, node } = ready(1, { pool: { startTask } });
    pass(seconds);
    expect([node().state, node().startTaskRun.result]).toEqual([state, result]);
  });

  it('leaves its output on the node', () => {
    const startTask = { commandLine: `sh -c 'echo hello; echo "no licence" >&2; exit 3'` };
    const { model, node } = ready(1, { pool: { startTask } });
    const read = (path: string) => model.readFile('pool', node().id, path);
    expect(read('startup/stdout.txt')).toBe('hello\n');
    expect(read('startup/stderr.txt')).toBe('no licence\nThe start task failed with exit code 3.\n');
    expect(refusal(() => read('other.txt'))).toBe('404 FileNotFound');
  });

  it('fails once the link to a resource file has expired', () => {
    const resourceFiles = [{ httpUrl: 'https://files.invalid/a?sv=1&se=2024-01-02T00%3A00%3A00Z' }];
    const { model, pass, node } = ready(1, { pool: { startTask: { commandLine: 'setup', resourceFiles } } });
    pass(86_400);
    expect(node().state).toBe('idle');
    model.rebootNode('pool', node().id);
    pass(120);
    expect(node()).toMatchObject({
      state: 'starttaskfailed',
      startTaskRun: { failure: { code: 'BlobAccessDenied' } },
    });
  });

  it.each([
    [false, 'old'],
    [true, 'new'],
  ])(
    'reaches a node only when it reboots (shown at the patch: %s)',
    (nodeStartTaskSwitchesAtPatch, shown) => {
      const { model, pass, node } = ready(1, {
        quirks: { nodeStartTaskSwitchesAtPatch },
        pool: { startTask: { commandLine: 'old' } },
      });
      const record = () => model.nodeRecord('pool', node().id);
      const [startTask, applicationPackages] = [
        { commandLine: 'new' },
        [{ applicationId: 'app', version: '2' }],
      ];
      model.updatePool('pool', { startTask, applicationPackageReferences: applicationPackages });
      expect([record().startTask.commandLine, record().setup.startTask.commandLine]).toEqual([shown, 'old']);
      model.rebootNode('pool', node().id);
      pass(120);
      expect(record().setup).toEqual({ at: model.now, startTask, applicationPackages });
    },
  );
});

describe('scheduling and reboots', () => {
  it('lets a node finish its task, then shows it offline until it is put back', () => {
    const { model, pass, add, node, taskStates } = ready(1);
    const disable = () => model.disableScheduling('pool', node().id.toUpperCase(), 'taskcompletion');
    add('a');
    add('b');
    disable();
    expect([node().state, refusal(disable)]).toEqual(['running', '409 NodeAlreadyInTargetSchedulingState']);
    pass(600);
    expect([node().state, taskStates()]).toEqual(['offline', ['completed', 'active']]);
    model.enableScheduling('pool', node().id);
    expect(node().state).toBe('running');
  });

  it.each(['disableScheduling', 'rebootNode'] as const)('%s requeues by default', (call) => {
    const { model, pass, add, node, taskStates } = ready(1);
    add('a');
    pass(20);
    model[call]('pool', node().id);
    expect(taskStates()).toEqual(['active']);
    expect(model.figures()).toMatchObject({ tasksInterrupted: 1, lostNodeSeconds: 20 });
  });

  it('reboots after the running task with taskcompletion, while the pool stays steady', () => {
    const { model, pass, add, node, pool, task } = ready(1);
    const reboot = () => model.rebootNode('pool', node().id, 'taskcompletion');
    add('a');
    add('b');
    reboot();
    expect([refusal(reboot), pool().allocation]).toEqual(['409 NodeBeingRebooted', 'steady']);
    pass(60 + 120);
    expect([task('a').exitCode, task('b').info.startedAt]).toEqual([0, model.now]);
  });

  it.each([
    [{ rebootRefusedOutOfScheduling: false }, 'accepted', 'offline'],
    [{ rebootRefusedOutOfScheduling: false, rebootEnablesScheduling: true }, 'accepted', 'idle'],
    [{ rebootRefusedOutOfScheduling: true }, '409 OperationNotValidOnNode', 'offline'],
  ])('with %j a reboot out of scheduling is %s and ends %s', (quirks, answer, state) => {
    const { model, pass, node } = ready(1, { quirks });
    model.disableScheduling('pool', node().id);
    expect(refusal(() => model.rebootNode('pool', node().id))).toBe(answer);
    pass(120);
    expect(node().state).toBe(state);
  });

  it('can refuse to switch scheduling on a node that is not ready', () => {
    const { model, node } = ready(1, { quirks: { schedulingNeedsReadyNode: true } });
    model.rebootNode('pool', node().id);
    expect(refusal(() => model.disableScheduling('pool', node().id))).toBe('409 NodeBeingRebooted');
  });

  it.each([false, true])('may give a new node an old id (%s)', (reuseNodeIds) => {
    const { model, pass, node } = ready(1, { quirks: { reuseNodeIds } });
    const old = node();
    model.removeNodes('pool', [old.id]);
    pass(90);
    model.resize('pool', { dedicated: 1 });
    pass(75);
    expect([node().id === old.id, node().allocatedAt]).toEqual([reuseNodeIds, model.now]);
  });
});

describe('a broken node', () => {
  const LENIENT = { rebootRefusedOnUnusable: false, rebootRefusedOnStartTaskFailed: false };

  it('is billed, and its task runs elsewhere without counting as interrupted', () => {
    const { model, pass, add, node, task } = ready(2);
    add('a');
    model.breakNodes('pool', 1);
    pass(60);
    expect(node()).toMatchObject({ state: 'unusable', errors: [{ code: 'DiskFull' }] });
    expect(task('a')).toMatchObject({ runs: 2, exitCode: 0 });
    expect(model.figures()).toMatchObject({ tasksInterrupted: 0, paidNodeSeconds: { dedicated: 2 * 180 } });
    expect(model.nodeCounts()).toEqual([{ poolId: 'pool', dedicated: { unusable: 1, idle: 1 }, spot: {} }]);
  });

  it.each([
    [{}, LENIENT, 'accepted', 'idle'],
    [{ reboot: 'fails' }, LENIENT, 'accepted', 'unusable'],
    [{ reboot: 'refused', errors: [] }, LENIENT, '409 NodeStateUnusable', 'unusable'],
    [{}, { rebootRefusedOnUnusable: true }, '409 NodeStateUnusable', 'unusable'],
    [{ state: 'starting' }, {}, '409 NodeBeingStarted', 'starting'],
    [{ state: 'starttaskfailed' }, LENIENT, 'accepted', 'idle'],
    [
      { state: 'starttaskfailed' },
      { rebootRefusedOnStartTaskFailed: true },
      '409 OperationNotValidOnNode',
      'starttaskfailed',
    ],
  ] as const)('%j with %j: a reboot is %s and it ends %s', (how, quirks, answer, state) => {
    const { model, pass, node } = ready(1, { quirks });
    const [id] = model.breakNodes('pool', 1, how);
    expect(refusal(() => model.rebootNode('pool', id))).toBe(answer);
    pass(3600);
    expect(node().state).toBe(state);
  });

  it('can refuse to give up its files', () => {
    const { model } = ready(1, { pool: { startTask: { commandLine: 'setup' } } });
    const [id] = model.breakNodes('pool', 1, { filesReadable: false });
    expect(refusal(() => model.readFile('pool', id, 'startup/stderr.txt'))).toBe('409 NodeNotReady');
  });

  it.each(['starttaskfailed', 'unusable'] as const)('joins %s until the fault clears', (state) => {
    const { model, pass, ids, states } = ready(1, { quirks: LENIENT });
    const rebootAll = () => ids().forEach((id) => model.rebootNode('pool', id));
    model.setNewNodeFault('pool', { state });
    model.resize('pool', { dedicated: 2 });
    pass(195);
    rebootAll();
    pass(120);
    expect(states()).toEqual(['idle', state]);
    model.setNewNodeFault('pool', undefined);
    rebootAll();
    pass(120);
    expect(states()).toEqual(['idle', 'idle']);
  });
});

describe('the Key Vault extension', () => {
  it('polls from boot at its interval', () => {
    const settings = { secretsManagementSettings: { pollingIntervalInS: '600' } };
    const extensions = [
      { name: 'kv', publisher: 'Microsoft.Azure.KeyVault', type: 'KeyVaultForLinux', settings },
    ];
    const { model, pass, node } = ready(1, {
      pool: { virtualMachineConfiguration: { extensions } },
    });
    pass(1300);
    expect(model.nodeRecord('pool', node().id).keyVaultPolledAt).toBe(model.now - 100_000);
  });
});
