import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { listEntries, listExports } from '../../scripts/declarations.js';
import { describePublicApi } from '../../scripts/public-api.js';
import { describeEntry, pageName } from '../../scripts/reference.js';

// Node loads the built files several times faster than the test runner, which would transform each one.
const load = createRequire(import.meta.url);
const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');
const headingsOf = (page: string) => [...page.matchAll(/^### `(?:const )?(\w+)`$/gm)].map(([, name]) => name);
const membersOf = (page: string) => [...page.matchAll(/^\| `(\w+)/gm)].map(([, name]) => name);

it('has the public API that is checked in (after a change on purpose: npm run api)', () => {
  expect(describePublicApi()).toBe(read('public-api.txt'));
});

describe.each(listEntries())('the reference of $entry (after a change: npm run api)', ({ entry, file }) => {
  const readPage = () => read(`../../docs/reference/${pageName(entry)}`);

  it('is linked from docs/api.md', () => {
    expect(read('../../docs/api.md')).toContain(`[\`${entry}\`](reference/${pageName(entry)})`);
  });

  it('has every export, and every member of those', () => {
    const values = Object.keys(load(fileURLToPath(file).replace(/\.d\.ts$/, '.js')));
    const names = [...values, ...listExports(file).map(({ name }) => name)];
    expect(values).not.toEqual([]);
    expect(headingsOf(readPage())).toEqual(expect.arrayContaining(names));
    expect(membersOf(readPage())).toEqual(membersOf(describeEntry(entry, file)));
  });

  it('has TSDoc for every export and member', () => {
    expect(listExports(file).flatMap(({ name, doc }) => (doc ? [] : [name]))).toEqual([]);
    expect(describeEntry(entry, file).match(/^\| .* \|  \|$/gm)).toBeNull();
  });
});
