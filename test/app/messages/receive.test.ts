import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeRequest, parseBody } from '../../../src/app/messages/decode.js';
import { readMessages } from '../../../src/app/messages/message-file.js';
import { decodeText } from '../../../src/core/decode.js';
import { InputError } from '../../../src/core/errors.js';
import { Rig } from '../../support/rig.js';
import { intakeRig, message, submission, tasksOf } from './support.js';

const json = JSON.stringify;
const reserve = message('reserve', { slots: 2 });

describe('a bad message', () => {
  it('goes to the rejected queue byte for byte, with its reason, and blocks no other', async () => {
    const cases = [
      ['', 'not JSON'],
      [Buffer.from([0xc3, 0x28, 0xff]), 'not UTF-8'],
      ['{"version": 1,}', 'character 14'],
      ['[]', 'one JSON object'],
      [json({ ...reserve, version: 2 }), 'version 2'],
      [json(message('reserv')), 'did you mean "reserve"'],
      [json(message('constructor')), 'must be one of'],
      [json({ ...reserve, pool: 'rendr' }), 'Did you mean "render"'],
      [json({ ...reserve, pool: '__proto__' }), 'no pool "__proto__"'],
      [json({ ...reserve, account: 'other' }), 'no account'],
      [json({ ...reserve, slot: 2 }), 'did you mean "slots"'],
      [json({ ...reserve, slots: -1 }), 'slots: must be at least 1'],
      [json({ ...reserve, at: '2024-01-01T02:00:00' }), 'with its zone'],
      [json({ ...reserve, at: '2024-02-30 02:00:00+0100' }), 'is not a time'],
      [json({ ...reserve, for: 30 }), 'with its unit'],
      [json(message('cancel')), 'id: is required'],
      [json(reserve).replace('{', '{"__proto__":{},'), '__proto__: unknown key'],
      [json(submission([{ id: 'a' }])), 'tasks[0].commandLine: is required'],
      [json(submission(tasksOf(10_001))), 'limit is 10,000'],
      [
        json(submission(tasksOf(1, { x: 0 }))).replace(':0', `:${'['.repeat(1e5)}${']'.repeat(1e5)}`),
        'nested',
      ],
    ] as const;
    const rig = await intakeRig();
    await rig.send(...cases.map(([body]) => body), reserve);
    expect(rig.rejected()).toHaveLength(cases.length);
    for (const [body, reason] of cases)
      expect(
        rig.rejected().find((stored) => stored.body.equals(Buffer.from(body)))?.properties.reason,
      ).toContain(reason);
    expect(rig.target('render')).toBe(2);
  });

  it('is refused by its size before it is read', () => {
    expect(() => parseBody(Buffer.alloc(2 ** 20 + 1))).toThrow('limit is 1 MB');
  });

  it('is only ever refused with an InputError', () => {
    const keys = [
      'version',
      'type',
      'pool',
      'id',
      'slots',
      'at',
      'for',
      'job',
      'tasks',
      'replyTo',
      '__proto__',
    ];
    const taskKeys = ['id', 'commandLine', 'requiredSlots', 'userIdentity', 'dependsOn', 'constructor'];
    const valid = fc.constantFrom(reserve, submission(tasksOf(1)));
    const wrongField = fc
      .tuple(valid, fc.constantFrom(...keys), fc.jsonValue())
      .map(([one, key, value]) => json({ ...one, [key]: value }));
    const wrongTask = fc
      .tuple(fc.constantFrom(...taskKeys), fc.jsonValue())
      .map(([key, value]) => json(submission(tasksOf(1, { [key]: value }))));
    const spliced = fc
      .tuple(valid, fc.nat(120), fc.nat(4), fc.string({ unit: 'binary', maxLength: 4 }))
      .map(([one, at, cut, added]) => json(one).slice(0, at) + added + json(one).slice(at + cut));
    const encoded = fc
      .tuple(fc.oneof(wrongField, wrongTask, spliced, fc.json()), fc.constantFrom('utf8', 'utf8', 'utf16le'))
      .map(([text, encoding]) => Buffer.from(text, encoding));
    // The queue's door, and that of `poolkeeper send`.
    const readers = [
      (body) => decodeRequest(parseBody(body)),
      (body) => readMessages(decodeText(body, 'f'), 'f'),
    ];
    const outcomes = new Set();
    const decodes = (body: Uint8Array) => {
      for (const read of readers) {
        try {
          read(body);
          outcomes.add('read');
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          outcomes.add('refused');
        }
      }
    };
    const bodies = fc.oneof({ arbitrary: encoded, weight: 5 }, fc.uint8Array());
    fc.assert(fc.property(bodies, decodes), { seed: 5, numRuns: 3000 });
    expect(outcomes).toEqual(new Set(['read', 'refused']));
  });

  it('shows no secret in the journal, the log, a reply or the list', async () => {
    const rig = await intakeRig();
    const secret = { commandLine: 'run MARKER', environmentSettings: [{ name: 'KEY', value: 'MARKER' }] };
    await rig.send(
      'MARKER',
      submission(tasksOf(1, secret), { replyTo: 'replies' }),
      submission(tasksOf(1, { ...secret, constraints: { retentionTime: 'MARKER' } }, 'b'), {
        replyTo: 'replies',
      }),
      submission(tasksOf(1, { ...secret, containerSettings: { containerRunOptions: '--x MARKER' } })),
    );
    const list = (await rig.api('GET', '/rejected')).body;
    expect(list.messages).toHaveLength(3);
    expect(json([rig.journal, rig.logs, rig.replies(), list])).not.toContain('MARKER');
  });
});

