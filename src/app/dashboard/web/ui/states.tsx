// How a page looks while its data is loading, stale or out of reach.
import type { ComponentChildren, VNode } from 'preact';
import { clockWithSeconds } from '../common/format.js';
import { type Live, refresh } from '../common/live.js';
import { useSilence } from './actions.js';
import { Icon } from './icon.js';
import { Notice } from './parts.js';

function Skeleton({ lines }: { lines: number }): VNode {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      {Array.from({ length: lines }, (_, line) => (
        <span key={line} />
      ))}
    </div>
  );
}

interface LoadedProps<Data> {
  live: Live<Data>;
  /** Of the skeleton. */
  lines?: number;
  children(data: Data): ComponentChildren;
}

/** Shows its content once there is data, and goes on showing it, with a warning, while reads fail. */
export function Loaded<Data>({
  live: { data, error, readAt },
  lines = 4,
  children,
}: LoadedProps<Data>): VNode {
  if (data === undefined && error === undefined) return <Skeleton lines={lines} />;
  if (data === undefined) {
    return (
      <div class="empty bad" role="alert">
        <Icon name="bad" />
        <strong>This could not be loaded</strong>
        <p>{error}</p>
        <button class="button" onClick={refresh}>
          Try again
        </button>
      </div>
    );
  }
  return (
    <>
      {error !== undefined && (
        <Notice tone="warn">
          <strong>Out of date.</strong> {error} This is how things stood at {clockWithSeconds(readAt ?? 0)}.
        </Notice>
      )}
      {children(data)}
    </>
  );
}

export function LiveStatus({ live: { data, error, overdue } }: { live: Live<unknown> }): VNode {
  if (useSilence() || overdue) return <span class="pulse warn">Stale</span>;
  if (error !== undefined) return <span class="pulse warn">Retrying</span>;
  return data === undefined ? <span class="pulse">Loading</span> : <span class="pulse good">Live</span>;
}
