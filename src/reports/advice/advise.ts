// Replays a pool's work on the alternatives, and ranks them.
import { InputError } from '../../core/errors.js';
import { formatMoney } from '../../core/money.js';
import type { Outcome } from '../../model/replay/replay.js';
import type { Advice, AdviceOption, Compared, Figures } from '../schemas/advice.js';
import { otherSpeeds, sizeSetups, splitSetup, whyNotSpot } from './candidates.js';
import { changeFor } from './changes.js';
import { compared, figuresOf } from './figures.js';
import type { GiveWay } from './packing.js';
import { type Question, taskCount, type Wishes } from './question.js';
import { currentSetup, partsOf, type Setup } from './setup.js';
import { canChangeSize, nodeOf, sizeCautions, sizeName } from './sizes.js';
import type { Trial } from './trial.js';

/** Less is within what another week's work would change, and does not pay for a new pool. */
const LEAST_SAVING = 0.05;

/** Times the present wait. */
const LONGEST_WAIT = 1.5;

/** Where the replays run. */
export interface Player {
  /** It may be given many at once, and queues what it has no room for. */
  play(trial: Trial, onProgress: (share: number) => void): Promise<Outcome>;
  giveWay?: GiveWay;
  /** Of the whole advice. */
  onProgress?(share: number): void;
}

/** Plays each distinct trial once. */
class Replays {
  /** How many there will be in all. */
  expected = 1;
  private readonly outcomes = new Map<string, Promise<Outcome>>();
  private readonly shares = new Map<string, number>();

  constructor(
    private readonly question: Question,
    private readonly player: Player,
  ) {}

  async figuresOf(setup: Setup): Promise<Figures> {
    const played = partsOf(this.question, setup).map(async (part) => {
      const { key, tasks, world, scale } = part;
      const outcome = this.outcomes.get(key) ?? this.start(key, { tasks, world, scale });
      this.outcomes.set(key, outcome);
      return { ...part, outcome: await outcome };
    });
    return figuresOf(this.question, setup, await Promise.all(played));
  }

  private start(key: string, trial: Trial): Promise<Outcome> {
    const report = (share: number): void => {
      this.shares.set(key, share);
      this.player.onProgress?.([...this.shares.values()].reduce((sum, each) => sum + each) / this.expected);
    };
    return this.player.play(trial, report).finally(() => report(1));
  }
}

interface Tried {
  setup: Setup;
  option: Compared;
}

const waitOf = ({ meanWaitSeconds, preempted }: Figures): number =>
  meanWaitSeconds + (preempted?.meanRewaitSeconds ?? 0);

const saves = ({ saving }: Compared): boolean => saving !== null && saving >= LEAST_SAVING;

const isSlow = (option: Figures, current: Figures): boolean =>
  waitOf(option) > LONGEST_WAIT * waitOf(current);

/** What was asked for by name is shown whatever it saves. */
function whyLeftOut({ setup, option }: Tried, current: Figures): string | undefined {
  if (isSlow(option, current)) return 'waits over half as long again';
  const askedFor = setup.allSpot || (setup.speed ?? setup.wideMax) !== undefined;
  return askedFor || saves(option) ? undefined : `saves under ${LEAST_SAVING * 100}%`;
}

/** Of equals, the larger node leaves more room for a task that was not seen. */
function bestFirst({ option: a }: Tried, { option: b }: Tried): number {
  if (a.saving === null || b.saving === null) return Number(a.saving === null) - Number(b.saving === null);
  return b.saving - a.saving || a.meanWaitSeconds - b.meanWaitSeconds || b.slots - a.slots;
}

function verdictOn(options: readonly Compared[], { prices }: Question): Pick<Advice, 'verdict' | 'summary'> {
  const [best] = options;
  if (!best || !saves(best)) {
    const summary = `Nothing is worth changing: no option saves ${LEAST_SAVING * 100}% without a much longer wait.`;
    return { verdict: 'keep', summary };
  }
  const saved = `${Math.round((best.saving ?? 0) * 100)}% of the ${best.cost === null ? 'core-hours' : 'cost'}`;
  const worth = best.worthPerMonth
    ? `, about ${formatMoney(best.worthPerMonth, prices.currency)} a month`
    : '';
  return { verdict: 'change', summary: `${best.title} would save ${saved}${worth}.` };
}

