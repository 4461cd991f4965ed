// A Batch account, as the engine sees it.
import type { AccountConfig } from '../../config/config.js';
import { Deadlines } from '../../engine/deadlines.js';
import type { Engine } from '../../engine/engine.js';
import type { ResourceKind, SecretPlaces, Subject } from '../../engine/resource-kind.js';
import { DefinitionObserver } from '../definitions/observe-definitions.js';
import { withSignalPointers, withSignalTexts } from '../ownership/stored-signals.js';
import { underFamilyName } from '../replacement/replacer.js';
import { START_TASK_SECRETS } from '../rollout/stored-secrets.js';
import type { AccountState } from '../state/state.js';
import { ACCOUNT_FORMAT } from '../state/stored-format.js';
import { AccountPass, type PassTools, type SharedTools } from './account-pass.js';
import { ACCOUNT_COMMANDS } from './commands.js';
import { accountConditions } from './conditions.js';
import { AccountFactsObserver } from './observe/account.js';
import { ImageObserver } from './observe/images.js';
import { PoolObserver } from './observe/pools.js';
import { RequestQueueWatch } from './request-queue.js';

export type AccountEngine = Engine<AccountConfig, AccountState>;

const ACCOUNT_SECRETS: SecretPlaces<AccountState> = {
  restore: async (stored, store) => START_TASK_SECRETS.restore(await withSignalTexts(stored, store), store),
  remove: async (state, store) => START_TASK_SECRETS.remove(await withSignalPointers(state, store), store),
};

function subjectsOf(state: AccountState): Subject[] {
  const subjects: Subject[] = [{ conditions: accountConditions(state) }];
  for (const { id, status } of state.pools.values())
    subjects.push({ pool: id, conditions: status?.conditions ?? [] });
  return subjects;
}

export function accountKind(shared: SharedTools): ResourceKind<AccountConfig, AccountState> {
  const requestQueue = new RequestQueueWatch(shared.services);
  return {
    noun: 'account',
    format: ACCOUNT_FORMAT,
    commands: ACCOUNT_COMMANDS,
    secrets: ACCOUNT_SECRETS,
    subjectsOf,
    amendEntry: (entry, { lineages }) => underFamilyName(entry, lineages),
    controllerFor(accountId) {
      const tools: PassTools = {
        ...shared,
        requestQueue,
        facts: new AccountFactsObserver(shared.services.accounts, accountId),
        pools: new PoolObserver(),
        images: new ImageObserver(),
        definitions: new DefinitionObserver(shared.services.definitions),
        deadlines: new Deadlines(),
      };
      return (account, pass) => new AccountPass(tools, account, pass).run();
    },
  };
}