it('reads a message however its language encodes it', async () => {
  const rig = await intakeRig();
  const text = (id: string) => json({ ...reserve, id, at: null, account: null });
  await rig.send(`\ufeff${text('a')}\r\n`, Buffer.from(`\ufeff${text('b')}`, 'utf16le'), json(text('c')));
  expect([rig.target('render'), rig.reasons()]).toEqual([6, []]);
});

describe('a passing failure', () => {
  it('waits for the first config', async () => {
    const rig = new Rig();
    await rig.send(reserve);
    await rig.configure({ pools: { render: { scale: { max: 5 } } } });
    await rig.tick();
    expect(rig.target('render')).toBe(2);
  });

  it('is retried ever more slowly under new ids, and rejected whole after hours', async () => {
    const rig = await intakeRig();
    rig.fail(({ service }) => service === 'batch');
    const body = json(submission(tasksOf(1), { replyTo: 'replies' }));
    rig.broker.send('requests', [{ body, messageId: 'mine', properties: { team: 'fx' } }]);
    const [ids, delays] = [new Set(), [] as number[]];
    for (let waiting; await rig.deliver(), ([waiting] = rig.broker.peek('requests', 1)), waiting;) {
      ids.add(waiting.messageId);
      delays.push(waiting.notBefore - rig.clock.now());
      rig.clock.advance(delays.at(-1));
    }
    expect([ids.size, ...delays.slice(0, 3), delays.at(-1)]).toEqual([79, 1000, 2000, 4000, 300_000]);
    expect(rig.rejected()).toMatchObject([
      {
        body: Buffer.from(body),
        messageId: 'mine',
        properties: { team: 'fx', reason: expect.stringContaining('80 tries') },
      },
    ]);
    expect(rig.replies()).toMatchObject([{ ok: false }]);
  });

  it('is left to the broker where nothing can be sent', async () => {
    const rig = await intakeRig();
    rig.fail(({ service }) => service === 'bus');
    await expect(rig.app.receive({ body: 'x', deliveryCount: 1, properties: {} })).rejects.toThrow(
      'injected',
    );
  });
});

describe('replies', () => {
  it("follow the broker's property, and carry the message's id", async () => {
    const rig = await intakeRig();
    rig.broker.send('requests', [{ body: 'nonsense', replyTo: 'Replies', messageId: 'm1' }]);
    await rig.deliver();
    expect(rig.broker.peek('replies', 5)).toMatchObject([{ correlationId: 'm1' }]);
    expect(rig.replies()).toMatchObject([
      { type: 'reply', ok: false, reason: expect.stringContaining('not JSON') },
    ]);
  });

  it.each(['private', 'requests', 'gone'])(
    'do not go to queue %s, and the work is done anyway',
    async (replyTo) => {
      const rig = await intakeRig();
      rig.broker.ensureQueue('private');
      await rig.send({ ...reserve, replyTo });
      expect([rig.target('render'), rig.broker.peek('private', 1), rig.reasons()]).toEqual([2, [], []]);
      expect(rig.journal).toContainEqual(expect.objectContaining({ kind: 'reply', outcome: 'failed' }));
    },
  );
});

describe('admins', () => {
  it('page through the rejected, and replay or discard those they name', async () => {
    const rig = await intakeRig();
    for (const body of ['x', { ...reserve, pool: 'later', id: 'r' }, 'y']) await rig.send(body);
    const first = (await rig.api('GET', '/rejected?limit=1')).body;
    const [later] = (await rig.api('GET', `/rejected?from=${first.next}`)).body.messages;
    expect(later).toMatchObject({ type: 'reserve', pool: 'later', id: 'r' });
    await rig.configure({ pools: { later: { scale: { max: 5 } } } });
    const replay = await rig.api('POST', '/rejected/replay', { numbers: [later.number, 999] });
    expect(replay.body).toEqual({ taken: [later.number], missed: [999] });
    await rig.deliver();
    expect([rig.target('later'), rig.rejected().length]).toEqual([2, 2]);
    expect((await rig.api('POST', '/rejected/discard', {})).status).toBe(400);
    await rig.api('POST', '/rejected/discard', { all: true });
    expect(rig.rejected()).toEqual([]);
    expect(rig.journal.filter(({ kind, by }) => /replay|discard/.test(kind) && by)).toHaveLength(2);
  });

  it('can replay a message that was too large to pass on', async () => {
    const rig = await intakeRig({ accept: ['evaluate'] });
    await rig.send(json(reserve).padEnd(2 ** 20));
    const [{ blob, type }] = (await rig.api('GET', '/rejected')).body.messages;
    expect([blob, type]).toEqual([expect.stringMatching(/^messages\//), 'reserve']);
    await rig.configure({ pools: { render: { scale: { max: 5 } } } });
    await rig.api('POST', '/rejected/replay', { all: true });
    await rig.deliver();
    expect([rig.target('render'), await rig.blobs.port.list('messages/')]).toEqual([2, []]);
  });
});
