// The ledger at a large fleet's size. The sheets are made up, and the app files, sums, prunes and reads them itself.
import { createApp } from '../src/app/app.js';
import { azureServices } from '../src/app/azure-services.js';
import type { App } from '../src/app/keeper/services.js';
import { readSettings } from '../src/app/settings.js';
import { DAY, HOUR, ManualClock } from '../src/core/clock.js';
import { silentLog } from '../src/core/log.js';
import { type Random, seededRandom } from '../src/core/random.js';
import { ConfigStore } from '../src/engine/storage/config-store.js';
import {
  IDLE,
  type Line,
  type PoolLines,
  SHORTEST,
  STARTING,
  tidyMoney,
} from '../src/reports/costs/sheet.js';
import { SheetStore } from '../src/reports/costs/store.js';
import type { Costs } from '../src/reports/schemas/costs.js';
import { CONFIG_READER } from '../src/signals/config.js';
import { SANDBOX_ACCOUNT_ID } from '../src/tools/sandbox/kit/config-source.js';
import { SandboxGate } from '../src/tools/sandbox/kit/gate.js';
import { loopbackAgent } from '../src/tools/terminal/loopback-agent.js';
import { memoryBlobs } from '../test/support/memory-blobs.js';
import { target } from './support/targets.js';

const [POOLS, JOBS, DAYS] = [500, 100_000, 31];
const ANSWER_WITHIN = 2000;
const QUESTIONS = [
  'by=pool',
  'by=day',
  'by=label:team',
  'by=job',
  'by=job&spread=true',
  'by=job&jobPattern=job-*-(*)&spread=true',
  'by=job&format=csv',
  'by=job&spread=true&series=day&limit=25',
];

const OWNER = { id: SANDBOX_ACCOUNT_ID, name: 'main' };
const ADMIN_KEY = 'benchmark';

class Installation {
  readonly clock = new ManualClock();
  readonly blobs = memoryBlobs(this.clock);

  async configure(): Promise<void> {
    const text = JSON.stringify({ version: 1, accounts: { main: { id: OWNER.id } } });
    await new ConfigStore(this.blobs.port, this.clock, CONFIG_READER).save(
      { text, by: 'the benchmark' },
      undefined,
    );
  }

  /** It has nothing in memory, and uses no port but the blobs. */
  newInstance(): App {
    const unused = azureServices(readSettings({ POOLKEEPER_STORAGE_URL: 'https://unused.invalid' }), {
      credential: new SandboxGate().credential(),
      agent: loopbackAgent(''),
      clock: this.clock,
      log: silentLog,
    });
    return createApp({ ...unused, blobs: this.blobs.port, adminKey: ADMIN_KEY });
  }
}

/** Every pool pays for both kinds of node all the time, and each job has an id and a label of its own. */
class Fleet {
  nodeHours = 0;
  private jobs = 0;
  private readonly random: Random = seededRandom(1);

  constructor(
    private readonly pools: number,
    private readonly jobsPerDay: number,
  ) {}

  linesOf(elapsed: number, length: number): PoolLines[] {
    const lines = Array.from({ length: this.pools }, () =>
      [IDLE, STARTING].flatMap((use) => [this.line(use, 0, length), this.line(use, 1, length)]),
    );
    for (; this.jobs < ((elapsed + length) / DAY) * this.jobsPerDay - 0.5; this.jobs++) {
      const hash = Math.floor(this.random() * 2 ** 52)
        .toString(16)
        .padStart(20, 'f');
      const [use, spot, ms, cost] = this.line(
        `job-${hash}-PROCESS_${this.jobs % 40}`,
        this.jobs % 2 ? 1 : 0,
        length,
      );
      lines[this.jobs % this.pools]?.push([
        use,
        spot,
        ms,
        cost,
        0,
        { pipeline: `pipeline-${this.jobs % 30}` },
      ]);
    }
    return lines.map((own, pool) => ({
      id: `nf-pool-${pool}`,
      currency: 'USD',
      labels: { team: `team-${pool % 12}` },
      lines: own,
    }));
  }

  private line(use: string, spot: 0 | 1, length: number): Line {
    const ms = Math.ceil(this.random() * length);
    this.nodeHours += ms / HOUR;
    return [use, spot, ms, tidyMoney((ms / HOUR) * 0.768), 0];
  }
}

/** Gives the bytes stored after each day. Only the last day is filed in ten minutes' sheets, to save time. */
async function fill({ clock, blobs }: Installation, fleet: Fleet, days: number): Promise<number[]> {
  const [store, start] = [new SheetStore(blobs.port), clock.now()];
  const sizes: number[] = [];
  for (let day = 0; day < days; day++) {
    const length = day === days - 1 ? SHORTEST : HOUR;
    for (let elapsed = day * DAY; elapsed < (day + 1) * DAY; elapsed += length) {
      const at = start + elapsed;
      await store.file(OWNER, {
        at,
        length,
        span: [at, at + length],
        pools: fleet.linesOf(elapsed, length),
        gaps: [],
      });
    }
    clock.advance(DAY);
    await store.sumUp(OWNER, clock.now());
    await store.prune(clock.now());
    sizes.push([...blobs.stored.values()].reduce((sum, { bytes }) => sum + bytes.length, 0));
  }
  return sizes;
}

const megabytes = (bytes = 0): string => `${(bytes / 2 ** 20).toFixed(2)} MB`;

async function answersInTime(): Promise<void> {
  const installation = new Installation();
  await installation.configure();
  const fleet = new Fleet(POOLS, JOBS / DAYS);
  console.log(`${DAYS} days take ${megabytes((await fill(installation, fleet, DAYS)).at(-1))}.`);
  for (const question of QUESTIONS) {
    const app = installation.newInstance();
    const [cpu, began] = [process.cpuUsage(), performance.now()];
    const url = `http://localhost/api/v1/costs?since=${DAYS}d&${question}`;
    const reply = await app.fetch(new Request(url, { headers: { 'x-functions-key': ADMIN_KEY } }));
    const bytes = await reply.arrayBuffer();
    const { user, system } = process.cpuUsage(cpu);
    const [cpuMs, wallMs] = [Math.round((user + system) / 1000), Math.round(performance.now() - began)];
    const text = Buffer.from(bytes).toString();
    const body = question.includes('csv') ? text : (JSON.parse(text) as Costs);
    const hours =
      typeof body === 'string'
        ? body
            .trimEnd()
            .split('\n')
            .slice(1)
            .map((line) => Number(line.split(',')[1]))
        : body.rows.map(({ nodeHours }) => nodeHours);
    const addsUp = Math.abs(hours.reduce((sum, one) => sum + one, 0) / fleet.nodeHours - 1) < 1e-4;
    const measured = `${hours.length} rows that ${addsUp ? 'add' : 'do not add'} up, in ${cpuMs} ms of CPU and ${wallMs} ms in all`;
    target(`${question} in 2 s`, measured, addsUp && wallMs <= ANSWER_WITHIN);
  }
}

async function levelsOff(): Promise<void> {
  const sizes = await fill(new Installation(), new Fleet(5, 30), 550);
  const [earlier, last] = [Math.max(...sizes.slice(400, 460)), Math.max(...sizes.slice(490, -1))];
  const measured = `5 pools take at most ${megabytes(earlier)} in months 14 and 15, and ${megabytes(last)} in months 17 and 18`;
  target('storage levels off', measured, last <= earlier * 1.02);
}

export async function run(): Promise<void> {
  await answersInTime();
  await levelsOff();
}
