import type { VNode } from 'preact';
import type { AccountView } from '../../../../reports/schemas/account.js';
import { figure } from '../common/format.js';
import { Card, Meter, Tile, type Tone } from '../ui/parts.js';

const NEARLY_FULL = 0.8;

const NAMES = new Map([
  ['dedicated', 'Dedicated cores'],
  ['spot', 'Spot cores'],
  ['jobs', 'Active jobs'],
  ['budget.cores', 'Budget, in cores'],
  ['budget.perHour', 'Budget, per hour'],
]);

interface Use {
  account: string;
  name: string;
  used: number;
  limit: number;
  share: number;
  tone?: Tone;
}

/** The fullest first. A quota of nothing that nobody uses is no news. */
function usesOf(accounts: readonly AccountView[]): Use[] {
  const uses = accounts.flatMap(({ name: account, quota }) =>
    quota
      .filter(({ used, limit }) => used > 0 || limit > 0)
      .map(({ key, used, limit, learned }): Use => {
        const share = limit > 0 ? used / limit : 1;
        const tone = share >= 1 ? 'bad' : share >= NEARLY_FULL ? 'warn' : undefined;
        return {
          account,
          name:
            (NAMES.get(key) ?? `${key.replace('family:', '')} cores`) +
            (learned ? ', as Azure last refused more' : ''),
          used,
          limit,
          share,
          tone,
        };
      }),
  );
  return uses.sort((a, b) => b.share - a.share);
}

const amount = ({ used, limit }: Use): string => `${figure(used)} of ${figure(limit)}`;

export function QuotaTile({ accounts }: { accounts: readonly AccountView[] }): VNode {
  const [fullest] = usesOf(accounts);
  if (!fullest) return <Tile label="Quota in use" value={figure(null)} note="Azure has not shown a quota" />;
  const { name, account, share, tone } = fullest;
  const note = `${name}: ${amount(fullest)}${accounts.length > 1 ? ` in ${account}` : ''}`;
  return (
    <Tile label="Quota in use" value={`${figure(share * 100)}%`} note={note}>
      <Meter label={name} value={share} max={1} tone={tone} />
    </Tile>
  );
}

export function Quotas({ accounts }: { accounts: readonly AccountView[] }): VNode | null {
  const uses = usesOf(accounts);
  if (uses.length === 0) return null;
  return (
    <Card title="Quotas and budgets">
      <ul class="card-body quotas">
        {uses.map((use) => (
          <li key={`${use.account}/${use.name}`}>
            <p class="spread">
              <span>
                <b>{use.name}</b> <span class="quiet">{use.account}</span>
              </span>
              {amount(use)}
            </p>
            <Meter label={use.name} value={use.share} max={1} tone={use.tone} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