function notesOn(question: Question): string[] {
  const { vmSize } = question.world;
  return [
    !canChangeSize(vmSize) &&
      `No other size is tried, since none is known to have all that ${sizeName(vmSize)} has.`,
    !question.priceOf(vmSize) &&
      `${sizeName(vmSize)} has no known price, so options are ranked by core-hours.`,
  ].filter((note) => note !== false);
}

function optionOf(question: Question, { setup, option }: Tried): AdviceOption {
  const cautions = sizeCautions(setup.node, nodeOf(question));
  if (setup.allSpot)
    cautions.push('A preempted task starts again from its beginning, and the account needs Spot quota.');
  return { ...option, cautions, change: changeFor(question, setup) };
}

/** Advice that names no option. */
export function noAdvice(
  { prices, notes, workloads }: Pick<Question, 'prices' | 'notes' | 'workloads'>,
  verdict: Advice['verdict'],
  summary: string,
): Advice {
  const tasks = taskCount(workloads.flat());
  return { verdict, summary, tasks, prices, current: null, options: [], leftOut: [], notes: [...notes] };
}

/** Throws `InputError` where the work cannot be replayed on the pool as it is. */
export async function advise(question: Question, { extras, all }: Wishes, player: Player): Promise<Advice> {
  const replays = new Replays(question, player);
  const own = currentSetup(question);
  if (question.tooShort !== undefined) {
    const advice = noAdvice(question, 'tooShort', question.tooShort);
    return { ...advice, current: advice.tasks > 0 ? await replays.figuresOf(own) : null };
  }

  const notes = [...question.notes, ...notesOn(question)];
  const setups = await sizeSetups(question, player.giveWay);
  const split = await splitSetup(question, player.giveWay);
  if (split && extras.includes('split')) setups.push(split);
  else if (split)
    notes.push('A few wide tasks force large nodes. `--try split` gives them a pool of their own.');
  else if (extras.includes('split'))
    notes.push('No split was tried: it is not a few wide tasks that force these nodes.');
  const noSpot = extras.includes('spot') ? whyNotSpot(question) : undefined;
  if (noSpot) notes.push(noSpot);
  const variations: Partial<Setup>[] = [
    ...(extras.includes('spot') && !noSpot ? [{ allSpot: true }] : []),
    ...(extras.includes('speed') ? otherSpeeds(question).map((speed) => ({ speed })) : []),
  ];
  const keys = new Set([own, ...setups].flatMap((setup) => partsOf(question, setup).map(({ key }) => key)));
  replays.expected = keys.size + variations.length * question.workloads.length;

  const playing = replays.figuresOf(own);
  const attempt = async (setup: Setup): Promise<Tried[]> => {
    const figures = await replays.figuresOf(setup).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      notes.push(`An option on ${sizeName(setup.node.vmSize)} could not be replayed. ${error.message}`);
    });
    return figures ? [{ setup, option: compared(figures, await playing, question.spanMs) }] : [];
  };
  const attemptAll = async (some: Setup[]): Promise<Tried[]> =>
    (await Promise.all(some.map(attempt))).flat().sort(bestFirst);
  const [current, sized] = await Promise.all([playing, attemptAll(setups)]);
  const base = sized.find((each) => !each.option.wide && !whyLeftOut(each, current))?.setup ?? own;
  const varied = await attemptAll(variations.map((variation) => ({ ...base, ...variation })));
  if (varied.some(({ setup, option }) => setup.allSpot && option.cost === null))
    notes.push(
      'No Spot price is known, so Spot has no cost and comes last. Give `price.spot`, or `--spot-price` with a trace.',
    );

  const judged = [...sized, ...varied]
    .sort(bestFirst)
    .map((each) => ({ ...each, why: all ? undefined : whyLeftOut(each, current) }));
  const options = judged.filter(({ why }) => !why).map((each) => optionOf(question, each));
  return {
    ...verdictOn(options, question),
    tasks: taskCount(question.workloads.flat()),
    prices: question.prices,
    current,
    options,
    leftOut: judged.flatMap(({ option, why }) => (why ? { ...option, why } : [])),
    notes,
  };
}
