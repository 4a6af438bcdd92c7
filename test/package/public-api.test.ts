import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { describePublicApi, listEntries } from '../../scripts/public-api.js';

it('has the public API that is checked in (after a change on purpose: npm run api)', () => {
  expect(describePublicApi()).toBe(readFileSync(new URL('public-api.txt', import.meta.url), 'utf8'));
});

it.each(listEntries())('lists every function and class of $entry in docs/api.md', async ({ entry, file }) => {
  const page = readFileSync(new URL('../../docs/api.md', import.meta.url), 'utf8');
  const section = page.split(/^## /m).find((text) => text.startsWith(`\`${entry}\``)) ?? '';
  const names = Object.keys(await import(file.href.replace(/\.d\.ts$/, '.js')));
  expect(names).not.toEqual([]);
  expect(names.filter((name) => !new RegExp(`\`${name}\\b`).test(section))).toEqual([]);
});
