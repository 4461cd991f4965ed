import { expect, it } from 'vitest';
import { STORIES } from './stories.js';

const firstSeeds = (story: string, count: number) => Array.from({ length: count }, (_, n) => [story, n + 1]);

it.each([...firstSeeds('loop', 30), ...firstSeeds('replacement', 6), ...firstSeeds('adoption', 6)])(
  'keeps every rule under faults (replay: npm run soak -- --story %s --seed %i)',
  async (story, seed) => {
    expect(await STORIES.get(story)(seed)).toEqual([]);
  },
);

it.each([...STORIES])('plays the story %s alike from the same seed', async (_, story) => {
  const [first, second] = [[], []];
  await story(7, (line) => first.push(line));
  await story(7, (line) => second.push(line));
  expect(first.length).toBeGreaterThan(5);
  expect(second).toEqual(first);
});
