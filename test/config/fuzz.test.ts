import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseSource } from '../../src/config/parse.js';
import { loadConfig } from '../../src/signals/config.js';
import { fullLinuxPool } from '../pools/definitions/full.js';
import { damagedJson, damagedText, FUZZ_TIMEOUT, fuzzRuns } from '../support/fuzz.js';

vi.setConfig({ testTimeout: FUZZ_TIMEOUT });

const PROVIDERS = '/subscriptions/0/resourceGroups/g/providers';
const VAULT = 'https://keys.vault.azure.net';
const YAML = `version: 1
accounts:
  main: { id: ${PROVIDERS}/Microsoft.Batch/batchAccounts/main, budget: { perHour: 9 } }
pools:
  render: &render
    price: { dedicated: 1 }
    accept: [evaluate, submit]
    scale:
      max: 10
      formula: |
        $TargetDedicatedNodes = max(0, $Queue_q.GetSample(1));
      queues: { q: { namespace: a.servicebus.windows.net, queue: q } }
      spot: { share: 0.5 }
      schedules:
        - { days: Mon-Fri, from: "08:00", timeZone: Europe/Berlin, min: 1, holidays: [12-25] }
        - { cron: 0 8 * * 1, for: 2h, max: 2 }
    certificates: [{ vault: '${VAULT}', name: licence }]
    rollout: { maxUnavailable: 10%, windows: [{ days: Sat }] }
  "nf-*":
    <<: *render
    scale: { max: 3, demand: { headroom: 1 } }
targets:
  backend:
    id: ${PROVIDERS}/Microsoft.ServiceFabric/managedClusters/c/nodeTypes/n
    scale: { min: 5, max: 20, fixed: 7 }
    tags: { team: a }
    certificates: [{ vault: '${VAULT}', name: tls }]
notify: { webhook: { keyVault: '${VAULT}/secrets/hook' } }
`;
const SETTINGS = parse(YAML, { merge: true });
const DEFINED = { ...SETTINGS, pools: { p: { ...SETTINGS.pools['nf-*'], definition: fullLinuxPool() } } };
const SYNTAX = ['\n', ':', '- ', '{', ']', '&a ', '*a', '*render', '"', '<<: ', '? ', 'null', '__proto__'];
const TAGS = ['!!set ', '!!omap ', '!!binary ', '!!timestamp ', '!x '];

it('starts from sound configs', () => {
  for (const text of [YAML, JSON.stringify(DEFINED)])
    expect(loadConfig(text).diagnostics.filter(({ code }) => code !== 'dropped-field')).toEqual([]);
});

it.each([
  ['its text', damagedText(YAML, [...SYNTAX, ...TAGS])],
  ['its settings', damagedJson(SETTINGS, ['5m', '10%', 'https://', '* * * * *'])],
  ["a pool's definition", damagedJson(DEFINED, [{ keyVault: 1 }, 'PT5M'])],
])('a config gives a result or placed errors, whatever the damage to %s', (_, texts) => {
  const property = fc.property(texts, (text) => {
    const { ok, diagnostics } = loadConfig(text);
    expect(ok).toBe(!diagnostics.some(({ severity }) => severity === 'error'));
    const lines = text.split(/\r\n?|\n/);
    for (const { line, column, message } of diagnostics) {
      expect(message).not.toContain('it cannot be read as YAML');
      expect(column).toSatisfy((at) => at >= 1 && at <= lines[line - 1].length + 1);
    }
  });
  fc.assert(property, fuzzRuns(120));
});

it('JSON gives the same value and diagnostics as when it is read as YAML', () => {
  const indented = fc
    .tuple(damagedJson(SETTINGS, ['"\\\n', '$x = 1;\n"y"']), fc.constantFrom(0, 2, '\t'), fc.boolean())
    .map(([text, indent, repeatKey]) =>
      JSON.stringify(JSON.parse(text), null, indent).replace('"min"', repeatKey ? '"max"' : '"min"'),
    );
  const property = fc.property(indented, (text) => {
    const asYaml = `${text}\n# No JSON has a comment.`;
    expect(parseSource(text).value).toEqual(parseSource(asYaml).value);
    expect(loadConfig(text).diagnostics).toEqual(loadConfig(asYaml).diagnostics);
  });
  fc.assert(property, fuzzRuns(40));
});

it('anchors, aliases and merges give the value that the YAML library gives', () => {
  const key = fc.constantFrom('a', 'b', '__proto__', 'constructor', '1', '<<', '<<');
  const anchor = fc.constantFrom('', '', '&x ', '&y ');
  const { node } = fc.letrec((tie) => {
    const list = fc.array(tie('node'), { maxLength: 3 }).map((items) => `[${items.join(', ')}]`);
    const map = fc
      .uniqueArray(fc.tuple(key, tie('node')), { maxLength: 3, selector: ([name]) => name })
      .map((pairs) => `{${pairs.map((pair) => pair.join(': ')).join(', ')}}`);
    const anchored = fc.tuple(anchor, fc.oneof(map, list)).map((parts) => parts.join(''));
    return { node: fc.oneof({ maxDepth: 3 }, fc.constantFrom('*x ', '*y ', '1', 'text'), anchored) };
  });
  const property = fc.property(node, (body) => {
    const text = `[&x {a: 1}, &y {a: 2, b: 2}, ${body}]`;
    const ours = parseSource(text);
    // An alias inside its own anchor, which the library makes a cycle of.
    if (ours.problems?.[0].code === 'too-large') return;
    const theirs = () => stringify(parse(text, { merge: true }), { aliasDuplicateObjects: false });
    if (ours.problems) expect(theirs).toThrow();
    else expect(stringify(ours.value, { aliasDuplicateObjects: false })).toBe(theirs());
  });
  fc.assert(property, fuzzRuns(200));
});
