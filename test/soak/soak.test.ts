import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { OLD_FAULTS } from './old-faults.js';
import { play, STORY_NAMES } from './stories.js';

const SEEDS = [1, 2, 3, 4];

it.each(STORY_NAMES.flatMap((story) => SEEDS.map((seed) => [story, seed])))(
  'keeps every rule under faults (replay: npm run soak -- --story %s --seed %i)',
  async (story, seed) => {
    expect(await play(story, seed)).toEqual([]);
  },
);

it.each(STORY_NAMES)('plays the story %s alike from the same seed', async (story) => {
  const [first, second] = [[], []];
  // The vault gives each version a random id, which goes into the id of a revision.
  const into = (lines) => (line) => lines.push(line.replace(/\b[\da-f]{8,}\b/gi, 'id'));
  await play(story, 7, into(first));
  await play(story, 7, into(second));
  expect(first.length).toBeGreaterThan(5);
  expect(second).toEqual(first);
});

it.each(OLD_FAULTS)('can still put back the old fault: $fault', ({ edits }) => {
  for (const [file, from] of edits) expect(readFileSync(file, 'utf8')).toContain(from);
});
