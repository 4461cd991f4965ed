// npm run terraform:trial: follows "With Terraform" in docs/adopting.md, with the real provider against the sandbox.
// With `-- --record` it also saves the plans and state that the tests of `import` read.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { HOUR, MINUTE } from '../../src/core/clock.js';
import { configWith } from '../../src/tools/sandbox/kit/config-source.js';
import { startSandbox } from '../../src/tools/sandbox/sandbox.js';
import { signIn } from './sign-in.js';
import { fixturePath, saveFixture, terraformIn } from './terraform.js';

const sandbox = await startSandbox({
  speed: 0,
  empty: true,
  start: Date.UTC(2024, 0, 1),
  config: configWith({ render: { scale: { max: 6 } } }),
});
const { model } = sandbox.standIns.account;
const session = await signIn(sandbox.ready);
const { folder, run, attempt, write } = terraformIn(session.settings);

const pool = () => model.getPool('render');
const marks = () => pool().metadata.filter(({ name }) => name.startsWith('poolkeeper:'));
const interrupted = () => model.figures('render').tasksInterrupted;
const say = (line: string) => console.log(line);

function record(name: string, text: string) {
  // A plan holds the provider's settings, and the others hold a lineage or a time that differs in each run.
  const { configuration, timestamp, lineage, ...kept } = JSON.parse(text);
  if (process.argv.includes('--record')) saveFixture(`provider/${name}.json`, kept);
}

async function verb(name: string) {
  const { url, adminKey } = sandbox.ready;
  const reply = await fetch(`${url}/api/v1/pools/render/${name}`, {
    method: 'POST',
    headers: { 'x-functions-key': adminKey },
  });
  assert.ok(reply.ok, await reply.text());
  await sandbox.advance(MINUTE);
}

let jobs = 0;
async function submit(tasks: number) {
  model.addJob({ id: `job-${++jobs}`, poolInfo: { poolId: 'render' } });
  model.addBulkTasks(`job-${jobs}`, tasks, 3 * HOUR);
  await sandbox.advance(20 * MINUTE);
}

let code = readFileSync(fixturePath('provider/main.tf'), 'utf8');

/** Changes the code, and saves a plan. Gives the attributes that it would change. */
async function plan(from: string | RegExp = '', to = '') {
  write('main.tf', (code = code.replace(from, () => to)));
  await run(['plan', '-out=plan']);
  const shown = await run(['show', '-json', 'plan']);
  const { before, after } = JSON.parse(shown).resource_changes[0].change;
  const changes = Object.keys(after).filter(
    (name) => JSON.stringify(before?.[name]) !== JSON.stringify(after[name]),
  );
  return { shown, changes };
}

/** The provider waits for any resize that it causes, so time must pass meanwhile. */
async function apply() {
  const applying = attempt(['apply', 'plan']);
  const tick = () => new Promise((resolve) => setTimeout(resolve, 1000));
  while (!(await Promise.race([applying, tick()]))) await sandbox.advance(MINUTE / 6);
  const { code: exit, stderr } = await applying;
  assert.equal(exit, 0, stderr);
}

try {
  write('provider.tf', session.provider);
  write('main.tf', readFileSync(fixturePath('provider/defaults.tf'), 'utf8'));
  await run(['init']);
  await run(['plan', '-out=plan']);
  record('defaults-plan', await run(['show', '-json', 'plan']));

  record('plan', (await plan()).shown);
  await apply();
  record('state', readFileSync(join(folder, 'terraform.tfstate'), 'utf8'));
  await submit(2);
  const { formula } = pool().autoScale!;
  say('Terraform has made the pool, and Batch sizes it.');

  await verb('adopt');
  await submit(1);
  assert.deepEqual([pool().autoScale, pool().current.dedicated], [undefined, 3]);
  assert.deepEqual((await plan()).changes, []);
  say('Once it is adopted and has grown, Terraform plans no change.');

  await verb('pause');
  const marked = marks();
  assert.deepEqual((await plan('echo first', 'echo second')).changes, ['start_task']);
  await submit(1);
  await apply();
  assert.deepEqual(
    [pool().autoScale, pool().target.dedicated, marks(), interrupted()],
    [undefined, 3, marked, 0],
  );
  assert.equal(pool().startTask?.commandLine, 'echo second');
  record('adopted-state', readFileSync(join(folder, 'terraform.tfstate'), 'utf8'));
  await verb('resume');
  await sandbox.advance(20 * MINUTE);
  assert.equal(pool().current.dedicated, 4);
  say('A change in place, while the pool is paused, keeps its size, its marks and its tasks.');

  await plan('echo second', 'echo third');
  await submit(1);
  await apply();
  assert.equal(interrupted(), 1);
  say('Without the pause, the apply goes back to the size of the plan, and requeues a task.');

  await sandbox.advance(20 * MINUTE);
  await verb('release');
  await sandbox.advance(20 * MINUTE);
  assert.deepEqual(marks(), []);
  assert.notEqual(pool().autoScale!.formula, formula);
  assert.deepEqual((await plan()).changes, []);
  assert.deepEqual((await plan(/ignore_changes.*/)).changes, ['auto_scale']);
  say('A release gives back a safer formula, which Terraform would undo without ignore_changes.');

  assert.deepEqual(
    (await plan(JSON.stringify(formula), JSON.stringify(pool().autoScale!.formula))).changes,
    [],
  );
  say('With that formula in the code, Terraform plans no change.');
  assert.deepEqual(session.strays, []);
} finally {
  await session.close();
  await sandbox.close();
  rmSync(folder, { recursive: true });
}
