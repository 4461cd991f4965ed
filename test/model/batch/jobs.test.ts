import { describe, expect, it } from 'vitest';
import { ready, refusal } from './support.js';

const PREPARED = {
  jobPreparationTask: { commandLine: 'sleep 30' },
  jobReleaseTask: { commandLine: 'sleep 40' },
};

describe('a job', () => {
  it.each([
    ['wait', 'disabling', 'running', 0],
    ['requeue', 'disabled', 'active', 1],
    ['terminate', 'disabled', 'completed', 1],
  ] as const)(
    'disabled with %s is %s, and starts nothing until enabled',
    (option, state, first, interrupted) => {
      const { model, pass, add, taskStates, states } = ready(1);
      add('a');
      add('b');
      model.disableJob('job', option);
      expect([model.getJob('job').state, taskStates()[0]]).toEqual([state, first]);
      pass(600);
      expect([model.getJob('job').state, states()]).toEqual(['disabled', ['idle']]);
      model.enableJob('job');
      expect([states(), model.figures().tasksInterrupted]).toEqual([['running'], interrupted]);
    },
  );

  it('moves to another pool only while disabled', () => {
    const { model, pass, add, task } = ready(0);
    model.addPool({ id: 'next', vmSize: 'standard_d2s_v3', targetDedicatedNodes: 1 });
    add('a');
    expect(refusal(() => model.patchJob('job', { poolInfo: { poolId: 'next' } }))).toBe(
      '409 OperationInvalidForCurrentState',
    );
    model.disableJob('job');
    model.patchJob('job', { poolInfo: { poolId: 'next' } });
    model.enableJob('job');
    pass(255);
    expect(task('a')).toMatchObject({ poolId: 'next', exitCode: 0 });
    expect(model.figures('next')).toMatchObject({ tasksAdded: 1, tasksCompleted: 1 });
  });

  it.each([
    [false, 1],
    [true, 0],
  ])('that is terminated leaves its waiting tasks (uncounted: %s)', (stoppedJobsCountNoActive, active) => {
    const { model, pass, add } = ready(1, { quirks: { stoppedJobsCountNoActive } });
    add('a');
    add('b');
    model.terminateJob('job');
    pass(600);
    expect(model.taskCounts('job').tasks).toEqual({ active, running: 0, succeeded: 0, failed: 1 });
    expect(refusal(() => add('c'))).toBe('409 JobCompleted');
    expect([model.listJobs('open').length, model.listJobs('all').length]).toEqual([0, 1]);
    model.deleteJob('job');
    expect(model.listJobs('all')).toEqual([]);
  });

  it.each([
    [{ onAllTasksComplete: 'terminatejob' }, 'sleep 90', 'AllTasksComplete'],
    [{ onTaskFailure: 'performexitoptionsjobaction' }, 'sleep 90; exit 1', 'TaskFailed'],
    [{}, 'sleep 90; exit 1', undefined],
  ])('with %j and the task "%s" ends for the reason %s', (job, commandLine, reason) => {
    const { model, pass, add } = ready(1, { job });
    add('a', commandLine);
    pass(90);
    const { terminateReason, endedAt } = model.jobRecord('job');
    expect([terminateReason, endedAt]).toEqual([reason, reason && model.now]);
  });

  it('gives its manager a node of its own, and ends with it, taking its auto pool along', () => {
    const { model, pass, add, taskStates } = ready(0, {
      job: {
        jobManagerTask: { id: 'manager', commandLine: 'sleep 300' },
        poolInfo: {
          autoPoolSpecification: {
            pool: { vmSize: 'standard_d2s_v3', taskSlotsPerNode: 4, targetDedicatedNodes: 1 },
          },
        },
      },
    });
    add('a');
    pass(195);
    expect(taskStates()).toEqual(['running', 'active']);
    expect(model.listPools().map(({ id }) => id)).toEqual(['pool', model.getJob('job').poolId]);
    pass(300 + 90);
    expect([model.getJob('job').state, model.listPools().length]).toEqual(['completed', 1]);
  });

  it('keeps its manager off Spot nodes when told to', () => {
    const jobManagerTask = { id: 'manager', commandLine: 'work', allowLowPriorityNode: false };
    const { states } = ready(0, { pool: { targetLowPriorityNodes: 1 }, job: { jobManagerTask } });
    expect(states()).toEqual(['idle']);
  });
});

describe('preparation and release', () => {
  it('prepares each node once, and releases it unseen by any count', () => {
    const { model, pass, add, taskStates, node } = ready(1, { job: PREPARED });
    add('a', 'sleep 10');
    add('b', 'sleep 10');
    expect(taskStates()).toEqual(['preparing', 'active']);
    pass(50);
    expect(taskStates()).toEqual(['completed', 'completed']);
    model.terminateJob('job');
    pass(39);
    expect(model.listJobNodes('job')).toMatchObject([{ preparation: 'succeeded', release: 'running' }]);
    expect([model.getJob('job').state, node().state]).toEqual(['terminating', 'idle']);
    expect(model.taskCounts('job').tasks.running).toBe(0);
    pass(1);
    expect(model.getJob('job').state).toBe('completed');
  });

  it('is interrupted by the removal of its node, even with taskcompletion', () => {
    const { model, pass, add, ids } = ready(1, { job: PREPARED });
    add('a');
    pass(90);
    model.terminateJob('job');
    model.removeNodes('pool', ids(), { deallocation: 'taskcompletion' });
    expect([model.figures().tasksInterrupted, model.getJob('job').state]).toEqual([1, 'completed']);
  });

  it('bars a node whose preparation failed, until it reboots', () => {
    const { model, pass, add, taskStates, ids } = ready(1, {
      job: { jobPreparationTask: { commandLine: 'exit 1' } },
    });
    add('a');
    pass(600);
    expect([taskStates(), model.listJobNodes('job')[0].preparation]).toEqual([['active'], 'failed']);
    model.rebootNode('pool', ids()[0]);
    pass(120);
    expect(taskStates()).toEqual(['preparing']);
  });

  it('is refused for a job with no preparation task', () => {
    const { model } = ready(0);
    const body = { id: 'b', poolInfo: { poolId: 'pool' }, jobReleaseTask: PREPARED.jobReleaseTask };
    expect(refusal(() => model.addJob(body))).toBe('400 InvalidPropertyValue');
    expect(refusal(() => model.listJobNodes('job'))).toBe('409 JobPreparationTaskOrReleaseTaskNotSpecified');
  });
});
