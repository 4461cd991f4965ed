// The ledger of one instance. A pass only does sums in its own state; all reading and writing comes after it.
import { monthlyBudgetsOf } from '../../config/budgets.js';
import type { AccountConfig, Config } from '../../config/config.js';
import { HOUR, MINUTE } from '../../core/clock.js';
import { messageOf } from '../../core/errors.js';
import type { Ports } from '../../core/ports/index.js';
import { type Spending, standingsOf } from '../../pools/budgets/standing.js';
import type { CostRecorder } from '../../pools/pass/account-pass.js';
import type { AccountState } from '../../pools/state/state.js';
import type { StateStore } from '../../pools/state/stored-format.js';
import type { CostFigures } from '../schemas/costs.js';
import { type Book, closedSheets, earliestUnbooked, openingSheet, withoutFiled, withPass } from './book.js';
import { type CostQuery, costReport, type CostReport, type Sources } from './report.js';
import { endOf, tileAt } from './sheet.js';
import { type Outlook, outlookOf, scopeOf, spendingOf } from './spending.js';
import { SheetStore } from './store.js';

const RETRY_AFTER = 5 * MINUTE;
const BUDGETS_EVERY = MINUTE;

type Question = Partial<CostQuery>;

/** What this instance has done for one account. It is only a cache. */
interface Progress {
  filedUntil: number;
  summedUntil: number;
  /** When the book began whose opening sheet it has filed. */
  opened?: number;
}

export class CostLedger implements CostRecorder {
  private readonly sheets: SheetStore;
  private readonly progress = new Map<string, Progress>();
  private readonly outlooks = new Map<string, Outlook>();
  /** When each piece of background work may start again. One that hangs is given up on like one that failed. */
  private readonly notBefore = new Map<string, number>();

  constructor(
    private readonly ports: Pick<Ports, 'blobs' | 'clock' | 'log'>,
    private readonly stores: { states: StateStore; config(): Promise<Config | undefined> },
  ) {
    this.sheets = new SheetStore(ports.blobs);
  }

  record(state: AccountState, facts: Parameters<CostRecorder['record']>[1]): AccountState {
    const { account, now } = facts;
    try {
      const book = state.costs && withoutFiled(state.costs, this.progressOf(account).filedUntil);
      const spending = monthlyBudgetsOf(account).map((budget): [typeof budget, Spending | undefined] => {
        const outlook = this.outlooks.get(JSON.stringify(scopeOf(budget, account.name)));
        return [budget, outlook && spendingOf(budget, outlook)];
      });
      return {
        ...state,
        costs: withPass(book, { ...facts, lineages: state.lineages }),
        monthlyBudgets: standingsOf(spending, state.monthlyBudgets, account.currency, now),
      };
    } catch (error) {
      this.ports.log.error(`The costs of account ${account.name} could not be recorded: ${messageOf(error)}`);
      return state;
    }
  }

  /** Starts filing what a pass has stored, and working out the budgets. Nothing waits for either. */
  afterPass(account: AccountConfig, { costs: book }: AccountState): void {
    const { filedUntil, opened } = this.progressOf(account);
    const isNew = book?.filedUntil === undefined && book?.began !== opened;
    if (book && (isNew || closedSheets(book).some((sheet) => endOf(sheet) > filedUntil)))
      this.inBackground(`The costs of account ${account.name} could not be filed`, 0, () =>
        this.file(account, book),
      );
    for (const budget of monthlyBudgetsOf(account)) {
      const scope = scopeOf(budget, account.name);
      const what = budget.label ? `label ${budget.label.key}` : `account ${account.name}`;
      this.inBackground(`The spending of ${what} could not be added up`, BUDGETS_EVERY, async () => {
        this.outlooks.set(
          JSON.stringify(scope),
          await outlookOf(await this.sources(), scope, account.currency),
        );
      });
    }
  }

  /** By default: by pool, over all that is kept, in the config's currency. */
  async report(question: Question = {}): Promise<CostReport> {
    const sources = await this.sources();
    const { by = 'pool', from = 0, until = sources.now } = question;
    const currency = question.currency ?? sources.accounts[0]?.currency ?? 'USD';
    return costReport(sources, { ...question, by, from, until, currency });
  }

  async totals(question: Pick<Question, 'account' | 'from' | 'until'> = {}): Promise<CostFigures> {
    return (await this.report({ ...question, by: 'account' })).total;
  }

  /** Starts deleting what is past its time. */
  prune(): void {
    this.inBackground('Old costs could not be deleted', 0, () => this.sheets.prune(this.ports.clock.now()));
  }

  private async sources(): Promise<Sources> {
    const accounts = [...((await this.stores.config())?.accounts.values() ?? [])];
    return { sheets: this.sheets, states: this.stores.states, accounts, now: this.ports.clock.now() };
  }

  private progressOf({ id }: AccountConfig): Progress {
    const progress = this.progress.get(id.toLowerCase()) ?? { filedUntil: 0, summedUntil: 0 };
    this.progress.set(id.toLowerCase(), progress);
    return progress;
  }

  private async file(account: AccountConfig, book: Book): Promise<void> {
    const progress = this.progressOf(account);
    if (book.filedUntil === undefined && book.began !== progress.opened)
      await this.sheets.file(account, openingSheet(book));
    progress.opened = book.began;
    for (const sheet of closedSheets(book)) {
      if (endOf(sheet) <= progress.filedUntil) continue;
      await this.sheets.file(account, sheet);
      progress.filedUntil = Math.max(progress.filedUntil, endOf(sheet));
    }
    const { at: hour } = tileAt(earliestUnbooked(book), HOUR);
    if (hour <= progress.summedUntil) return;
    await this.sheets.sumUp(account, hour);
    progress.summedUntil = hour;
  }

  private inBackground(failure: string, pause: number, work: () => Promise<void>): void {
    const { clock, log } = this.ports;
    const now = clock.now();
    if (now < (this.notBefore.get(failure) ?? 0)) return;
    this.notBefore.set(failure, now + RETRY_AFTER);
    work().then(
      () => this.notBefore.set(failure, now + pause),
      (error: unknown) => log.warn(`${failure}, and it will be tried again: ${messageOf(error)}`),
    );
  }
}
