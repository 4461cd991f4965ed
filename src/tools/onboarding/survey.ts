// Finding the Batch accounts and pools that someone can see.
import pLimit from 'p-limit';
import type { Discovery, FoundResource } from '../../azure/discovery.js';
import type { PoolInfo } from '../../core/batch.js';
import { InputError } from '../../core/errors.js';
import type { AccountsPort } from '../../core/ports/accounts.js';
import type { BatchPort } from '../../core/ports/batch.js';
import { attempt } from '../../core/reading.js';
import { listSome, sameName } from '../../core/text.js';

const READS_AT_ONCE = 8;

export interface SurveyPorts {
  discovery: Discovery;
  accounts: AccountsPort;
  batchAt(batchUrl: string): BatchPort;
}

export interface SurveyedAccount extends FoundResource {
  pools: readonly PoolInfo[];
}

/** Each list narrows the search; an empty one does not. */
interface SurveyFilter {
  subscriptions: readonly string[];
  accounts: readonly string[];
}

function only<Item extends FoundResource>(kind: string, items: Item[], wanted: readonly string[]): Item[] {
  const isCalled = ({ id, name }: Item, word: string): boolean => sameName(id, word) || sameName(name, word);
  const unseen = wanted.find((word) => !items.some((item) => isCalled(item, word)));
  if (unseen !== undefined) {
    const seen =
      listSome(
        items.map(({ name }) => name),
        10,
      ) || 'none';
    throw new InputError(`You can see no ${kind} "${unseen}". You can see ${seen}.`);
  }
  return items.filter((item) => wanted.length === 0 || wanted.some((word) => isCalled(item, word)));
}

async function surveyAccount(ports: SurveyPorts, found: FoundResource): Promise<SurveyedAccount> {
  const pools = await ports.batchAt((await ports.accounts.getAccount(found.id)).batchUrl).listPools();
  return {
    ...found,
    pools: pools.filter(({ state, unreadable }) => state === 'active' && unreadable === undefined),
  };
}

export async function subscriptionsOf(
  { discovery }: SurveyPorts,
  filter: SurveyFilter,
): Promise<FoundResource[]> {
  return only('subscription', await discovery.subscriptions(), filter.subscriptions);
}

/** A subscription or account that cannot be read is left out, and `skip` hears why. */
export async function survey(
  ports: SurveyPorts,
  filter: SurveyFilter,
  skip: (why: string) => void,
): Promise<SurveyedAccount[]> {
  const limit = pLimit(READS_AT_ONCE);
  async function each<From extends FoundResource, To>(
    items: From[],
    read: (item: From) => Promise<To>,
  ): Promise<To[]> {
    const readings = await limit.map(items, (item) => attempt(() => read(item)));
    return readings.flatMap((reading, index) => {
      if (!reading.known) skip(`${items[index]?.name} is left out. ${reading.why}`);
      return reading.known ? [reading.value] : [];
    });
  }
  const subscriptions = await subscriptionsOf(ports, filter);
  const found = await each(subscriptions, ({ id }) =>
    ports.discovery.resources(id, 'Microsoft.Batch/batchAccounts'),
  );
  return each(only('Batch account', found.flat(), filter.accounts), (account) =>
    surveyAccount(ports, account),
  );
}
