import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { forEditors } from '../../src/config/editor-schema.js';
import { formulaIn, withFormula } from '../../src/app/dashboard/web/formula/config-text.js';
import { subjectFromConfig } from '../../src/model/replay/subject.js';
import { configJsonSchema, loadConfig, requireConfig } from '../../src/signals/config.js';
import { withPoolEnforced } from '../../src/tools/onboarding/enforce.js';
import { accountId, configText, rigWith } from '../support/rig.js';

const file = (rest: string) => `version: 1\naccounts: { main: { id: ${accountId()} } }\n${rest}`;
const poolIn = (text: string, id = 'a') => requireConfig(text, 'config').accounts.get('main').pools.get(id);
const pool = (defaults, a) => poolIn(configText({ defaults, pools: { a } }));
const problems = (rest: string) =>
  loadConfig(file(rest)).diagnostics.map(({ line, message }) => `${line} ${message}`);
const FORMULA = '$TargetDedicatedNodes = 2; $NodeDeallocationOption = taskcompletion;';

describe('a pool', () => {
  it('joins sections, and keeps its own values and lists', () => {
    const defaults = {
      priority: 3,
      accept: ['submit'],
      scale: { max: 9, spot: { share: 0.5, fallback: 2 } },
    };
    expect(pool(defaults, { accept: [], scale: { spot: { fallback: 0 } } })).toMatchObject({
      priority: 3,
      accept: [],
      scale: { max: 9, spot: { share: 0.5, fallback: 0 } },
    });
  });

  it('takes a default away with null, and not with an empty section', () => {
    const text = file(
      'defaults: { scale: { max: 9, spot: { fallback: 2 } } }\npools:\n  a:\n    scale: { spot: null }\n  b:\n    scale:\n  c:\n',
    );
    expect(['a', 'b', 'c'].map((id) => poolIn(text, id).scale)).toMatchObject([
      { max: 9 },
      { max: 9, spot: { fallback: 2 } },
      { max: 9, spot: { fallback: 2 } },
    ]);
    expect(poolIn(text).scale.spot).toBeUndefined();
  });

  it('has one policy, one start task and either spelling of repair', () => {
    expect(pool({ scale: { max: 9, formula: FORMULA } }, { scale: { fixed: 1 } }).policy.kind).toBe('fixed');
    expect(pool({ repair: { haltAfter: 7 } }, { repair: false }).repair).toMatchObject({
      enabled: false,
      haltAfter: 7,
    });
    const definition = { startTask: { commandLine: 'own' } };
    expect(pool({ startTask: { commandLine: 'default' } }, { definition }).startTask).toBeUndefined();
  });

  it('may complete a section, and is simulated with its defaults', () => {
    const defaults = { startTask: { waitForSuccess: true }, scale: { max: 9, min: 2 } };
    const a = { startTask: { commandLine: 'own' } };
    expect(pool(defaults, a).startTask).toMatchObject({ waitForSuccess: true, commandLine: 'own' });
    expect(subjectFromConfig(configText({ defaults, pools: { a } }), 'f').scale).toEqual({ max: 9, min: 2 });
  });
});

describe('an editor', () => {
  const schema = z.fromJSONSchema(forEditors(configJsonSchema()));

  it.each([
    [
      true,
      'defaults: { scale: { max: 9, spot: { fallback: 2 } } }\npools: { a: { scale: { spot: null, max: null } }, b: }',
    ],
    [
      true,
      'defaults: { startTask: { waitForSuccess: true } }\npools: { a: { startTask: { commandLine: x } } }',
    ],
    [true, 'defaults: { price: { dedicated: 1 } }\npools: { a: { price: { spot: 0.2 } } }'],
    [false, 'defaults: { scale: { mx: 9 } }'],
    [false, 'defaults: { priority: null }'],
    [false, 'pools: { a: { certificates: [{}] } }'],
  ])('agrees with validate (%s) on %s', (ok, rest) => {
    expect([loadConfig(file(rest)).ok, schema.safeParse(parse(file(rest))).success]).toEqual([ok, ok]);
  });
});

