import type { VNode } from 'preact';
import { plural } from '../../../../core/text.js';
import type { AccountsVerbReply, AccountView } from '../../../../reports/schemas/account.js';
import type { FleetHistory } from '../../../../reports/schemas/history.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import type { TargetView } from '../../../../reports/schemas/target.js';
import { outcomeOf, post } from '../common/api.js';
import { useLive } from '../common/live.js';
import { fleetRows } from '../common/pool-rows.js';
import { useAction, useMayOperate } from '../ui/actions.js';
import { Icon } from '../ui/icon.js';
import { Empty, Notice } from '../ui/parts.js';
import { LiveStatus, Loaded } from '../ui/states.js';
import { Attention } from './attention.js';
import { Quotas, QuotaTile } from './quota.js';
import { PoolTable } from './table.js';
import { TargetTable } from './targets.js';
import { FleetTiles } from './tiles.js';

function PauseAll({ paused }: { paused: boolean }): VNode {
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

/** A target does not say whether its pause is its own, so targets decide only where there is no account. */
function isAllPaused(accounts: readonly AccountView[], targets: readonly TargetView[]): boolean {
  return accounts.length > 0 ? accounts.some(({ pause }) => pause) : targets.every(({ pause }) => pause);
}

export function FleetPage(): VNode {
  const live = useLive<{ pools: PoolView[] }>('/pools', 3);
  const liveAccounts = useLive<{ accounts: AccountView[] }>('/accounts', 5);
  const liveTargets = useLive<{ targets: TargetView[] }>('/targets', 5);
  const accounts = liveAccounts.data?.accounts ?? [];
  const targets = liveTargets.data?.targets ?? [];
  const error = liveAccounts.error ?? liveTargets.error;
  const complete = liveAccounts.data !== undefined && liveTargets.data !== undefined && error === undefined;
  const history = useLive<FleetHistory>('/history', 10).data;
  const mayOperate = useMayOperate();
  const rows = fleetRows(live.data?.pools ?? [], history);
  return (
    <>
      <div class="page-head">
        <div>
          <h1>Fleet</h1>
          <p class="subtitle">
            <LiveStatus live={live} />
            {live.data && accounts.length > 0 && (
              <span>
                {plural(rows.length, 'pool')} in {plural(accounts.length, 'account')}
              </span>
            )}
          </p>
        </div>
        {mayOperate && accounts.length + targets.length > 0 && (
          <PauseAll paused={isAllPaused(accounts, targets)} />
        )}
      </div>
      <Loaded live={live} lines={8}>
        {({ pools }) => (
          <>
            {error !== undefined && live.error === undefined && (
              <Notice tone="warn">
                <strong>Accounts or targets could not be read.</strong> {error}
              </Notice>
            )}
            <Attention pools={pools} accounts={accounts} targets={targets} complete={complete} />
            {pools.length + targets.length === 0 && (
              <div class="card">
                <Empty title="No pools yet">
                  Name a pool in the config, then store it with <code>poolkeeper apply</code>. It shows here
                  within seconds.
                </Empty>
              </div>
            )}
            {pools.length > 0 && (
              <>
                <div class="tiles">
                  <FleetTiles rows={rows} terms={history?.prices} />
                  <QuotaTile accounts={accounts} />
                </div>
                <PoolTable rows={rows} terms={history?.prices} showAccount={accounts.length > 1} />
                <Quotas accounts={accounts} />
              </>
            )}
            <TargetTable targets={targets} />
          </>
        )}
      </Loaded>
    </>
  );
}
