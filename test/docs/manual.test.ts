// Keeps the manual true: what it links to, names and shows must exist and be valid.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Command } from 'commander';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { z } from 'zod';
import { ROOT } from '../../scripts/targets.mjs';
import { readMessages } from '../../src/app/messages/message-file.js';
import { loadConfig } from '../../src/index.js';
import { COMMANDS } from '../../src/tools/cli/commands/index.js';
import { register as steer } from '../../src/tools/cli/commands/steer.js';
import {
  anchorsOf,
  blocksOf,
  captures,
  codeSpansOf,
  commandsOf,
  filesIn,
  PAGES,
  read,
  relativeLinksOf,
} from './markdown.js';
import { wholeConfig } from './scenes.js';

const SOURCE_FOLDERS = ['src', 'functions', 'scripts', 'infra', 'bench', 'smoke', 'examples'];
const MOST_WORDS = 19_000;

/** Fails where nothing was found to check, which would mean that a pattern has stopped matching. */
function expectNoProblems<T>(
  files: string[],
  itemsOf: (file: string) => T[],
  problemOf: (item: T, file: string) => string | undefined,
) {
  const checked = files.flatMap((file) =>
    itemsOf(file).map((item) => ({ file, item, problem: problemOf(item, file) })),
  );
  expect(checked).not.toEqual([]);
  expect(checked.filter(({ problem }) => problem)).toEqual([]);
}

function thrownBy(action: () => unknown): string | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    return error.message;
  }
}

function pathProblem(pathFromRoot: string): string | undefined {
  const [path, anchor] = pathFromRoot.split('#');
  if (!existsSync(join(ROOT, path))) return 'no such file';
  return anchor && !anchorsOf(path).includes(anchor) ? 'no such heading' : undefined;
}

/** Has the program's own parser read the arguments, and runs nothing. */
function usageProblem(args: string[]): string | undefined {
  const silent = { writeOut() {}, writeErr() {} };
  const program = new Command().exitOverride().configureOutput(silent);
  for (const register of [...COMMANDS, steer]) register(program);
  const disarm = (command: Command) => {
    // The manual gives the app's address in the environment.
    for (const option of command.options) option.makeOptionMandatory(option.mandatory && !option.envVar);
    if (command.commands.length === 0) command.action(() => {});
    command.commands.forEach(disarm);
  };
  disarm(program);
  const problem = thrownBy(() => program.parse(args, { from: 'user' }));
  return args.includes('--help') && problem === '(outputHelp)' ? undefined : problem;
}

it(`has at most ${MOST_WORDS} words`, () => {
  const manual = PAGES.filter((page) => page !== 'CONTRIBUTING.md').map(read);
  expect(manual.join('\n').match(/\S+/g).length).toBeLessThanOrEqual(MOST_WORDS);
});

describe('links', () => {
  it('lead from each page to a file and a heading', () => {
    expectNoProblems(PAGES, relativeLinksOf, (link, page) =>
      pathProblem(link.startsWith('#') ? page + link : posix.join(posix.dirname(page), link)),
    );
  });

  it('lead from the source to a page and a heading', () => {
    const sources = SOURCE_FOLDERS.flatMap((folder) => filesIn(folder, /\.(tsx?|mjs|bicep|py|ya?ml)$/));
    expectNoProblems(
      sources,
      (file) => captures(read(file), /(?<!\w\/)(docs\/[\w-]+\.md(#[\w-]+)?)/g),
      pathProblem,
    );
  });

  it('lead from the README to every page', () => {
    expect(relativeLinksOf('README.md')).toEqual(expect.arrayContaining(PAGES.slice(1)));
  });
});

describe('the manual names only', () => {
  it('files and folders that exist', () => {
    const isPath = (word: string) => [...SOURCE_FOLDERS, 'test'].some((top) => word.startsWith(`${top}/`));
    const pathsOf = (page: string) =>
      commandsOf(page)
        .flat()
        .filter((word) => isPath(word) && !word.includes('<'));
    expectNoProblems(PAGES, pathsOf, pathProblem);
  });

  it('commands, flags and values that the program takes', () => {
    // A sentence may mention a command by its name alone.
    const isMention = (words: string[], page: string) =>
      words.length === 2 && codeSpansOf(page).includes(words.join(' '));
    expectNoProblems(
      PAGES,
      (page) => commandsOf(page).filter(([program, argument]) => program === 'poolkeeper' && argument),
      (words, page) => {
        const problem = usageProblem(words.slice(1));
        return isMention(words, page) && problem?.includes('required') ? undefined : problem;
      },
    );
  });

  it('npm scripts that exist', () => {
    const { scripts } = JSON.parse(read('package.json'));
    expectNoProblems(
      PAGES,
      (page) => captures(read(page), /npm run ([\w:-]+)/g),
      (name) => (Object.hasOwn(scripts, name) ? undefined : 'no such script'),
    );
  });
});

describe('examples', () => {
  const configProblem = (text: string) =>
    loadConfig(text)
      .diagnostics.map(({ message }) => message)
      .join('; ');

  it('of a config are valid, once their blanks and any version and account are filled in', () => {
    expectNoProblems(
      PAGES,
      (page) => blocksOf(page, 'yaml'),
      (text) => configProblem(stringify(wholeConfig(text))),
    );
  });

  it('in examples/ are valid configs', () => {
    expectNoProblems(filesIn('examples', /\.yaml$/), (file) => [read(file)], configProblem);
  });

  it('of a message or a reply are valid', () => {
    const reply = z.fromJSONSchema(JSON.parse(read('schemas/messages/reply.schema.json')));
    expectNoProblems(
      PAGES,
      (page) => captures(read(page), /(\{ ?"version": ?1, ?"type".*\})/g),
      (text) =>
        thrownBy(() => {
          const message = JSON.parse(text);
          return message.type === 'reply' ? reply.parse(message) : readMessages(text, 'The example');
        }),
    );
  });
});
