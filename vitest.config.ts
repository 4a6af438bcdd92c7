import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { sourceAliases } from './scripts/source-aliases.js';

/** Folders whose tests use no socket, process or page. */
const PURE =
  'base bits clip codec fixtures humanoid net playout pose recording relay replay room schema sim state three';
/** What a test does to the whole process, or measures in it. */
const GLOBAL =
  /\bvi\.|\bgc\b|retainedBytes|dataBytes|globalThis|process\.on|WeakRef|\.prototype\.\w+ =|support\/relay\.js/;

const root = new URL('test/', import.meta.url);
/** These share a worker's modules, which saves loading and warming up the library for each file. */
const sharing = PURE.split(' ')
  .flatMap((folder) => readdirSync(new URL(folder, root)).map((file) => `${folder}/${file}`))
  .filter((file) => file.endsWith('.test.ts'))
  .filter((file) => !GLOBAL.test(readFileSync(new URL(file, root), 'utf8')))
  .map((file) => `test/${file}`);

export default defineConfig({
  resolve: { alias: sourceAliases },
  test: {
    execArgv: ['--expose-gc'],
    // No test asserts a duration. These only end a test that hangs.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // One more than the cores of a small CI machine, since tests with browsers and servers spend much time waiting.
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: 'shared', include: sharing, isolate: false } },
      {
        extends: true,
        test: { name: 'isolated', include: ['test/**/*.test.{ts,tsx}'], exclude: [...sharing, '**/node_modules/**'] },
      },
    ],
  },
});
