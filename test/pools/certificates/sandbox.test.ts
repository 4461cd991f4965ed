import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { DAY } from '../../../src/core/clock.js';
import { CER_CONTENT_TYPE } from '../../../src/core/ports/vaults.js';
import { loadConfig } from '../../../src/signals/config.js';
import { readCer } from '../../../src/tools/certificates/x509.js';
import { selfSigned } from '../../../src/tools/sandbox/key-vault/index.js';
import { serve } from '../../../src/tools/sandbox/kit/serve.js';
import { runCli, scratchFile } from '../../support/cli.js';
import { openSandbox } from '../../support/sandbox.js';
import { CERTIFICATE, NAME, START_TASK, urlOf, urlsOnNodes, VAULT } from './support.js';

const START = Date.UTC(2024, 0, 1);
const made = (password?) =>
  selfSigned({ subject: 'CN=farm', notBefore: START - DAY, expires: START + 9000 * DAY }, password);
const lacks = (program) => spawnSync(program, ['--version']).error !== undefined;

let sandbox;
let receiver;
const notices = [];

beforeAll(async () => {
  receiver = await serve({ fetch: async (request) => (notices.push(await request.json()), new Response()) });
  const pools = { p: { scale: { max: 2, fixed: 2 }, startTask: START_TASK, certificates: [CERTIFICATE] } };
  const id = '/subscriptions/0/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/farm';
  sandbox = await openSandbox({
    config: { version: 1, accounts: { main: { id } }, pools, notify: { webhook: receiver.url } },
  });
}, 60_000);
afterAll(() => Promise.all([sandbox?.close(), receiver?.close()]));

const remote = (...args) =>
  runCli([...args, '--url', sandbox.ready.url], { env: { POOLKEEPER_KEY: sandbox.ready.adminKey } });
const importFile = (file, contents, args, options = {}) => {
  const endpoints = scratchFile('endpoints.json', JSON.stringify(sandbox.ready));
  return runCli(
    [
      'certificate',
      'import',
      scratchFile(file, contents),
      '--vault',
      VAULT,
      '--endpoints',
      endpoints,
      '--json',
      ...args,
    ],
    options,
  );
};
const everyNodeHas = (version) =>
  sandbox.until(async () => {
    const [shown] = (await sandbox.status('p')).certificates ?? [];
    return shown?.version === version && shown.nodes.known === 2;
  }, '20m');

describe('through the real SDKs', { timeout: 120_000 }, () => {
  it('rotates on demand and on an import, warns the webhook, and reads no key', async () => {
    await everyNodeHas(sandbox.vault.get('Certificate', NAME).version);
    sandbox.vault.addCertificate(NAME, { expires: START + 5 * DAY });
    await sandbox.until(() => notices.length > 0, '2m');
    expect(notices[0]).toMatchObject({
      event: 'raised',
      condition: { code: 'CertificateExpiry', stage: '7d' },
    });
    expect(await remote('rotate', 'p')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('new version'),
    });
    await everyNodeHas(sandbox.vault.get('Certificate', NAME).version);

    const { pfx, der } = made('pä55word');
    const { thumbprint } = readCer(der);
    const args = ['--name', NAME, '--thumbprint', thumbprint.toLowerCase(), '--password-file', '-'];
    const imported = JSON.parse((await importFile('a.pfx', pfx, args, { input: 'pä55word\r\n\r\n' })).stdout);
    expect(imported).toMatchObject({ imported: true, format: 'Pfx', thumbprint });
    await everyNodeHas(imported.version);
    expect(urlsOnNodes(sandbox.model)).toEqual([urlOf(imported), urlOf(imported)]);
    expect((await remote('certificate', 'list', 'p')).stdout).toMatch(
      new RegExp(`${thumbprint}.*startTask +2/2`),
    );
    expect(notices.map(({ event }) => event)).toEqual(['raised', 'cleared']);
    expect(sandbox.gate.actions.app).not.toContain('Microsoft.KeyVault/vaults/secrets/getSecret/action');

    sandbox.model.seedCertificateReferences('p', [thumbprint]);
    expect((await remote('certificate', 'migrate', 'p')).stdout).toContain(thumbprint);
    expect(sandbox.model.listCertificateReferences()).toEqual([]);
  });

  it('stores a Cer as a secret, once, and delivers it like any other', async () => {
    const { der } = made();
    const run = async () => JSON.parse((await importFile('root.cer', der, ['--name', 'root'])).stdout);
    expect([(await run()).imported, (await run()).imported]).toEqual([true, false]);
    expect(sandbox.vault.get('Secret', 'root')).toMatchObject({
      type: 'Secret',
      value: der.toString('base64'),
    });
    const pools = {
      p: {
        scale: { max: 2, fixed: 2 },
        startTask: START_TASK,
        certificates: [{ vault: VAULT, name: 'root' }],
      },
    };
    await sandbox.api('PUT', '/config', {
      version: 1,
      accounts: { main: { id: sandbox.ready.accountId } },
      pools,
    });
    await sandbox.advance('10s');
    expect((await sandbox.status('p')).certificates[0].thumbprint).toBe(readCer(der).thumbprint);
  });

  it.each([
    ['a password with a Cer', () => made().der, [], 'hunter2', 1, 'only with a Pfx'],
    ['a wrong password', () => made('other').pfx, [], 'hunter2', 1, 'does not open'],
    [
      'another thumbprint',
      () => made().der,
      ['--thumbprint', 'ab'.repeat(20)],
      '',
      1,
      'Nothing was imported',
    ],
    ['a key in PEM', () => made().pem, [], '', 1, 'would lose'],
    ['a password as an argument', () => made().pfx, ['--password=hunter2'], '', 2, '--password-file'],
  ])('refuses to import %s', async (_, contents, args, password, exit, says) => {
    const env = { POOLKEEPER_PFX_PASSWORD: password };
    const { code, stdout, stderr } = await importFile('file', contents(), ['--name', 'refused', ...args], {
      env,
    });
    expect([code, stderr]).toEqual([exit, expect.stringContaining(says)]);
    expect(stdout + stderr).not.toContain('hunter2');
    expect(sandbox.vault.versions('Secret', 'refused')).toEqual([]);
  });
});

