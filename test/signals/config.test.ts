import { describe, expect, it } from 'vitest';
import { parseSource } from '../../src/config/parse.js';
import { loadConfig } from '../../src/signals/config.js';
import { accountId, configText } from '../support/rig.js';

const SECRET = { keyVault: 'https://keys.vault.azure.net/secrets/farm' };
const url = 'https://farm.test/q';
const metric = { resource: accountId(), metric: 'M' };
const load = (signal, scale = {}) =>
  loadConfig(configText({ pools: { p: { scale: { max: 3, signals: { s: signal }, ...scale } } } }));
const errorsOf = ({ diagnostics }) =>
  diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(({ message }) => message)
    .join('\n');
const scaleOf = ({ config }) => config.accounts.get('main').pools.get('p').scale;
const inFlow = (signal) =>
  `version: 1\naccounts: {main: {id: ${accountId()}}}\npools: {p: {scale: {max: 3, signals: {s: ${signal}}}}}`;

describe('a signal in the config', () => {
  it.each([
    '169.254.169.254',
    '169.254.169.254.',
    '2852039166',
    '0xa9fea9fe',
    '0251.0376.0251.0376',
    '169.254.43518',
    '%31%36%39.254.0.1',
    '１６９.２５４.０.１',
    '[fe80::1]',
    '[::ffff:169.254.169.254]',
    '[64:ff9b::169.254.169.254]',
    '168.63.129.16:32526',
  ])('cannot be aimed at %s', (host) => {
    expect(errorsOf(load({ http: { url: `http://${host}/x` } }))).toMatch(/s\.http\.url: .*link-local/);
    expect(errorsOf(load({ prometheus: { url: `https://${host}`, query: 'up' } }))).toMatch(/link-local/);
  });

  it.each([
    'http://localhost:9090',
    'http://[::1]:9090',
    'http://10.0.0.4',
    'http://prometheus.monitoring:9090/base',
    SECRET,
  ])('may be read from %j', (url) =>
    expect(load({ prometheus: { url, query: 'up' } }).diagnostics).toEqual([]),
  );

  it.each([
    [{ perSlot: 2 }, /give `prometheus`, or else `azureMonitor`, or else `http`/],
    [{ http: { url }, azureMonitor: metric }, /give `prometheus`/],
    [{ promethus: { url } }, /did you mean "prometheus"/],
    [{ http: { url }, perSlot: 0 }, /perSlot: must be above 0/],
    [{ prometheus: { url } }, /query: is required/],
    [{ http: { url: 'file:///MARK' } }, /begins with https/],
    [{ http: { url: 'MARK' } }, /begins with https/],
    [{ http: { url: 'https://me:MARK@farm.test' } }, /no user or password/],
    [{ http: { url: `${url}#MARK` } }, /what follows "#"/],
    [{ http: { url, bearerToken: 'MARK' } }, /bearerToken: a secret belongs in Key Vault/],
    [
      { http: { url, bearerToken: { keyVault: 'https://farm.test/secrets/a' } } },
      /not one of Key Vault's hosts/,
    ],
    [
      { http: { url, headers: { Authorization: 'Basic MARK' } } },
      /Authorization: a secret belongs in Key Vault/,
    ],
    [{ http: { url, headers: { 'X-Api-Key': 'MARK' } } }, /a secret belongs in Key Vault/],
    [{ http: { url, headers: { 'X-Team': 'a\r\nMARK: 1' } } }, /one line/],
    [{ http: { url, headers: { Metadata: 'true' } } }, /may not set this header/],
    [{ http: { url, headers: { 'X-IDENTITY-HEADER': SECRET } } }, /may not set this header/],
    [{ http: { url, headers: { authorization: SECRET }, bearerToken: SECRET } }, /keep either/],
    [{ http: { url, path: '$.a[' } }, /path: write a JSONPath/],
    [{ http: { url, maxAge: '1m' } }, /add `timePath`/],
    [{ azureMonitor: { ...metric, resource: `${accountId()}/pools/..` } }, /write the whole id/],
    [{ azureMonitor: { ...metric, resource: `${accountId()}?x=` } }, /write the whole id/],
    [{ azureMonitor: { ...metric, grain: '2m' } }, /one of 1m, 5m/],
  ])('refuses %j with the fix, and repeats no value', (signal, why) => {
    const loaded = load(signal);
    expect(errorsOf(loaded)).toMatch(why);
    expect(JSON.stringify(loaded)).not.toContain('MARK');
  });

  it('does not repeat the part of a header that a comma has cut off', () => {
    const errors = errorsOf(loadConfig(inFlow(`{http: {url: "${url}", headers: {X-Team: a,MARK}}}`)));
    expect(errors).toMatch(/headers: give at most 20 headers, each as Name/);
    expect(errors).not.toContain('MARK');
  });

  it('is taken to feed workers that Batch cannot see, unless the config says that it does not', () => {
    expect(scaleOf(load({ http: { url } })).workers).toMatchObject({ runAs: 'daemons' });
    expect(scaleOf(load({ http: { url } }, { workers: { runAs: 'none' } })).workers).toBeUndefined();
  });

  it('can be read by a formula, which may name no other', () => {
    const withFormula = (name) =>
      load({ http: { url } }, { formula: `$TargetDedicatedNodes = max(0, $${name}.GetSample(1));` });
    expect(errorsOf(withFormula('Signal_s'))).toBe('');
    expect(withFormula('Signal_t').diagnostics).toContainEqual(
      expect.objectContaining({ code: 'unknown-signal', suggestion: expect.stringContaining('$Signal_s') }),
    );
    expect(errorsOf(withFormula('Queue_s'))).toMatch(/names no configured queue/);
  });

  it('means the same to those who parse a config without knowing the sources', () => {
    const text = inFlow(`{http: {url: "${url}", headers: {X-Team: 007, X-On: true}}}`);
    const headers = { 'X-Team': '007', 'X-On': 'true' };
    expect(scaleOf(loadConfig(text)).signals.get('s').address.headers).toEqual(headers);
    expect(parseSource(text).value.pools.p.scale.signals.s.http.headers).toEqual(headers);
  });
});
