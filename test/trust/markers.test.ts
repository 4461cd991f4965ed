// Every secret holds a marker of its own, MARK-<name>-, so a leak names its source.
import { expect, it, onTestFinished, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { readSettings } from '../../src/app/settings.js';
import { azureJson } from '../../src/azure/json/index.js';
import { AzureError } from '../../src/core/errors.js';
import { loadConfig } from '../../src/signals/config.js';
import { importFiles, renderConfig } from '../../src/tools/import/index.js';
import { fullLinuxPool, secret } from '../pools/definitions/full.js';
import { runCli, scratchFile } from '../support/cli.js';
import { contextWith, loopbackServer } from '../support/loopback.js';
import { ADMIN_KEY, configText, Rig, rigWith } from '../support/rig.js';
import { testSandbox } from '../support/sandbox.js';
import { IDS, targetRig } from '../targets/support.js';
import { secretFields, valuesAt } from './secret-fields.js';
import { everyReply, storedTexts } from './support.js';

const mark = (name) => `MARK-${name}-0123456789`;
const markersIn = (value) =>
  [...new Set([...JSON.stringify(value).matchAll(/MARK-([a-z-]+)-0/g)].map(([, name]) => name))].sort();
const link = (name) =>
  `https://store.blob.core.windows.net/s/f?sv=2022-11-02&se=2030-01-01&sig=${mark(name)}`;

const startTask = (command) => ({
  commandLine: `${command} --password ${mark('command')}`,
  resourceFiles: [
    { httpUrl: link('link'), filePath: 'a' },
    { storageContainerUrl: link('container') },
    { httpUrl: secret('link'), filePath: 'b' },
    { storageContainerUrl: secret('container-link') },
  ],
  environmentSettings: [
    { name: 'API_TOKEN', value: mark('variable') },
    { name: 'STORE', value: `DefaultEndpointsProtocol=https;AccountKey=${mark('connection')}` },
    { name: 'LICENCE', value: secret('licence') },
  ],
  containerSettings: {
    imageName: 'setup',
    containerRunOptions: `-e DB_PASSWORD=${mark('run-option')}`,
    registry: { userName: 'farm', password: secret('start-registry') },
  },
});
const LITERALS = ['command', 'connection', 'container', 'link', 'run-option', 'variable'];
const THEIR_START_TASK = {
  commandLine: 'old',
  environmentSettings: [{ name: 'DB_PASSWORD', value: mark('theirs') }],
};

/** Also with secrets in fields that are not meant for any. */
function definition(displayName) {
  const pool = { ...fullLinuxPool(), displayName, applicationPackages: undefined, startTask: startTask('s') };
  pool.metadata.push({ name: 'api-token', value: mark('metadata') });
  pool.mountConfiguration.at(-1).nfsMountConfiguration.mountOptions = `-o password=${mark('mount')}`;
  pool.deploymentConfiguration.virtualMachineConfiguration.extensions[1].settings.apiKey = mark('setting');
  return pool;
}
const DEFINITION_LITERALS = ['metadata', 'mount', 'setting'];

const configFor = (command, displayName = 'one') => ({
  notify: { webhook: `https://hooks.example.com/${mark('webhook')}` },
  messages: { replyQueues: ['replies'] },
  pools: {
    p: { accept: ['submit'], scale: { max: 2, fixed: 2 }, startTask: startTask(command) },
    untouched: { scale: { max: 1 } },
    defined: { scale: { max: 1 }, definition: definition(displayName) },
  },
});

/** Each way to give a signal a secret. */
const signalsAt = (origin) => {
  const endpoint = (name) => ({
    url: `${origin}/${name}?key=${mark('signal-url')}`,
    bearerToken: secret('signal-token'),
    headers: { 'X-Team': mark('signal-header'), 'X-Api-Key': secret('signal-key') },
  });
  return {
    a: { http: endpoint('echo') },
    b: { prometheus: { ...endpoint('refuse'), query: 'up' } },
    c: { http: { url: secret('signal-address') } },
    d: { prometheus: { url: secret('signal-address'), query: 'up' } },
  };
};
const signalConfig = (origin = 'https://farm.test') => ({
  pools: { p: { scale: { max: 2, signals: signalsAt(origin) } } },
  targets: { t: { id: IDS.agentPool, scale: { max: 6, signals: signalsAt(origin) } } },
});

const sharedConfig = () => ({
  notify: {
    webhooks: {
      written: { url: `https://hooks.example.com/${mark('webhook')}` },
      kept: { url: secret('webhook') },
    },
  },
  defaults: {
    startTask: startTask('setup'),
    definition: definition('one'),
    scale: { signals: signalsAt('https://farm.test') },
  },
});

const addingConfig = () => {
  const { commandLine, resourceFiles, environmentSettings } = startTask('more');
  const addToStartTask = { commandLine, resourceFiles, environmentSettings };
  const scale = { max: 1, fixed: 1 };
  return { defaults: { addToStartTask }, pools: { p: { scale, addToStartTask }, q: { scale } } };
};

const HANDLER = { publisher: 'p', type: 't', typeHandlerVersion: '1.0' };
const targetConfig = (forceUpdateTag = 'one') => ({
  notify: { webhook: secret('webhook') },
  targets: {
    t: {
      id: IDS.nodeType,
      vmExtensions: [
        {
          name: 'ours',
          properties: { ...HANDLER, forceUpdateTag, protectedSettings: secret('our-settings') },
        },
      ],
      otherExtensions: [{ name: 'theirs', protectedSettings: secret('their-settings') }],
    },
  },
});

/** Puts a marker behind each Key Vault reference of a config, and gives the markers' names. */
function fillVault(rig, config) {
  const names = new Set([...JSON.stringify(config).matchAll(/\/secrets\/([\w-]+)/g)].map(([, name]) => name));
  for (const name of names) {
    const marker = /link|webhook/.test(name) ? link(`vault-${name}`) : mark(`vault-${name}`);
    rig.vault.setSecret(name, { value: /settings/.test(name) ? JSON.stringify({ key: marker }) : marker });
  }
  return [...names].map((name) => `vault-${name}`).sort();
}

function expectNoMarkerIn(places) {
  expect(Object.keys(places).filter((place) => places[place].length === 0)).toEqual([]);
  for (const [place, all] of Object.entries(places)) {
    const leaks = JSON.stringify(all).match(/.{0,150}MARK-.{30}/g);
    expect(leaks?.slice(0, 5), place).toBeUndefined();
  }
}

it('plants a marker in every field of the config that can hold a secret', () => {
  const fields = secretFields();
  const unmarked = fields.filter(({ path, takesReference, takesText }) => {
    const planted = [
      configFor('setup'),
      targetConfig(),
      signalConfig(),
      sharedConfig(),
      addingConfig(),
    ].flatMap((config) => valuesAt(config, path));
    const hasReference = planted.some((value) => value.keyVault);
    return (takesReference && !hasReference) || (takesText && markersIn(planted).length === 0);
  });
  expect(unmarked.map(({ path }) => path.join('.'))).toEqual([]);
  expect(fields.map(({ path }) => path.join('.'))).toContain('pools.*.definition.userAccounts.*.password');
});

it('warns of each secret that is written out, at its line and with the fix', async () => {
  const text = configText(configFor('setup'));
  const validated = await runCli(['validate', scratchFile('config.yaml', text), '--json']);
  const { diagnostics } = JSON.parse(validated.stdout);
  const stored = await new Rig().api('PUT', '/config', text);
  expect([validated.code, stored.body.diagnostics]).toMatchObject([0, diagnostics]);
  expect(markersIn([validated, stored.body])).toEqual([]);

  const lines = text.split('\n');
  const warnings = diagnostics.filter(({ code }) => code === 'literal-secret');
  expect(warnings).toHaveLength(text.match(/MARK-/g).length);
  const fixes = Object.fromEntries(
    warnings.map(({ line, message }) => [markersIn(lines[line - 1]), message]),
  );
  const reference = expect.stringContaining('keep it in Key Vault and write { keyVault:');
  const variable = expect.stringContaining('move it to a variable in environmentSettings');
  expect(fixes).toEqual({
    ...Object.fromEntries(
      ['webhook', 'link', 'container', 'variable', 'connection'].map((n) => [n, reference]),
    ),
    command: variable,
    'run-option': variable,
    setting: expect.stringContaining("move it to the extension's protectedSettings"),
    mount: expect.stringContaining("move it to the mount's own key or password field"),
    metadata: expect.stringContaining('this field takes no reference'),
  });
});

it('does not warn of text that only names a secret', () => {
  const startTask = {
    commandLine: '/bin/sh -c "login --password $PASSWORD"',
    environmentSettings: [{ name: 'API_TOKEN', value: secret('token').keyVault }, { name: 'SECRET' }],
  };
  const pools = { token: { scale: { max: 1, formula: 'token=1; $TargetDedicatedNodes=token;' }, startTask } };
  expect(loadConfig(configText({ pools })).diagnostics.map(({ code }) => code)).not.toContain(
    'literal-secret',
  );
});

const submission = (changes = {}, task = {}) => ({
  version: 1,
  type: 'submit',
  pool: 'p',
  job: 'j',
  replyTo: 'replies',
  tasks: [
    {
      id: 't',
      commandLine: `run ${mark('task-command')}`,
      environmentSettings: [{ name: 'X', value: mark('task-variable') }],
      resourceFiles: [{ httpUrl: link('task-link'), filePath: 'f' }],
      ...task,
    },
  ],
  ...changes,
});

it('shows no secret, and stores a written-out one in the config alone', async () => {
  const shown = { telemetry: [], webhook: [], replies: [] };
  const post = async (_, payload) => void shown.webhook.push(payload);
  const other = { commandLine: `other --token ${mark('untouched')}` };
  const rig = new Rig({
    pools: { p: { startTask: THEIR_START_TASK }, untouched: { startTask: other }, defined: null },
    services: () => ({ webhook: { post }, telemetry: (line) => shown.telemetry.push(line) }),
  });
  const everStored = { config: new Set(), state: new Set(), other: new Set() };
  const ask = async (...call) => void shown.replies.push((await rig.api(...call)).body);
  async function look() {
    await rig.app.notify();
    shown.replies.push(await everyReply(rig, ['p', 'untouched', 'defined']));
    for (const [name, text] of Object.entries(await storedTexts(rig)))
      for (const marker of markersIn(text))
        everStored[/^config|state/.exec(name)?.[0] ?? 'other'].add(marker);
  }
  const reaches = (state) =>
    rig.runUntil(async () => (await rig.status('p')).rollout?.state === state).then(look);
  rig.broker.ensureQueue('replies');
  const inVault = fillVault(rig, configFor('setup'));

  await rig.configure(configFor('setup'));
  await ask('POST', '/plan');
  await ask('POST', '/apply', {});
  await rig.run('5m');
  await reaches('succeeded');
  const inAzure = ['p', 'defined'].map((id) => rig.model.poolRecord(id).body);
  expect(markersIn(inAzure)).toEqual([...LITERALS, ...DEFINITION_LITERALS, ...inVault].sort());

  // A start task that fails under `set -x` prints all that it was given.
  const echoed = () => {
    const { commandLine, environmentSettings, resourceFiles } = rig.model.getPool('p').startTask;
    const values = [
      ...environmentSettings.map(({ value }) => value),
      ...resourceFiles.map(({ httpUrl }) => httpUrl),
    ];
    return `+ ${commandLine}\n+ use ${values.join(' ')}`;
  };
  rig.intercept(async (call, proceed) => (call.method === 'readFileTail' ? echoed() : proceed()));
  await ask('POST', '/plan', configText(configFor('exit 1;', 'two')).replaceAll('0123456789', '0987654321'));
  await rig.configure(configFor('exit 1;', 'two'));
  await ask('POST', '/plan');
  await reaches('rolledBack');

  // Azure quotes what it refuses.
  const mend = rig.intercept(async ({ method, args }, proceed) => {
    if (!['patchPool', 'createPool'].includes(method)) return proceed();
    throw new AzureError('invalid', `Refused: ${JSON.stringify(args).match(/[^"]*MARK-[^"]*/g)}`);
  });
  const { pools, ...rest } = configFor('again');
  await ask('PUT', '/config', configText({ ...rest, pools: { ...pools, another: pools.defined } }));
  await ask('POST', '/apply', {});
  await rig.run('5m');
  await look();
  mend();
  const refused = rig.journal.filter(({ error }) => error?.startsWith('Refused')).map(({ kind }) => kind);
  expect(new Set(refused)).toEqual(new Set(['patchPool', 'apply']));

  await rig.send(
    submission(),
    submission({ pool: 'nowhere' }),
    submission({}, { id: 'u', requiredSlots: mark('task-field') }),
    submission({}, { id: 'v', constraints: { maxWallClockTime: mark('task-field') } }),
    JSON.stringify(submission()).replace('"run', 'run'),
  );
  const good = configText(configFor('setup'));
  for (const text of [
    good.replace('API_TOKEN', '[API'),
    good.replace(`value: ${mark('variable')}`, `value: *${mark('variable')}`),
    good.replace('fixed: 2', `fixed: ${mark('misplaced')}`),
    stringify({ ...parse(good), notify: { webhook: mark('webhook') } }),
  ])
    await ask('PUT', '/config', text);
  await ask('GET', '/config', undefined, { accept: 'application/yaml' });
  await ask('GET', '/config/diff?from=1&to=3');
  await ask('GET', '/journal?limit=1000');
  await ask('GET', '/pools', undefined, {
    'x-functions-key': mark('key'),
    authorization: `Bearer ${mark('token')}`,
  });
  await look();

  const answers = rig.broker.receive('replies', 99).map(({ body }) => Buffer.from(body).toString());
  const seen = { ...shown, answers, logs: rig.logs, journal: rig.journal };
  expectNoMarkerIn(seen);
  expect(JSON.stringify([seen, await storedTexts(rig)])).not.toContain(ADMIN_KEY);
  expect([...everStored.other]).toEqual([]);
  expect([...everStored.config].sort()).toEqual([...LITERALS, ...DEFINITION_LITERALS, 'webhook'].sort());
  // A rollback needs the start task that the pool came with, and no config has that.
  expect([...everStored.state]).toEqual(['theirs']);
});

it('shows no secret of the defaults, or of a named webhook', async () => {
  const rig = await rigWith({});
  const text = configText(sharedConfig());
  const replies = [
    await rig.api('POST', '/plan', configText({ ...sharedConfig(), pools: { p: { startTask: null } } })),
    await rig.api('PUT', '/config', text),
    await rig.api('GET', '/config'),
    await rig.api('GET', '/config', undefined, { accept: 'application/yaml' }),
    await rig.api('GET', '/config/diff'),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  expectNoMarkerIn({ replies, journal: rig.journal });
});

it("neither shows nor stores a target's protected settings, or the webhook, from Key Vault", async () => {
  const posts = [];
  const webhook = { post: async (url, payload) => void posts.push({ url, payload }) };
  const { targets, notify } = targetConfig();
  const target = await targetRig(targets, { notify, services: { webhook } });
  const { rig } = target;
  const inVault = fillVault(rig, targetConfig());
  target.edit(IDS.nodeType, ({ properties }) => {
    properties.vmExtensions = [{ name: 'theirs', properties: HANDLER }];
  });
  await target.settle();

  target.meddle(async (request, proceed) => {
    if (request.method === 'GET') return proceed();
    const message = `Refused: ${(await request.text()).match(/MARK-[^"]*/g)}`;
    return Response.json({ error: { code: 'InvalidParameter', message } }, { status: 400 });
  });
  await target.configure(targetConfig('two').targets);
  await rig.run('1m');
  await rig.app.notify();

  expect(target.reasons()).toContain('Refused');
  expect(markersIn([target.writes(), posts.map(({ url }) => url)])).toEqual(inVault);
  expectNoMarkerIn({
    replies: [await everyReply(rig, []), await target.view(), rig.logs],
    webhook: posts.map(({ payload }) => payload),
    journal: rig.journal,
    blobs: Object.entries(await storedTexts(rig)),
  });
});

it("shows and stores neither a signal's secrets nor what its server answers", async () => {
  const { url, requests } = await loopbackServer((request, reply) => {
    const echo = JSON.stringify([mark('reply'), request.url, request.headers]);
    reply.writeHead(request.url.startsWith('/refuse') ? 403 : 200).end(echo);
  });
  const posts = [];
  const webhook = { post: async (_, payload) => void posts.push(payload) };
  const { pools, targets } = signalConfig(url);
  const services = { json: azureJson(contextWith(), {}), webhook };
  const { rig } = await targetRig(targets, { pools, notify: { webhook: 'http://localhost/hook' }, services });
  const inVault = fillVault(rig, signalConfig());
  rig.vault.setSecret('signal-address', { value: `${url}/${mark('vault-signal-address')}` });
  await rig.run('16m');
  await rig.app.notify();

  expect(markersIn(requests)).toEqual(['signal-header', 'signal-url', ...inVault]);
  const blobs = Object.entries(await storedTexts(rig)).filter(([name]) => !name.startsWith('config'));
  const replies = [await everyReply(rig, ['p'], ['t']), rig.logs];
  expectNoMarkerIn({ replies, webhook: posts, journal: rig.journal, blobs });

  const fetched = await rig.api('GET', '/config', undefined, { accept: 'application/yaml' });
  expect((await rig.api('PUT', '/config', fetched.body.replace('max: 2', 'max: 3'))).status).toBe(200);
  requests.length = 0;
  await rig.run('30s');
  expect(markersIn(requests)).toEqual(['signal-header', 'signal-url', ...inVault]);
});

it('shows no token, key or connection string while every service fails under the real SDKs', async () => {
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const queues = { frames: { namespace: 'farm.servicebus.windows.net', queue: 'frames' } };
  const sandbox = await testSandbox({
    pools: { p: { scale: { min: 1, max: 2, queues }, startTask: startTask('setup') } },
  });
  const replies = [];
  await sandbox.advance('1m');
  for (const status of [401, 403, 500]) {
    sandbox.gate.setFaults(
      ['batch', 'arm', 'serviceBus', 'keyVault'].map((service) => ({ service, share: 1, status })),
    );
    await sandbox.advance('30s');
    replies.push(await everyReply(sandbox, ['p']));
  }
  const all = JSON.stringify([replies, sandbox.logged, sandbox.journal, printed.mock.calls]);
  expect(all).toMatch(/Could not list pools/);
  const secrets = [sandbox.ready.adminKey, ...Object.values(sandbox.gate.tokens.app), 'MARK-'];
  expect(secrets.filter((one) => all.includes(one))).toEqual([]);
});

it.each(['STORAGE_URL', 'STORAGE_CONNECTION_STRING', 'SERVICE_BUS', 'ADMIN_KEY', 'ROUTES'])(
  'does not repeat a wrong POOLKEEPER_%s',
  (name) => {
    const read = () => readSettings({ [`POOLKEEPER_${name}`]: 'MARK-short' });
    expect(read).toThrow(name);
    expect(read).not.toThrow('MARK');
  },
);

it('imports no secret', async () => {
  const text = `resource "azurerm_batch_pool" "p" {
    name = "p"
    account_name = "main"
    resource_group_name = "g"
    vm_size = "Standard_D2s_v3"
    user_accounts {
      name = "u"
      password = "${mark('user')}"
      linux_user_configuration { ssh_private_key = "${mark('ssh')}" }
    }
    mount {
      azure_file_share { account_key = "${mark('share')}" }
    }
    mount {
      azure_blob_file_system { sas_key = "${mark('sas')}" }
    }
    extensions { protected_settings = "${mark('extension')}" }
    container_configuration { container_registries = [{ user_name = "u", password = "${mark('registry')}" }] }
    start_task {
      command_line = "setup --password ${mark('command')}"
      common_environment_properties = { API_TOKEN = "${mark('variable')}" }
      resource_file { http_url = "${link('link')}" }
    }
  }`;
  const { config, notes } = await importFiles([{ path: 'main.tf', text }]);
  expect(renderConfig(config)).toContain('Standard_D2s_v3');
  expect(markersIn([renderConfig(config), notes])).toEqual([]);
});

it('does not repeat a secret on the command line', async () => {
  const file = scratchFile('config.yaml', configText(configFor('setup')).replace('API_TOKEN', '[API'));
  const outputs = [
    await runCli(['validate', file]),
    await runCli([
      'send',
      JSON.stringify(submission()),
      '--connection-string',
      `SharedAccessKey=${mark('bus')}`,
    ]),
    await runCli(['serve', '--key', `a ${mark('key')}`]),
  ];
  expect(outputs.map(({ code }) => code)).toEqual([1, 1, 2]);
  expect(markersIn(outputs)).toEqual([]);
});

it('shows no secret of an addition to a start task, as it is rolled out and given back', async () => {
  const rig = new Rig({ pools: { p: { startTask: THEIR_START_TASK } } });
  for (const name of ['link', 'container-link']) rig.vault.setSecret(name, { value: link(`vault-${name}`) });
  rig.vault.setSecret('licence', { value: mark('vault-licence') });
  await rig.configure(addingConfig());
  await rig.run('6m');
  expect(markersIn(rig.model.getPool('p').startTask)).toEqual(
    expect.arrayContaining(['command', 'theirs', 'vault-licence']),
  );
  const replies = [];
  for (const path of ['/config', '/pools', '/pools/p/why', '/journal'])
    replies.push((await rig.api('GET', path)).body);
  replies.push((await rig.api('POST', '/pools/p/release')).body);
  expectNoMarkerIn({ replies, journal: rig.journal });
});
