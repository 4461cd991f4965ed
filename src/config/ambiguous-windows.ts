import { at, entriesAt, type Fields, listAt } from '../core/plain-data.js';
import type { Finding } from './findings.js';
import { timeWindow } from './time-window.js';

const LISTS = [
  ['scale', 'schedules'],
  ['rollout', 'windows'],
] as const;

const MESSAGE =
  '`from` and `to` are the same time, which is ambiguous: it could mean never, or all day. ' +
  'For all day, leave both out, or write from: "00:00" and to: "24:00"';

function isAmbiguous(window: unknown): boolean {
  const { data } = timeWindow.safeParse({ from: at(window, 'from'), to: at(window, 'to') });
  return data !== undefined && data.from === data.to;
}

/** Apart from the schema, because a config that was stored with such a window must go on working. */
export function ambiguousWindows(file: Fields): Finding[] {
  const entries = ['pools', 'targets'].flatMap((section) =>
    entriesAt(file, section).map(([name]) => [section, name]),
  );
  return entries
    .flatMap((entry) => LISTS.map((list) => [...entry, ...list]))
    .flatMap((path) =>
      listAt(file, ...path).flatMap((window, index): Finding[] =>
        isAmbiguous(window)
          ? [{ severity: 'error', code: 'ambiguous-window', path: [...path, index, 'to'], message: MESSAGE }]
          : [],
      ),
    );
}
