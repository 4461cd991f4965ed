// A plan as a comment on a pull request. Users' text stands only in code, where it can mention and link nothing.
import { plural, printable } from '../../../core/text.js';
import type { ReviewedPlan } from '../../../reports/schemas/review.js';
import { changeLines, problemLines } from './render.js';
import {
  poolNotes,
  poolTable,
  REPLAY_TITLE,
  replayTable,
  settingLines,
  summaryOf,
  type Table,
  totalLine,
} from './review.js';

/** GitHub takes 65,536 characters in a comment, and a plan has at most six parts. */
const MOST_IN_A_PART = 8000;
const MOST_IN_A_LINE = 1000;

function cutDown(lines: readonly string[]): { kept: string[]; rest: string } {
  let room = MOST_IN_A_PART;
  const kept = lines
    .map((line) => (line.length > MOST_IN_A_LINE ? `${line.slice(0, MOST_IN_A_LINE)}…` : line))
    .filter((line) => (room -= line.length + 1) >= 0);
  const left = lines.length - kept.length;
  return {
    kept,
    rest:
      left > 0
        ? `\n\n${plural(left, 'more line')} left out. Run the plan without \`--markdown\` for all.`
        : '',
  };
}

function block(title: string, lines: readonly string[], language = 'text'): string[] {
  if (lines.length === 0) return [];
  const { kept, rest } = cutDown(lines.map(printable));
  const text = kept.join('\n').trimEnd();
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return [`### ${title}`, `${fence}${language}\n${text}\n${fence}${rest}`];
}

function table(title: string, { header, rows }: Table): string[] {
  if (rows.length === 0) return [];
  // Two dollar signs on a line would enclose mathematics.
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ').replaceAll('$', '\\$')} |`;
  const named = rows.map(([name = '', ...cells]) => [`\`${name.replace(/[^\w./:-]/g, '?')}\``, ...cells]);
  const { kept, rest } = cutDown([header, header.map(() => '---'), ...named].map(line));
  return [`### ${title}`, kept.join('\n') + rest];
}

export function planMarkdown(plan: ReviewedPlan): string {
  const { review } = plan;
  return [
    '## poolkeeper plan',
    summaryOf(plan),
    ...block('Warnings and errors', problemLines(plan)),
    ...block('Settings', settingLines(review?.settings ?? []), 'diff'),
    ...(review?.pools.length
      ? [
          ...table('Pools', poolTable(review)),
          totalLine(review).replaceAll('$', '\\$'),
          ...table(REPLAY_TITLE, replayTable(review)),
          ...block('Why', poolNotes(review)),
        ]
      : []),
    ...block('Definitions', plan.changes.flatMap(changeLines)),
  ].join('\n\n');
}
