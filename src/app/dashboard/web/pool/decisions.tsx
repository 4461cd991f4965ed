// The journal's entries about a pool, as marks under its chart and as a list.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { JournalPage } from '../../../../reports/schemas/journal.js';
import { clockWithSeconds, date, sentence, words } from '../common/format.js';
import { Badge, Empty, More } from '../ui/parts.js';
import { useWidth } from '../ui/width.js';

type Entry = JournalPage['entries'][number];

const PAGE = 10;

/** In pixels. Entries that are closer on the time axis share a mark. */
const MARK_WIDTH = 25;
const LINES_PER_MARK = 3;

const GLYPHS = { grow: '▲', shrink: '▼', trouble: '!', other: '●' };

function lookOf({ kind, outcome, details }: Entry): keyof typeof GLYPHS {
  if (outcome === 'failed' || kind === 'condition') return 'trouble';
  if (kind === 'removeNodes') return 'shrink';
  if (kind !== 'resize') return 'other';
  const size = (counts: unknown): number =>
    Object.values((counts ?? {}) as Record<string, number>).reduce((sum, nodes) => sum + nodes, 0);
  return size(details?.to) < size(details?.from) ? 'shrink' : 'grow';
}

function Glyph({ entry }: { entry: Entry }): VNode {
  const look = lookOf(entry);
  return (
    <i class={`glyph ${look}`} aria-hidden="true">
      {GLYPHS[look]}
    </i>
  );
}

/** A shared mark looks like the first of these. */
function byImportance(entries: readonly Entry[]): Entry[] {
  const rank = (entry: Entry): number => ['trouble', 'grow', 'shrink', 'other'].indexOf(lookOf(entry));
  return entries.toSorted((a, b) => rank(a) - rank(b));
}

/** Oldest first, each at least `apart` from the one before. */
function intoMarks(entries: readonly Entry[], apart: number): { time: number; entries: Entry[] }[] {
  const marks: { time: number; entries: Entry[] }[] = [];
  for (const entry of entries.toReversed()) {
    const [time, last] = [Date.parse(entry.time), marks.at(-1)];
    if (last && time - last.time < apart) last.entries.push(entry);
    else marks.push({ time, entries: [entry] });
  }
  return marks;
}

/** The journal names an ended condition by its code, and the page names it as it did while it held. */
function reasonOf({ kind, reason, details }: Entry): string {
  const code = details?.code;
  return kind === 'conditionCleared' && typeof code === 'string'
    ? `No longer reported: ${words(code)}`
    : reason;
}

/** A reason reads "what: why". */
function Reason({ entry }: { entry: Entry }): VNode {
  const reason = reasonOf(entry);
  const [, what, why] = /^([^:]{1,80}): (.*)$/s.exec(reason) ?? [];
  return what ? (
    <>
      <strong>{sentence(what)}:</strong> {why}
    </>
  ) : (
    <>{sentence(reason)}</>
  );
}

interface MarksProps {
  entries: readonly Entry[];
  from: number;
  until: number;
  onPoint(time?: number): void;
}

/** One stop for the Tab key; the arrow keys go from mark to mark. */
function moveFocus(event: KeyboardEvent): void {
  const mark = (event.target as HTMLElement).closest('.mark');
  const next = { ArrowLeft: mark?.previousElementSibling, ArrowRight: mark?.nextElementSibling }[event.key];
  next?.querySelector('button')?.focus();
  if (event.key === 'Escape') (event.target as HTMLElement).blur();
}

export function Marks({ entries, from, until, onPoint }: MarksProps): VNode {
  const lane = useRef<HTMLDivElement>(null);
  const width = useWidth(lane);
  const within = entries.filter(({ time }) => Date.parse(time) >= from && Date.parse(time) <= until);
  const marks = intoMarks(within, ((until - from) * MARK_WIDTH) / width);
  return (
    <div ref={lane} class="marks" role="toolbar" aria-label="Decisions on the chart" onKeyDown={moveFocus}>
      {marks.map(({ time, entries: shared }, index) => {
        const [first, ...others] = byImportance(shared);
        if (!first) return null;
        const share = (time - from) / (until - from);
        const [show, hide] = [(): void => onPoint(time), (): void => onPoint()];
        return (
          <div key={time} class="mark" style={{ '--at': share }}>
            <button
              tabIndex={index === marks.length - 1 ? 0 : -1}
              aria-label={`${clockWithSeconds(first.time)}: ${reasonOf(first)}`}
              {...{ onFocus: show, onPointerEnter: show, onBlur: hide, onPointerLeave: hide }}
            >
              <Glyph entry={first} />
            </button>
            <div class="tip" role="tooltip">
              {[first, ...others].slice(0, LINES_PER_MARK).map((entry, line) => (
                <p key={line}>
                  <time>{clockWithSeconds(entry.time)}</time> {sentence(reasonOf(entry))}
                </p>
              ))}
              {others.length >= LINES_PER_MARK && <p>and {others.length + 1 - LINES_PER_MARK} more</p>}
            </div>
          </div>
        );
      })}
    </div>
  );
}

export function DecisionList({ entries, onPoint }: Pick<MarksProps, 'entries' | 'onPoint'>): VNode {
  const [shown, setShown] = useState(PAGE);
  if (entries.length === 0)
    return <Empty title="No decisions in this period">The pool has needed no change.</Empty>;
  return (
    <>
      <ol class="lines decisions" onPointerLeave={() => onPoint()}>
        {entries.slice(0, shown).map((entry, index) => (
          <li key={index} onPointerEnter={() => onPoint(Date.parse(entry.time))}>
            <Glyph entry={entry} />
            <div>
              <Reason entry={entry} /> {entry.outcome === 'observed' && <Badge>Not sent</Badge>}
              {entry.by && <span class="quiet">({entry.by})</span>}
              {entry.error && <div class="failed">Failed: {entry.error}</div>}
            </div>
            <time dateTime={entry.time} title={date(entry.time)}>
              {date(entry.time) !== date(entries[0]?.time ?? 0) && `${date(entry.time)}, `}
              {clockWithSeconds(entry.time)}
            </time>
          </li>
        ))}
      </ol>
      <More left={entries.length - shown} onClick={() => setShown(shown + 3 * PAGE)} />
    </>
  );
}
