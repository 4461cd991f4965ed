// The person at the other end of the webhook, who also knows what is really so.
import type { Storm } from './storm.js';

export const NOTIFY = { webhook: 'http://localhost/hook' };

export class Notices {
  /** By the codes of conditions: whether each is so now, going by the model. */
  truths: Record<string, () => boolean> = {};
  /** What was raised and has not cleared, and whether it has been so ever since. */
  private readonly standing = new Map<string, { code: string; stillSo: boolean }>();
  private heard = [];

  readonly port = { post: async (_, payload) => void this.heard.push(payload) };

  /** Whether a notice stands. Those named in `besides` are about something else. */
  someoneKnows(besides: readonly string[] = []) {
    return [...this.standing.values()].some(({ code }) => !besides.includes(code));
  }

  judge(storm: Storm) {
    const isSo = (code: string) => this.truths[code]?.() ?? false;
    for (const notice of this.standing.values()) notice.stillSo &&= isSo(notice.code);
    for (const {
      event,
      subject,
      condition: { code, about },
    } of this.heard.splice(0)) {
      const key = `${subject.name} ${code} ${about}`;
      storm.trace?.(`notice: ${event} ${key}`);
      if (event === 'cleared')
        storm.check(
          'of true notices',
          !this.standing.get(key)?.stillSo,
          `${code} is said to have cleared, and has not`,
        );
      if (event === 'raised') this.standing.set(key, { code, stillSo: isSo(code) });
      else this.standing.delete(key);
    }
  }
}
