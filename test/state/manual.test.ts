import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { runSample } from '../support/doc-sample.js';

it.each([
  ['entities.md', [[{ x: 3, y: 1, z: 0 }]]],
  ['messages.md', [[7], [1.23], [6]]],
])('the whole samples of %s print what they say', async (name, expected) => {
  const page = readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');
  const printed: unknown[] = [];
  // A sample after a comment needs names from the reader's game.
  for (const [, sample] of page.matchAll(/(?<!-->\s*)^```ts\n([^]*?)^```/gm)) {
    await runSample(sample, { console: { log: (...values: unknown[]) => printed.push(values) } });
  }
  expect(printed).toEqual(expected);
});
