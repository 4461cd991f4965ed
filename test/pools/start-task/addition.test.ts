import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { stateBlobName } from '../../../src/engine/states.js';
import { joinCommands, repeatable, splitCommands } from '../../../src/pools/start-task/commands.js';
import { loadConfig } from '../../../src/signals/config.js';
import { scratchFolder } from '../../support/cli.js';
import { accountId, configText, rigWith } from '../../support/rig.js';
import { NEXTFLOW_POOL, NEXTFLOW_START_TASK, nextflowPool } from '../../support/workflow-pools.js';
import { releaseDirectly } from '../ownership/support.js';
import { QUICK } from '../replacement/support.js';

const ADDITION = {
  commandLine: "echo 'plain-marker' && ./mount.sh",
  resourceFiles: [{ httpUrl: 'https://files.example.com/mount.sh', filePath: 'mount.sh' }],
  environmentSettings: [{ name: 'SHARE', value: { keyVault: 'https://kv.vault.azure.net/secrets/share' } }],
  userIdentity: { autoUser: { elevationLevel: 'Admin' } },
};

const FOR_REBOOTS = { ...NEXTFLOW_START_TASK, commandLine: repeatable(NEXTFLOW_START_TASK.commandLine) };

/** An adopted pool of Nextflow's with two nodes. */
async function adopted(entry = {}, { id = NEXTFLOW_POOL, ...body } = {}) {
  const config = (more) => ({ pools: { '*': { autoAdopt: true, scale: { min: 2 }, ...more } } });
  const rig = await rigWith(config(entry), { model: QUICK });
  rig.vault.setSecret('share', { value: 'vault-marker' });
  rig.addPool(id, { ...nextflowPool(), ...body });
  await rig.run('4m');
  return {
    rig,
    startTask: () => rig.model.getPool(id).startTask,
    patches: () => rig.callsTo('batch', 'patchPool').length,
    async change(more) {
      await rig.configure(config(more));
      await rig.run('4m');
      return (await rig.status(id)).rollout;
    },
  };
}

describe('addToStartTask', () => {
  it('adds once, across a restart and a change, and stores none of its secrets', async () => {
    const { rig, startTask, patches, change } = await adopted({ addToStartTask: ADDITION });
    expect(startTask()).toMatchObject({
      commandLine: expect.stringContaining(NEXTFLOW_START_TASK.commandLine),
      resourceFiles: [{ filePath: 'azcopy' }, { filePath: 'mount.sh' }],
      environmentSettings: [{ name: 'SHARE', value: 'vault-marker' }, { name: 'POOLKEEPER_ADDED' }],
      userIdentity: { autoUser: { elevationLevel: 'admin' } },
    });
    rig.restart();
    await rig.run('1m');
    expect(patches()).toBe(1);

    expect(await change({ addToStartTask: { commandLine: 'warm-cache' } })).toMatchObject({
      state: 'succeeded',
      progress: { updated: 2 },
    });
    expect(splitCommands(startTask().commandLine)).toEqual({
      own: NEXTFLOW_START_TASK.commandLine,
      added: 'warm-cache',
    });
    expect(startTask()).toMatchObject({ ...NEXTFLOW_START_TASK, commandLine: expect.any(String) });
    const stored = gunzipSync((await rig.blobs.port.read(stateBlobName(accountId()))).bytes).toString();
    expect(stored + JSON.stringify([rig.journal, rig.logs])).not.toMatch(/-marker|warm-cache/);
  });

  it('is rolled back where it fails, and taken out when the config drops it', async () => {
    const { startTask, change } = await adopted({ addToStartTask: ADDITION });
    const good = startTask();
    expect(await change({ addToStartTask: { commandLine: 'exit 3' } })).toMatchObject({
      state: 'rolledBack',
    });
    expect(startTask()).toEqual(good);
    await change({});
    expect(startTask()).toEqual(FOR_REBOOTS);
  });

  it("follows the owner's new start task", async () => {
    const { rig, startTask } = await adopted({ addToStartTask: { commandLine: 'ours' } });
    rig.model.patchPool(NEXTFLOW_POOL, { startTask: { commandLine: 'theirs' } });
    await rig.run('2m');
    expect(splitCommands(startTask().commandLine)).toEqual({ own: 'theirs', added: 'ours' });
  });

  const withVariable = { ...NEXTFLOW_START_TASK, environmentSettings: [{ name: 'SHARE', value: 'theirs' }] };
  it.each([NEXTFLOW_START_TASK, withVariable, undefined])(
    'is given back by a release without the app, to %j',
    async (own) => {
      const { rig, startTask } = await adopted({ addToStartTask: ADDITION }, { startTask: own });
      expect(startTask().commandLine).toContain('mount.sh');
      await releaseDirectly(rig);
      await rig.run('1m');
      expect(startTask()).toEqual(own);
    },
  );

  it('is given back by the app, and added again by the next adoption', async () => {
    const { rig, startTask } = await adopted({ addToStartTask: ADDITION });
    const joined = startTask();
    await rig.api('POST', `/pools/${NEXTFLOW_POOL}/release`);
    await rig.run('2m');
    expect(startTask()).toEqual(NEXTFLOW_START_TASK);
    await rig.api('POST', `/pools/${NEXTFLOW_POOL}/adopt`);
    await rig.run('3m');
    expect(startTask()).toEqual(joined);
  });

  it('cannot stand beside startTask', () => {
    const pools = { p: { scale: { max: 1 }, startTask: { commandLine: 'a' }, addToStartTask: ADDITION } };
    expect(JSON.stringify(loadConfig(configText({ pools })))).toContain('keep one');
  });
});

