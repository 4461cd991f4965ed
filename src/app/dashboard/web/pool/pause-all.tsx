import type { VNode } from 'preact';
import type { AccountsVerbReply } from '../../../../reports/schemas/account.js';
import { outcomeOf, post } from '../common/api.js';
import { useAction } from '../ui/actions.js';
import { Icon } from '../ui/icon.js';

export function PauseAll({ paused }: { paused: boolean }): VNode {
  const act = useAction();
  const pause = (): void =>
    act({
      ask: {
        title: 'Pause every pool?',
        body: (
          <p>
            No pool or target will grow or shrink until you resume. Nodes keep running, and you keep paying
            for them.
          </p>
        ),
        confirm: 'Pause everything',
      },
      run: async () => outcomeOf(await post<AccountsVerbReply>('/pause'), 'Every pool is paused.'),
    });
  const resume = (): void =>
    act({
      ask: {
        title: 'Resume every pool?',
        body: (
          <p>
            Pools with work waiting will buy nodes at once. A pool that was paused by itself stays paused.
          </p>
        ),
        confirm: 'Resume everything',
      },
      run: async () => outcomeOf(await post<AccountsVerbReply>('/resume'), 'The fleet is resumed.'),
    });
  return (
    <button class="button" onClick={paused ? resume : pause}>
      <Icon name={paused ? 'play' : 'pause'} />
      {paused ? 'Resume all' : 'Pause all'}
    </button>
  );
}
