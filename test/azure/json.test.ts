// A forbidden address is only ever given to checks that open no connection. Requests go to mocks on loopback.
import { describe, expect, it } from 'vitest';
import { checkedLookup } from '../../src/azure/json/destination.js';
import { whyForbidden } from '../../src/azure/json/guard.js';
import { azureJson } from '../../src/azure/json/index.js';
import { contextWith, loopbackServer } from '../support/loopback.js';

const get = (url, { context = contextWith(), environment = {}, ...request } = {}) =>
  azureJson(context, environment).get({ url, headers: {}, holdsSecret: false, ...request });
const failureOf = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe('the check of an address', () => {
  const verdict = (addresses, { port = 80, secretInTheClear = false } = {}) =>
    whyForbidden(
      { addresses: [addresses].flat(), port, secretInTheClear },
      { identityEndpoints: [{ addresses: ['127.0.0.1'], port: 41741 }], ownAddresses: ['10.1.2.3'] },
    );

  it.each([
    '169.254.169.254',
    '169.254.0.1',
    '168.63.129.16',
    'fe80::1',
    'FEBF::1%eth0',
    'fd00:ec2:0::254',
    '::ffff:169.254.169.254',
    '::ffff:a9fe:a9fe',
    '::ffff:0:a9fe:a9fe',
    '::a9fe:a9fe',
    '64:ff9b::a9fe:a9fe',
    '2002:a9fe:a9fe::',
  ])('refuses %s, alone or among good ones', (address) => {
    expect(verdict(address)).toMatch(/link-local/);
    expect(verdict(['10.0.0.4', address])).toMatch(/link-local/);
  });

  it.each(['127.0.0.1', '127.8.8.8', '::1', '::', '0.0.0.0', '::ffff:7f00:1', '10.1.2.3'])(
    'refuses the identity endpoint as %s, and no other port there',
    (address) => {
      expect(verdict(address, { port: 41741 })).toMatch(/identity endpoint/);
      expect(verdict(address, { port: 9090 })).toBeUndefined();
    },
  );

  it('lets a secret go over plain HTTP only within a private network', () => {
    for (const address of ['127.0.0.1', '10.0.0.4', '172.16.0.1', '192.168.1.1', '100.64.0.1', 'fd12::1'])
      expect(verdict(address, { port: 9090, secretInTheClear: true })).toBeUndefined();
    expect(verdict('203.0.113.7')).toBeUndefined();
    expect(verdict(['10.0.0.4', '203.0.113.7'], { secretInTheClear: true })).toMatch(/use https/);
  });

  it('goes by what DNS says of a name, and holds the request to that answer', async () => {
    const names = { 'farm.test': ['10.0.0.4'], 'sly.test': ['10.0.0.4', '169.254.169.254'] };
    const check = (url) => checkedLookup(new URL(url), false, contextWith({ names }), {});
    await expect(check('http://sly.test')).rejects.toThrow(/link-local/);
    const lookup = await check('http://farm.test');
    names['farm.test'] = names['sly.test'];
    const answer = await new Promise((resolve) =>
      lookup('farm.test', { all: true }, (_, all) => resolve(all)),
    );
    expect(answer).toEqual([{ address: '10.0.0.4', family: 4 }]);
  });
});

