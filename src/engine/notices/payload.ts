// How a notice reads in the log and at the webhook. Both forms are public, and only ever gain fields.
import { isoTime } from '../../core/clock.js';
import { codeInWords, listSome, printable } from '../../core/text.js';
import type { Alarm, Notice } from './ledger.js';
import type { Subject } from './survey.js';

/** Well within what Slack and Teams take. */
const MAX_MESSAGE_CHARACTERS = 2500;

const MOST_SUBJECTS = 50;

const MARKERS = {
  raised: 'PoolkeeperNeedsPerson',
  cleared: 'PoolkeeperCleared',
  unwatched: 'PoolkeeperUnwatched',
};

function subjectsOf({ subject, others = [] }: Alarm): Subject[] {
  return [subject, ...others.map((other) => other.subject)];
}

function factsOf({ event, alarm }: Notice): object {
  const { id, subject, others, condition, informs, raisedAt, clearedAt = raisedAt } = alarm;
  return {
    id,
    event,
    time: isoTime(event === 'raised' ? raisedAt : clearedAt),
    subject,
    ...(others && { subjects: subjectsOf(alarm).slice(0, MOST_SUBJECTS) }),
    condition,
    needsPerson: !informs,
  };
}

export function logLine(notice: Notice): string {
  return `${MARKERS[notice.event]} ${JSON.stringify(factsOf(notice))}`;
}

function whose(alarm: Alarm): string {
  const { kind, name, account } = alarm.subject;
  if (alarm.others)
    return listSome(
      subjectsOf(alarm).map((one) => `${one.kind} ${one.name}`),
      5,
    );
  return `${kind} ${name}${account ? ` in account ${account}` : ''}`;
}

export function headline({ event, alarm }: Notice): string {
  const openings = {
    raised: alarm.informs ? 'News of' : 'A person is needed for',
    cleared: alarm.informs ? 'Ended for' : 'Resolved for',
    unwatched: 'No longer watched for',
  };
  const { code } = alarm.condition;
  return `${openings[event]} ${whose(alarm)}: ${codeInWords(code)} (${code})`;
}

/** In a TextRun nothing is Markdown, so what a start task printed stays text. */
function teamsCard(title: string, detail: string): object {
  const block = (text: string, weight: string): object => ({
    type: 'RichTextBlock',
    inlines: [{ type: 'TextRun', text, weight }],
  });
  const content = {
    type: 'AdaptiveCard',
    version: '1.2',
    body: [block(title, 'Bolder'), block(detail, 'Default')],
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }],
  };
}

/** Slack shows `text`, Teams shows the card, and programs read the rest. */
export function payloadOf(notice: Notice, url: string): object {
  const title = `poolkeeper: ${headline(notice)}`;
  const message = printable(notice.alarm.condition.message).slice(0, MAX_MESSAGE_CHARACTERS);
  const preface = { raised: '', cleared: 'It was: ', unwatched: 'It may still be so. It was: ' };
  const detail = `${preface[notice.event]}${message}`;
  // Slack would read `<!channel>` as a mention of everyone.
  const text = `${title}\n${detail}`.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  // Slack has `attachments` of its own, in another shape.
  const isSlack = /(^|\.)slack(-gov)?\.com$/.test(new URL(url).hostname);
  return { version: 1, ...factsOf(notice), text, ...(!isSlack && teamsCard(title, detail)) };
}
