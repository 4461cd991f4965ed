import type { VNode } from 'preact';
import { plural } from '../../../../core/text.js';
import type { AccountView } from '../../../../reports/schemas/account.js';
import type { FleetHistory } from '../../../../reports/schemas/history.js';
import type { PoolView } from '../../../../reports/schemas/pool.js';
import type { TargetView } from '../../../../reports/schemas/target.js';
import { useLive } from '../common/live.js';
import { fleetRows } from '../common/pool-rows.js';
import { PauseAll } from '../pool/pause-all.js';
import { useMayOperate } from '../ui/actions.js';
import { Empty, Notice } from '../ui/parts.js';
import { LiveStatus, Loaded } from '../ui/states.js';
import { Attention } from './attention.js';
import { Quotas, QuotaTile } from './quota.js';
import { PoolTable } from './table.js';
import { TargetTable } from './targets.js';
import { FleetTiles } from './tiles.js';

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
