// The fault simulation: the real app, stores and intake meet the model of Batch on a virtual clock.
// A story takes a seed, and gives the rules that were broken.
import { adoptionStory } from './adoption.js';
import { loopStory } from './loop.js';
import { ownedStory } from './owned/story.js';
import { certificates, queueWorkers, signalWorkers, wideTasks } from './owned/subjects.js';
import { replacementStory } from './replacement.js';
import type { Trace } from './storm.js';
import { targetStory } from './target.js';
import { onVirtualTimers } from './timers.js';

const STORIES = {
  loop: loopStory,
  replacement: replacementStory,
  adoption: adoptionStory,
  wide: ownedStory(wideTasks),
  workers: ownedStory(queueWorkers),
  signals: ownedStory(signalWorkers),
  certificates: ownedStory(certificates),
  target: targetStory,
};

export const STORY_NAMES = Object.keys(STORIES);

/** Unless one is named, the seeds take the stories in turn. */
export const storyOfSeed = (seed: number) => STORY_NAMES[seed % STORY_NAMES.length];

export const play = (story: string, seed: number, trace?: Trace): Promise<string[]> =>
  onVirtualTimers(() => STORIES[story](seed, trace));
