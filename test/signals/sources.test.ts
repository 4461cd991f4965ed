import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { entriesOf } from '../../src/config/config.js';
import { configReader } from '../../src/config/load.js';
import { loadConfig } from '../../src/signals/config.js';
import { SOURCES } from '../../src/signals/sources.js';

const ID = '/subscriptions/s/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/farm';
const watching = (queue: string) =>
  `version: 1\naccounts: {main: {id: ${ID}}}\npools: {p: {scale: {max: 3, queues: {q: ${queue}}}}}`;

describe('the sources of demand', () => {
  it('share no kind of address, and agree on the keys that they share', () => {
    const kinds = SOURCES.flatMap((source) => source.kinds);
    expect(new Set(kinds).size).toBe(kinds.length);
    const fields = SOURCES.flatMap(({ settings }) => Object.entries(settings.shape));
    const byKey = new Map(fields);
    for (const [key, schema] of fields) expect(schema, key).toBe(byKey.get(key));
  });

  it.each([
    '{namespace: a.servicebus.windows.net, storageAccount: farm.queue.core.windows.net, queue: jobs}',
    '{storageAccount: farm.queue.core.windows.net, queue: jobs, topic: news}',
    '{queue: jobs}',
  ])('refuse %s, and say what to give', (queue) => {
    expect(loadConfig(watching(queue)).diagnostics).toMatchObject([
      { message: expect.stringMatching(/give `namespace` with .*, or else `storageAccount` with `queue`/) },
    ]);
  });

  it('bring their settings to the config, where text is read as typed, and to its JSON Schema', () => {
    const reader = configReader([
      {
        noun: 'queue',
        settings: z.object({ meter: z.strictObject({ id: z.string() }).optional() }),
        usage: '`meter`',
        addressOf: ({ meter }) => meter && { kind: 'meter', ...meter },
        keyOf: ({ id }) => `meter ${id}`,
      },
    ]);
    const config = reader.requireConfig(watching('{meter: {id: 007}, maxSlots: 2}'), 'test');
    expect(entriesOf(config.accounts.get('main'))[0].scale.queues.get('q')).toMatchObject({
      key: 'meter 007',
      maxSlots: 2,
    });
    expect(JSON.stringify(reader.configJsonSchema())).toContain('"meter"');
  });
});
