import { existsSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { configWith } from '../../../src/tools/sandbox/kit/config-source.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { runCli, scratchFile, startCli } from '../../support/cli.js';
import { describeWithShared, readShared, sharedPath } from '../../support/shared.js';

const configFile = (pools: Record<string, object>) => scratchFile('config.yaml', configWith(pools).text);

// Windows has no signals to send: `kill` ends a process outright there.
describe.skipIf(process.platform === 'win32')('poolkeeper sandbox, until it is stopped', () => {
  it('prints its endpoints as one line, and leaves nothing behind at SIGTERM', async () => {
    const { child, shows, ended } = await startCli(['sandbox', '--empty', '--json', '--port', '0']);
    const line = await shows(/^.*\n/);
    const ready = JSON.parse(line);
    const [text, secure] = [expect.any(String), expect.stringMatching(/^https:\/\/127\.0\.0\.1:\d+$/)];
    expect(ready).toEqual({
      url: text,
      adminKey: text,
      accountId: text,
      batchUrl: secure,
      armUrl: secure,
      keyVaultUrl: secure,
      controlUrl: text,
      caFile: text,
      tokens: { batch: text, arm: text, keyVault: text, serviceBus: text, storage: text, prometheus: text },
      routes: expect.any(Object),
      serviceBus: { connectionString: text, requestQueue: 'requests', rejectedQueue: 'rejected' },
      watchdog: { storageUrl: text, container: text },
    });
    expect((await fetch(`${ready.url}/api/v1/health`)).status).toBe(200);
    expect(existsSync(ready.caFile)).toBe(true);
    child.kill('SIGTERM');
    expect(await ended).toMatchObject({ code: 0, stdout: line });
    expect(existsSync(ready.caFile)).toBe(false);
  });

  it("shows the demo's decisions with their reasons, and stops at SIGINT", async () => {
    const { child, shows, ended } = await startCli(['sandbox', '--port', '0']);
    await shows(/^\d\d:\d\d:\d\d +render +resize +\S.+$/m);
    child.kill('SIGINT');
    const { code, stderr } = await ended;
    expect([code, stderr]).toEqual([0, '']);
  });
});

describe('poolkeeper sandbox, given bad input', () => {
  it('names the line of a bad config', async () => {
    const { code, stderr } = await runCli([
      'sandbox',
      '--config',
      configFile({ p: { scale: { max: 1, mni: 0 } } }),
    ]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/config\.yaml:9:\d+: error: .*mni/);
  });

  it('says that a port is taken, and exits', async () => {
    const taken = await serve({ fetch: () => new Response() });
    onTestFinished(taken.close);
    const { code, stderr } = await runCli(['sandbox', '--empty', '--port', String(taken.port)]);
    expect(code).toBe(1);
    expect(stderr).toContain(`Port ${taken.port} is in use`);
  });

  it.each(['--speed 0', '--port 70000', '--empty --trace x.csv'])('calls %s wrong usage', async (flags) => {
    expect((await runCli(['sandbox', ...flags.split(' ')])).code).toBe(2);
  });
});

describeWithShared('poolkeeper sandbox --trace', () => {
  it("finishes a real workload on Nextflow's formula, interrupts nothing and returns to 0", async () => {
    const config = configFile({
      nf: { scale: { max: 600, formula: readShared('benchmark/nextflow.formula') } },
    });
    const trace = sharedPath('traces/openproblems.csv');
    const { code, stdout, stderr } = await runCli([
      'sandbox',
      '--config',
      config,
      '--trace',
      trace,
      '--port',
      '0',
      '--json',
    ]);
    const lines = stdout.trimEnd().split('\n');
    expect([code, lines.length]).toEqual([0, 2]);
    expect(JSON.parse(lines[1]!)).toMatchObject({ tasks: 864, tasksInterrupted: 0 });
    expect(stderr).not.toMatch(/^error:|the replay ends here/m);
  });
});