describe('the example start tasks', { timeout: 120_000 }, () => {
  const example = (file) => join(import.meta.dirname, '../../../examples/start-tasks', file);

  /** Runs one as a node would, with a token service of its own on loopback. */
  async function onNode(program, args, versions) {
    const { keyVaultUrl, caFile, tokens } = sandbox.ready;
    const identity = await serve({
      fetch(request) {
        const asked =
          request.headers.get('metadata') === 'true' && new URL(request.url).searchParams.get('resource');
        return asked === 'https://vault.azure.net'
          ? Response.json({ access_token: tokens.keyVault })
          : new Response(null, { status: 400 });
      },
    });
    const home = dirname(scratchFile('node', ''));
    const env = {
      PATH: process.env.PATH,
      DOTNET_ROOT: process.env.DOTNET_ROOT,
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
      HOME: home,
      AZ_BATCH_NODE_SHARED_DIR: home,
      CERTIFICATE_STORE: 'CurrentUser\\My',
      TOKEN_ENDPOINT: identity.url,
      KEY_VAULT_RESOURCE: 'https://vault.azure.net',
      CURL_CA_BUNDLE: caFile,
      SSL_CERT_FILE: caFile,
      ...Object.fromEntries(
        versions.map(({ name, version }, index) => [
          `POOLKEEPER_CERT_${index}`,
          `${keyVaultUrl}/secrets/${name}/${version}`,
        ]),
      ),
    };
    const { stdout } = await promisify(execFile)(program, args, { env }).finally(() => identity.close());
    return {
      lines: stdout.trim().split(/\r?\n/).sort(),
      file: (name) => readFileSync(join(home, 'certificates', name), 'utf8'),
    };
  }

  function samples() {
    const { der } = made();
    const cer = sandbox.vault.setSecret('as-cer', {
      value: der.toString('base64'),
      contentType: CER_CONTENT_TYPE,
    });
    const imported = sandbox.vault.importCertificate('as-import', made('secret').pfx, 'secret');
    return [{ ...cer, certificate: readCer(der) }, imported, sandbox.vault.addCertificate('as-pfx')];
  }
  const lineOf = ({ name, certificate }) => `${name} ${certificate.thumbprint}`;

  it.skipIf(process.platform !== 'linux' || lacks('curl') || lacks('openssl'))(
    'fetch a Cer, a Pfx and a PEM on Linux, and fail on a disabled one',
    async () => {
      const policy = {
        issuer: 'Self',
        subject: 'CN=pem',
        validityMonths: 1,
        contentType: 'application/x-pem-file',
      };
      sandbox.vault.createCertificate('in-pem', policy);
      const versions = [...samples(), sandbox.vault.completePending('in-pem')];
      const run = (some) => onNode('sh', [example('fetch-certificates.sh')], some);
      const { lines, file } = await run(versions);
      expect(lines).toEqual(versions.map(lineOf));
      for (const name of ['as-pfx.pem', 'as-import.pem', 'in-pem.pem'])
        expect(file(name)).toContain('PRIVATE KEY');
      await expect(run([sandbox.vault.addCertificate('off', { enabled: false })])).rejects.toThrow(
        'Is it enabled',
      );
    },
  );

  it.skipIf(process.platform !== 'linux' || lacks('pwsh'))(
    'fetch a Cer and a Pfx in PowerShell',
    async () => {
      const versions = samples();
      const { lines } = await onNode(
        'pwsh',
        ['-NoProfile', '-File', example('fetch-certificates.ps1')],
        versions,
      );
      expect(lines).toEqual(versions.map(lineOf));
    },
  );

  it('come with a config that loads', () => {
    expect(loadConfig(readFileSync(example('config.yaml'), 'utf8')).diagnostics).toEqual([]);
  });
});

it("takes the sandbox's own keyVaultUrl as a vault", async () => {
  const { version } = sandbox.vault.addCertificate('local', {});
  const certificates = [{ vault: sandbox.ready.keyVaultUrl, name: 'local' }];
  const { body: config } = await sandbox.api('GET', '/config');
  await sandbox.api('PUT', '/config', { ...config, pools: { p: { ...config.pools.p, certificates } } });
  await everyNodeHas(version);
  expect((await sandbox.status('p')).certificates).toMatchObject([{ name: 'local', version }]);
});
