// Against a real Prometheus, which scrapes a mock of a render farm. Both listen on loopback alone.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished, vi } from 'vitest';
import { azureJson } from '../../src/azure/json/index.js';
import { scratchFile } from '../support/cli.js';
import { contextWith, loopbackServer } from '../support/loopback.js';
import { rigWith } from '../support/rig.js';

const program = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'prometheus'))
  .find(existsSync);
const isSkipped = !program && !process.env.POOLKEEPER_REQUIRE_PROMETHEUS;
if (isSkipped) console.warn('Skipping the test against Prometheus: there is no prometheus on PATH.');

async function startPrometheus(target: string) {
  if (!program) throw new Error('POOLKEEPER_REQUIRE_PROMETHEUS is set, but there is no prometheus on PATH.');
  const job = { job_name: 'farm', scrape_interval: '100ms', static_configs: [{ targets: [target] }] };
  const file = scratchFile('prometheus.json', JSON.stringify({ scrape_configs: [job] }));
  const flags = [
    `--config.file=${file}`,
    `--storage.tsdb.path=${join(dirname(file), 'data')}`,
    '--web.listen-address=127.0.0.1:0',
  ];
  const child = spawn(program, flags, { stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(child, 'exit');
  const stop = async () => void (child.kill('SIGKILL'), await ended);
  onTestFinished(stop);
  const log = [];
  const address = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      log.push(line);
      const [, found] = /"Listening on" .*address=(\S+)/.exec(line) ?? [];
      if (found) resolve(found);
    });
    ended.then(() => reject(new Error(`Prometheus ended:\n${log.join('\n')}`)), reject);
  });
  return { url: `http://${address}`, stop };
}

it.skipIf(isSkipped)(
  'follows a real Prometheus, and takes nothing else that it answers for zero',
  async () => {
    let frames = [70, 25];
    const farm = await loopbackServer((_, reply) => {
      if (!frames) return void reply.writeHead(500).end();
      reply.setHeader('content-type', 'text/plain; version=0.0.4');
      reply.end(frames.map((count, shot) => `frames_waiting{shot="MARK${shot}"} ${count}\n`).join(''));
    });
    const { url, stop } = await startPrometheus(`127.0.0.1:${farm.port}`);
    const pool = (query) => ({
      scale: {
        max: 20,
        workers: { runAs: 'none' },
        signals: { frames: { prometheus: { url, query }, perSlot: 10 } },
      },
    });
    const others = {
      scalar: ['scalar(max(frames_waiting{shot=~"MARK.+"}))', /^70$/],
      empty: ['sum(no_such_metric)', /empty/],
      nan: ['0 * sum(frames_waiting) / 0', /not a number/],
      infinite: ['sum(frames_waiting) / 0', /not a number/],
      several: ['frames_waiting', /several series/],
      range: ['frames_waiting[1m]', /a range/],
      wrong: ['sum(MARK', /answered 400/],
    };
    const pools = Object.fromEntries(Object.entries(others).map(([id, [query]]) => [id, pool(query)]));
    const json = azureJson(contextWith(), {});
    const rig = await rigWith(
      { pools: { render: pool('sum(frames_waiting)'), ...pools } },
      { services: () => ({ json }) },
    );
    const shown = async (id) => {
      const [{ value, error }] = (await rig.status(id)).signals;
      return error ?? String(value);
    };
    // Prometheus scrapes in real time, which no clock of ours can move.
    const becomes = (id, pattern) =>
      vi.waitFor(async () => (await rig.run('30s'), expect(await shown(id)).toMatch(pattern)), {
        timeout: 60_000,
        interval: 250,
      });

    await becomes('render', /^95$/);
    for (const [id, [, pattern]] of Object.entries(others)) await becomes(id, pattern);
    expect(rig.target('render')).toBe(10);
    expect(JSON.stringify([(await rig.api('GET', '/pools')).body, rig.journal, rig.logs])).not.toContain(
      'MARK',
    );

    // A failed scrape makes its series stale.
    frames = undefined;
    await becomes('render', /empty/);
    await rig.run('15m', () => expect(rig.target('render')).toBe(10));

    frames = [20, 0];
    await becomes('render', /^20$/);
    await rig.runUntil(() => rig.target('render') === 2);

    await stop();
    await becomes('render', /could not be reached/);
    await rig.run('15m', () => expect(rig.target('render')).toBe(2));
  },
  120_000,
);
