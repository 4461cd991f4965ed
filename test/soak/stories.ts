// The fault simulation: the real app, stores and intake meet the model of Batch on a virtual clock.
// A story takes a seed, and gives the rules that were broken.
import { adoptionStory } from './adoption.js';
import { loopStory } from './loop.js';
import { replacementStory } from './replacement.js';

export const STORIES = new Map([
  ['loop', loopStory],
  ['replacement', replacementStory],
  ['adoption', adoptionStory],
]);
