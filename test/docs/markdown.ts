// Reads the manual. Prettier lays its pages out, so a few patterns are enough to take them apart.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/targets.mjs';

const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n');

/** Paths from the repository's root, with forward slashes. */
export function filesIn(folder: string, name: RegExp): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .map((file) => `${folder}/${file.replaceAll('\\', '/')}`)
    .filter((path) => name.test(path));
}

export const PAGES = ['README.md', 'CONTRIBUTING.md', ...filesIn('docs', /\.md$/)];

export const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, one]) => one);

const proseOf = (page: string) => read(page).replace(FENCED, '');

export function blocksOf(page: string, ...languages: string[]): string[] {
  return [...read(page).matchAll(FENCED)]
    .filter(([, language]) => languages.includes(language))
    .map(([, , body]) => body);
}

export const codeSpansOf = (page: string) => captures(proseOf(page), /`([^`\n]+)`/g);

export const relativeLinksOf = (page: string) => captures(proseOf(page), /\]\((?!https?:)([^)]+)\)/g);

/** As GitHub makes them from headings. */
export function anchorsOf(page: string): string[] {
  return captures(proseOf(page), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** The words of each simple command in a page's shell blocks and code spans, without redirections. */
export function commandsOf(page: string): string[][] {
  const script = [...blocksOf(page, 'sh', 'console'), ...codeSpansOf(page)].join('\n');
  return script
    .replaceAll('\\\n', ' ')
    .replace(/'[^'\n]*'|"[^"\n]*"/g, 'QUOTED')
    .replace(/^\$ | #.*| > \S+/gm, '')
    .split(/[\n|&]/)
    .map((command) => command.trim().split(/ +/));
}

/** The command lines of a page's shell blocks, in order and without comments. */
export function scriptOf(page: string): string[] {
  return [...read(page).matchAll(FENCED)]
    .flatMap(([, language, body]) => {
      if (language === 'console') return captures(body, /^\$ (.*)$/gm);
      return language === 'sh' ? body.replaceAll('\\\n', '').split('\n') : [];
    })
    .map((line) => line.replace(/(^| )#.*/, '').trim())
    .filter(Boolean);
}
