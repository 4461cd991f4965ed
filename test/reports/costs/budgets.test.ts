import { expect, it } from 'vitest';
import { accountId, NAMESPACE, type Rig, rigWith } from '../../support/rig.js';
import { costs, expectNear, runMinutes, withNodes } from './support.js';

const price = { dedicated: 10 };
const configWith = (budget, entry = {}) => ({
  notify: { webhook: 'http://localhost/hook' },
  accounts: { main: { id: accountId(), budget } },
  pools: { render: { price, scale: { max: 10 }, ...entry } },
});

/** `run` moves time on, and gives the notices that the webhook has had. */
async function watched(config, options = {}) {
  const notices: string[] = [];
  const post = async (_, { event, condition: { code, stage, about } }) =>
    void notices.push([event, code, stage, about].filter(Boolean).join(' '));
  const rig = await rigWith(config, { ...options, services: () => ({ webhook: { post } }) });
  const run = async (minutes: number) => {
    for (let minute = 0; minute < minutes; minute += 2) {
      await runMinutes(rig, 2, 2);
      await rig.app.notify();
    }
    return notices.splice(0).filter((notice) => notice.includes('Budget'));
  };
  return { rig, run };
}

const interrupted = (rig: Rig) => rig.model.figures().tasksInterrupted;

it('tells of the trend, of 80% and of 100% once each, limits nothing, and starts each month afresh', async () => {
  const start = Date.UTC(2024, 0, 31, 20);
  const { rig, run } = await watched(configWith({ perMonth: 50 }), { model: { start } });
  rig.submit('render', 2, '9h');
  expect(await run(80)).toEqual(['raised BudgetTrend account main']);
  const [budget] = (await costs(rig)).budgets;
  expectNear(budget.spent, 25, 0.05);
  expectNear(budget.forecast, 78, 0.03);
  expect(await run(60)).toEqual(['raised BudgetSpent 80% account main']);
  rig.restart();
  expect(await run(30)).toEqual(['raised BudgetSpent 100% account main']);
  expect((await rig.api('GET', '/metrics')).body).toContain(
    'poolkeeper_budget_per_month{budget="account main",currency="USD"} 50',
  );
  rig.submit('render', 2, '9h');
  expect(await run(10)).toEqual([]);
  expect(rig.target('render')).toBe(4);
  expect(await run(66)).toContain('cleared BudgetSpent 100% account main');
});

it('with `hold`, lets no pool grow until the budget is raised, and clears nothing that it cannot read', async () => {
  const { rig, run } = await watched(configWith({ perMonth: 5, whenSpent: 'hold' }));
  rig.submit('render', 2, '9h');
  await run(30);
  const mend = rig.fail(({ args }) => String(args[0]).startsWith('costs/'));
  rig.restart();
  rig.submit('render', 3, '9h');
  expect(await run(10)).toEqual([]);
  expect(rig.target('render')).toBe(2);
  expect((await rig.status('render')).reason).toContain('held to 2 by the monthly budget of account main');
  mend();
  await rig.configure(configWith({ perMonth: 50_000, whenSpent: 'hold' }));
  await run(6);
  expect(rig.target('render')).toBe(5);
});

it('with `drain`, gives nodes up only as their tasks end, also where the formula says requeue', async () => {
  const formula = '$TargetDedicatedNodes = 3; $NodeDeallocationOption = requeue;';
  const { rig, run } = await watched(
    configWith({ perMonth: 5, whenSpent: 'drain' }, { scale: { max: 3, formula } }),
  );
  rig.submit('render', 20, '40m');
  await run(30);
  expect(rig.model.listNodes('render')).toHaveLength(3);
  await run(30);
  expect(rig.model.listNodes('render')).toEqual([]);
  expect([rig.model.figures().tasksCompleted, interrupted(rig)]).toEqual([3, 0]);
});

it('with `drain`, leaves queue workers that may hold a message', async () => {
  const queues = { frames: { namespace: NAMESPACE, queue: 'frames' } };
  const scale = { max: 2, queues, workers: { runAs: 'daemons' } };
  const { rig, run } = await watched(configWith({ perMonth: 2, whenSpent: 'drain' }, { scale }));
  rig.broker.send('frames', [{ body: 'a' }, { body: 'b' }]);
  expect(await run(30)).toContain('raised BudgetSpent 100% account main');
  expect(rig.model.listNodes('render')).toHaveLength(2);
  expect((await costs(rig)).total.idleNodeHours).toBe(0);
});

it("adds a label's spending up over all accounts, tells of it once, and limits only its pools", async () => {
  const entry = (account) => ({ account, price, scale: { max: 5, min: 1 } });
  const config = {
    notify: { webhook: 'http://localhost/hook' },
    accounts: { main: { id: accountId() }, lab: { id: accountId('lab') } },
    labels: { 'team=genomics': { budget: { perMonth: 8, whenSpent: 'hold' } } },
    pools: { a: entry('main'), b: entry('lab'), other: entry('main') },
  };
  const theirs = withNodes(1, { team: 'genomics' });
  const { rig, run } = await watched(config, {
    pools: { a: theirs, b: theirs, other: withNodes(1, { team: 'imaging' }) },
  });
  expect(await run(32)).toEqual(
    ['80%', '100%'].map((stage) => `raised BudgetSpent ${stage} label team=genomics`),
  );
  const lab = rig.models.get('lab');
  rig.submit('b', 3, '1h', { model: lab });
  rig.submit('other', 3, '1h');
  await run(6);
  expect([rig.target('b', lab), rig.target('other')]).toEqual([1, 3]);
});

it("tells a label's budget only to webhooks whose pools spent it, in whichever account", async () => {
  const entry = (account) => ({ account, price, scale: { max: 1, min: 1 } });
  const hook = (pool) => ({ url: `http://localhost/${pool}`, pools: [pool], conditions: ['BudgetSpent'] });
  const config = {
    notify: { webhooks: { genomics: hook('genes'), imaging: hook('scans') } },
    accounts: { main: { id: accountId() }, lab: { id: accountId('lab') } },
    labels: { 'team=genomics': { budget: { perMonth: 1 } } },
    pools: { scans: entry('main'), genes: entry('lab') },
  };
  const heard: string[] = [];
  const post = async (url, { event }) => void heard.push(`${url} ${event}`);
  const rig = await rigWith(config, {
    pools: { genes: withNodes(1, { team: 'genomics' }), scans: withNodes(1, { team: 'imaging' }) },
    model: { start: Date.UTC(2024, 0, 31, 23, 40) },
    services: () => ({ webhook: { post } }),
  });
  for (const minutes of [16, 6]) {
    await runMinutes(rig, minutes);
    await rig.app.notify();
  }
  expect(heard).toEqual(['raised', 'cleared'].map((event) => `http://localhost/genes ${event}`));
});

it('tells where a budget is blind to hours that have no price', async () => {
  const render = withNodes(5, {}, { vmSize: 'standard_zz9' });
  const { run } = await watched(
    configWith({ perMonth: 5 }, { price: undefined, scale: { max: 5, fixed: 5 } }),
    { pools: { render } },
  );
  expect(await run(20)).toEqual(['raised BudgetUnpriced account main']);
});