describe('the joined command', () => {
  it.each(['linux', 'windows'] as const)('comes apart again on %s', (os) => {
    for (const own of [undefined, `cmd /c "a && b" 'c'`, NEXTFLOW_START_TASK.commandLine]) {
      const commands = { own, added: `echo 'a b' "c" && d\n'e'` };
      expect(splitCommands(joinCommands(commands, os))).toEqual(commands);
    }
  });

  it.skipIf(process.platform === 'win32')(
    'runs both in order, also after a reboot, and fails with either',
    () => {
      const cwd = scratchFolder();
      writeFileSync(join(cwd, 'azcopy'), '');
      const run = (own: string, added: string) =>
        execSync(joinCommands({ own, added }, 'linux'), {
          cwd,
          stdio: 'ignore',
          env: { PATH: process.env.PATH, AZ_BATCH_NODE_SHARED_DIR: cwd },
        });
      for (let boot = 0; boot < 2; boot++) run(NEXTFLOW_START_TASK.commandLine, `ls 'bin' >> "seen"`);
      expect(readFileSync(join(cwd, 'seen'), 'utf8')).toBe('azcopy\nazcopy\n');
      expect(() => run('true', 'exit 3')).toThrow();
      expect(() => run('false', 'touch late; touch late')).toThrow();
      expect(readdirSync(cwd)).not.toContain('late');
    },
  );
});

describe("Nextflow's own start task", () => {
  const startTask = { commandLine: 'mine' };

  it.skipIf(process.platform === 'win32')(
    'survives the reboot of a rollback, and is given back as it was',
    async () => {
      const pool = await adopted();
      expect(pool.startTask()).toEqual(NEXTFLOW_START_TASK);
      expect(await pool.change({ addToStartTask: { commandLine: 'exit 3' } })).toMatchObject({
        state: 'rolledBack',
      });
      const cwd = scratchFolder();
      writeFileSync(join(cwd, 'azcopy'), '');
      const boot = ({ commandLine }) =>
        execSync(commandLine, {
          cwd,
          stdio: 'ignore',
          env: { PATH: process.env.PATH, AZ_BATCH_NODE_SHARED_DIR: cwd },
        });
      boot(NEXTFLOW_START_TASK);
      expect(() => boot(NEXTFLOW_START_TASK)).toThrow();
      boot(pool.startTask());
      expect(readdirSync(join(cwd, 'bin'))).toEqual(['azcopy']);
      expect(pool.patches()).toBe(2);
      await releaseDirectly(pool.rig);
      await pool.rig.run('1m');
      expect(pool.startTask()).toEqual(NEXTFLOW_START_TASK);
    },
  );

  it('survives a reboot where the config has a copy of it, and shows no difference from that', async () => {
    const copy = { ...NEXTFLOW_START_TASK, environmentSettings: [{ name: 'A', value: 'b' }] };
    const pool = await adopted({ definition: { startTask: copy } });
    expect(pool.startTask().commandLine).toBe(FOR_REBOOTS.commandLine);
    expect((await pool.rig.api('POST', '/plan')).body).toMatchObject({ changes: [], unchanged: 1 });
    expect(pool.patches()).toBe(1);
  });

  it.each([
    [NEXTFLOW_POOL, NEXTFLOW_START_TASK],
    [NEXTFLOW_POOL, { commandLine: "bash -c 'its script'" }],
    ['a-queue', NEXTFLOW_START_TASK],
  ])('is replaced on %s only when the config says so', async (id, own) => {
    const pool = await adopted({ startTask }, { id, startTask: own });
    expect(pool.startTask()).toEqual(own);
    expect((await pool.rig.status(id)).conditions).toMatchObject([
      { code: 'RolloutBlocked', message: expect.stringContaining('addToStartTask') },
    ]);
    await pool.change({ startTask, replaceStartTask: true });
    expect(pool.startTask()).toEqual(startTask);
  });

  it('is not mistaken for one that the config gave a pool that had none', async () => {
    const pool = await adopted({ startTask }, { startTask: undefined });
    await pool.change({ startTask: { commandLine: 'next' } });
    expect(pool.startTask()).toEqual({ commandLine: 'next' });
  });

  it('is not replaced by apply either', async () => {
    const pool = await adopted({ autoAdopt: false, definition: { startTask } });
    const { changes } = (await pool.rig.api('POST', '/apply')).body;
    expect(changes).toMatchObject([{ outcome: 'blocked', reason: expect.stringContaining('Nextflow') }]);
    expect(pool.startTask()).toEqual(NEXTFLOW_START_TASK);
  });
});