describe('a mistake', () => {
  it.each(['', 'pools: { a: {}, b: {} }'])(
    'in the defaults is reported once, at its line, with "%s"',
    (pools) => {
      expect(problems(`defaults:\n  id: x\n  scale:\n    mx: 3\n    min: -1\n${pools}`)).toEqual([
        expect.stringMatching(/^4 defaults.id: unknown key/),
        '6 defaults.scale.mx: unknown key; did you mean "max"?',
        '7 defaults.scale.min: must be at least 0',
      ]);
    },
  );

  it('that only some pools make of a default names them', () => {
    const pools = 'pools:\n  a: { scale: { max: 2 } }\n  b: { scale: { max: 9 } }\n  c: { priority: x }';
    expect(problems(`defaults:\n  scale: { min: 5 }\n${pools}`)).toEqual([
      '4 defaults.scale.min: 5 is above max (2); lower it or raise max (for a)',
      '8 pools.c.priority: must be a number',
    ]);
  });

  it('in a default formula is placed within it', () => {
    const text =
      'defaults:\n  scale:\n    max: 3\n    formula: |\n      a = 1;\n      b = $Nope;\npools: { a: {}, b: {} }';
    expect(problems(text).filter((one) => one.includes('Nope'))).toEqual([
      expect.stringMatching(/^8 defaults.scale.formula/),
    ]);
  });

  it('of size is refused before the defaults are copied', () => {
    const pools = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`p${index}`, {}]));
    const defaults = { startTask: { commandLine: 'x'.repeat(100_000) } };
    expect(loadConfig(configText({ defaults, pools })).diagnostics).toMatchObject([{ code: 'too-large' }]);
  });
});

describe('an edit of one pool', () => {
  const DEFAULTS = `defaults: { mode: observe, scale: { max: 3, formula: "${FORMULA}" } }\n`;
  const texts = [
    ...['', ' # note', ' {}', ' { priority: 1 }', '\n    priority: 1', '\n    scale:'].map((entry) =>
      file(`${DEFAULTS}pools:\n  a:${entry}\n  b: {}\n`),
    ),
    JSON.stringify(parse(file(`${DEFAULTS}pools: { a: {}, b: {} }`))),
  ];

  it.each(texts.map((text, index) => [index, text]))(
    'leaves the defaults alone, in spelling %i',
    (_, text) => {
      expect(formulaIn(text, 'a')).toBe(FORMULA);
      const edited = withFormula(text, 'a', '$TargetDedicatedNodes = 1;');
      expect(['a', 'b'].map((id) => poolIn(edited, id).policy.text)).toEqual([
        '$TargetDedicatedNodes = 1;',
        FORMULA,
      ]);
      const enforced = withPoolEnforced(text, { pool: 'a' }, 'f');
      expect(['a', 'b'].map((id) => poolIn(enforced, id).mode)).toEqual(['enforce', 'observe']);
      if (text.startsWith('{'))
        expect([edited, enforced].map((json) => JSON.parse(json).version)).toEqual([1, 1]);
    },
  );
});

describe('in the app', () => {
  const startTask = { commandLine: 'echo very-secret' };

  it('a default start task is rolled out, and is hidden like any other', async () => {
    const rig = await rigWith({ pools: { a: { scale: { max: 1, fixed: 1 } } } });
    const text = configText({ defaults: { startTask }, pools: { a: { scale: { max: 1, fixed: 1 } } } });
    expect((await rig.api('PUT', '/config', text)).body.rollsOut).toEqual(['a']);
    await rig.run('1m');
    expect(rig.model.getPool('a').startTask.commandLine).toBe(startTask.commandLine);
    const fetched = (await rig.api('GET', '/config', undefined, { accept: 'application/yaml' })).body;
    expect(JSON.stringify([fetched, rig.journal, rig.logs])).not.toContain('very-secret');
    expect((await rig.api('PUT', '/config', fetched)).body.changed).toBe(false);
  });

  it('a value may move into the defaults, which may not put an old one back', async () => {
    const rig = await rigWith({ pools: { a: { scale: { max: 1 } } } });
    const store = async (config) => (await rig.api('PUT', '/config?via=file', configText(config))).status;
    await store({ pools: { a: { scale: { max: 2 } } } });
    await rig.configure({ pools: { a: { scale: { max: 5 } } } });
    expect(await store({ defaults: { scale: { max: 2 } }, pools: { a: {} } })).toBe(409);
    expect(await store({ defaults: { scale: { max: 5 } }, pools: { a: {} } })).toBe(200);
  });
});
