import { expect, it } from 'vitest';
import watchdog from '../../../functions/watchdog/host.json' with { type: 'json' };
import app from '../../../host.json' with { type: 'json' };

/** The host goes by the longest prefix of a category. */
function levelOf({ logging: { logLevel } }, category: string) {
  const [key = 'default'] = Object.keys(logLevel)
    .filter((prefix) => category.startsWith(prefix))
    .sort((a, b) => b.length - a.length);
  return logLevel[key];
}

it.each(['Function.tick', 'Function.notify', 'Function.api', 'Function.requests', 'Host.Results'])(
  'logs nothing under %s for a run that works',
  (category) => expect(['Warning', 'Error']).toContain(levelOf(app, category)),
);

it('keeps what the apps print, which the alerts read', () => {
  for (const host of [app, watchdog]) expect(levelOf(host, 'Host.Function.Console')).toBe('Information');
});
