import { useEffect, useState } from 'preact/hooks';
import { MINUTE, SECOND } from '../../../../core/clock.js';
import { messageOf } from '../../../../core/errors.js';
import { get } from './api.js';

/** Fired on the window by `refresh`. */
export const REFRESH = 'poolkeeper:refresh';

/** After a slow read, such as of a large fleet's journal, the app is left alone for this many times as long. */
const REST_AFTER_READ = 10;
const LONGEST_REST = MINUTE / 2;

/** A read that takes longer than this may never be answered. */
export const PATIENCE = 8 * SECOND;

/** With both `data` and `error`, the data is the last that could be read. */
export interface Live<Data> {
  data?: Data;
  error?: string;
  /** When `data` arrived, by the browser's clock. */
  readAt?: number;
  /** The read that is under way has outlasted `PATIENCE`. */
  overdue?: boolean;
}

/** Makes everything on the page reload its data now. */
export function refresh(): void {
  dispatchEvent(new Event(REFRESH));
}

/** Reads a route, and again every so often while the tab is in view. Without a path it reads nothing. */
export function useLive<Data>(
  path: string | undefined,
  everySeconds: number | ((data?: Data) => number),
): Live<Data> {
  const [state, setState] = useState<Live<Data> & { path?: string }>({});
  useEffect(() => {
    if (path === undefined) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let newest = 0;
    const pauseAfter = (data: Data | undefined, took: number): number => {
      if (typeof everySeconds === 'function') return everySeconds(data) * SECOND;
      return Math.max(everySeconds * SECOND, Math.min(LONGEST_REST, took * REST_AFTER_READ));
    };
    const read = async (): Promise<void> => {
      const turn = ++newest;
      const startedAt = performance.now();
      clearTimeout(timer);
      timer = setTimeout(() => setState((before) => ({ ...before, overdue: true })), PATIENCE);
      const outcome: Live<Data> = await get<Data>(path).then(
        (data) => ({ data, readAt: Date.now(), error: undefined }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (turn !== newest) return;
      clearTimeout(timer);
      setState((before) => ({ ...(before.path === path && before), ...outcome, overdue: false, path }));
      timer = setTimeout(readIfVisible, pauseAfter(outcome.data, performance.now() - startedAt));
    };
    const readIfVisible = (): void => {
      if (!document.hidden) void read();
    };
    void read();
    const listening = new AbortController();
    addEventListener(REFRESH, readIfVisible, listening);
    document.addEventListener('visibilitychange', readIfVisible, listening);
    return () => {
      newest++;
      clearTimeout(timer);
      listening.abort();
    };
  }, [path, everySeconds]);
  return state.path === path ? state : {};
}
