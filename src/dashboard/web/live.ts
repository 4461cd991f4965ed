import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../core/errors.js';
import { get } from './api.js';

/** Fired on the window by `refresh`. */
export const REFRESH = 'poolkeeper:refresh';

/** With both `data` and `error`, the data is the last that could be read. */
export interface Live<Data> {
  data?: Data;
  error?: string;
  /** When `data` arrived, by the browser's clock. */
  readAt?: number;
}

/** Has everything on the page read again now. */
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
    const read = async (): Promise<void> => {
      const turn = ++newest;
      clearTimeout(timer);
      const outcome: Live<Data> = await get<Data>(path).then(
        (data) => ({ data, readAt: Date.now(), error: undefined }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (turn !== newest) return;
      setState((before) => ({ ...(before.path === path && before), ...outcome, path }));
      const seconds = typeof everySeconds === 'number' ? everySeconds : everySeconds(outcome.data);
      timer = setTimeout(readIfVisible, seconds * 1000);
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