describe('a read', () => {
  it('reaches a private server by name over plain HTTP, with its headers, and tells its time', async () => {
    const date = 'Mon, 01 Jan 2024 00:00:00 GMT';
    const server = await loopbackServer((_, reply) =>
      reply.writeHead(200, { date, age: 60 }).end('\uFEFF{"a":1}'),
    );
    const context = contextWith({ names: { 'farm.test': ['127.0.0.1'] } });
    const reply = await get(`http://farm.test:${server.port}/x?y=1`, {
      context,
      headers: { 'x-key': 'k' },
      holdsSecret: true,
    });
    expect(reply).toEqual({ body: { a: 1 }, serverTime: Date.parse(date) + 60_000 });
    expect(server.requests).toMatchObject([
      { url: '/x?y=1', headers: { 'x-key': 'k', host: `farm.test:${server.port}` } },
    ]);
  });

  it.each(['IDENTITY_ENDPOINT', 'MSI_ENDPOINT'])(
    'never reaches what %s names, in any spelling',
    async (name) => {
      const { port, requests } = await loopbackServer((_, reply) => reply.end('1'));
      const context = contextWith({ names: { 'alias.test': ['127.0.0.1'], localhost: ['127.0.0.1'] } });
      const environment = { [name]: `http://localhost:${port}/msi/token` };
      for (const host of [
        '127.0.0.1',
        '127.1',
        '0x7f000001',
        '2130706433',
        '[::ffff:127.0.0.1]',
        'LOCALHOST',
        'alias.test',
      ])
        await expect(get(`http://${host}:${port}/`, { context, environment })).rejects.toThrow(
          /identity endpoint/,
        );
      expect(requests).toEqual([]);
    },
  );

  it.each([301, 302, 303, 307, 308])(
    'follows no redirect (%i), so no credential is sent on',
    async (status) => {
      const other = await loopbackServer((_, reply) => reply.end('1'));
      const first = await loopbackServer((_, reply) =>
        reply.writeHead(status, { location: `${other.url}/MARK` }).end(),
      );
      const { message } = await failureOf(get(first.url, { headers: { authorization: 'Bearer x' } }));
      expect(message).toBe(`the server answered ${status}, and no redirect is followed; give the final URL`);
      expect([first.requests.length, other.requests.length]).toEqual([1, 0]);
    },
  );

  it.each([
    ['a refusal', (reply) => reply.writeHead(401, 'MARK').end('{"error":"MARK"}'), /answered 401/],
    ['no content', (reply) => reply.writeHead(204).end(), /answered 204/],
    ['a page', (reply) => reply.end('<html>MARK'), /not JSON/],
    ['an endless reply', (reply) => reply.write(`["${'MARK'.repeat(2 ** 19)}`), /limit of 1 MB/],
    [
      'a reply that is cut off',
      (reply) => reply.writeHead(200, { 'content-length': 9 }).write('1', () => reply.destroy()),
      /ECONNRESET/,
    ],
    ['a reply that is not HTTP', (reply) => reply.socket.end('MARK\r\n\r\n'), /could not be reached/],
  ])('fails on %s, and repeats nothing of the request or the reply', async (_, answer, why) => {
    const { url } = await loopbackServer((_, reply) => answer(reply));
    const { name, message } = await failureOf(get(`${url}/MARK?key=MARK`));
    expect([name, message]).toEqual(['AzureError', expect.stringMatching(why)]);
    expect(message).not.toContain('MARK');
  });

  it.each([
    ['says nothing', () => {}],
    ['stalls in the middle', (_, reply) => reply.write('1')],
  ])('gives up on a server that %s', async (_, answer) => {
    const { url } = await loopbackServer(answer);
    await expect(get(url, { context: contextWith({ requestTimeoutMs: 50 }) })).rejects.toThrow(
      'no reply came in time',
    );
  });

  it('passes on how long a server asks to be left alone', async () => {
    const { url } = await loopbackServer((_, reply) => reply.writeHead(429, { 'retry-after': 90 }).end());
    expect(await failureOf(get(url))).toMatchObject({ kind: 'throttled', retryAfterMs: 90_000 });
  });

  it("sends the app's token to this cloud's managed Prometheus alone", async () => {
    const { url, requests } = await loopbackServer((_, reply) => reply.end('1'));
    const credential = { getToken: async (scope) => ({ token: `for ${scope}` }) };
    const context = contextWith({ credential, routes: { 'signal://*': url } });
    const host = 'farm-ab12.eastus.prometheus.monitor.azure';
    for (const origin of [
      url,
      `http://${host}.com`,
      `https://${host}.com:8443`,
      `https://${host}.com.test`,
      `https://${host}.cn`,
    ])
      await expect(get(origin, { context, asApp: true })).rejects.toThrow(/identity goes only to/);
    await get(`https://${host}.com`, { context, asApp: true });
    await get('https://farm.test', { context });
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer for https://prometheus.monitor.azure.com/.default',
      undefined,
    ]);
  });
});
