import { SECOND } from '../../../core/clock.js';
import { formatDuration } from '../../../core/duration.js';
import { InputError } from '../../../core/errors.js';
import { formatMoney } from '../../../core/money.js';
import { plural, printableLines } from '../../../core/text.js';
import { figure } from '../../../model/replay/summary.js';
import type { Advice, AdviceOption, Compared, Figures } from '../../../reports/schemas/advice.js';
import { table } from '../../terminal/output.js';
import { type AdviseFlags, CHANGE_FORMS } from './flags.js';

const HEADER = [
  '',
  'NODES',
  'SLOTS',
  'MAX',
  'CORE-HOURS',
  'COST',
  'SAVES',
  'A MONTH',
  'MEAN WAIT',
  'P95 WAIT',
];

const PLACES = { config: "poolkeeper's config", terraform: 'Terraform', nextflow: 'nextflow.config' };

const wait = (seconds: number): string => formatDuration(Math.round(seconds) * SECOND);

function rankingOf({ current, options, prices }: Advice): string | undefined {
  if (!current) return undefined;
  const money = (amount?: number | null): string =>
    amount === undefined || amount === null ? '' : formatMoney(amount, prices.currency);
  const row = (rank: string, each: Figures & Partial<Compared>): string[] => [
    rank,
    each.title,
    String(each.slots),
    String(each.max),
    figure(each.coreHours, each.coreHours < 100 ? 1 : 0),
    money(each.cost),
    typeof each.saving === 'number' ? `${Math.round(each.saving * 100)}%` : '',
    money(each.worthPerMonth),
    wait(each.meanWaitSeconds),
    wait(each.p95WaitSeconds),
  ];
  return table(HEADER, [
    row('now', current),
    ...options.map((option, index) => row(String(index + 1), option)),
  ]);
}

function detailsOf({ wide, preempted }: AdviceOption, index: number): string[] {
  return [
    wide &&
      `${plural(wide.tasks, 'task')} that these nodes cannot hold go to a second pool, of at most ${wide.max} ${wide.vmSize}.`,
    preempted &&
      `with ${figure(preempted.perHour * 100)}% of Spot nodes preempted each hour, ${figure(preempted.lostCoreHours, 1)} of the core-hours are lost work, and tasks wait ${wait(preempted.meanRewaitSeconds)} more.`,
  ].flatMap((detail) => (detail ? `Option ${index + 1}: ${detail}` : []));
}

function changeOf({ options }: Advice, flags: Pick<AdviseFlags, 'option' | 'for'>): string[] {
  const option = options[flags.option - 1];
  if (!option && options.length > 0)
    throw new InputError(`There is no option ${flags.option}. The last is ${options.length}.`);
  if (!option) return [];
  const forms = flags.for ? [flags.for] : CHANGE_FORMS;
  return [
    [`Option ${flags.option}: ${option.title}. --option shows another.`, ...option.cautions].join('\n'),
    ...forms.map((form) => `In ${PLACES[form]}:\n\n${option.change[form].replace(/^(?=.)/gm, '    ')}`),
  ];
}

export function adviceText(advice: Advice, flags: Pick<AdviseFlags, 'option' | 'for'>): string {
  const { summary, current, options, leftOut, notes, tasks, prices } = advice;
  const remarks = [
    current &&
      `Estimates from a replay of ${plural(tasks, 'task')}${current.cost === null ? '' : `, ${prices.note}`}.`,
    prices.warning,
    ...options.flatMap(detailsOf),
    ...leftOut.map(({ title, why }) => `Left out: ${title}, which ${why}.`),
    leftOut.length > 0 && '--all ranks those too.',
    ...notes,
  ];
  const paragraphs = [
    summary,
    rankingOf(advice),
    remarks.filter(Boolean).join('\n'),
    ...changeOf(advice, flags),
  ];
  return printableLines(paragraphs.filter(Boolean).join('\n\n'));
}
