import { defineConfig } from 'vitest/config';
import { sourceAliases } from './scripts/source-aliases.js';

export default defineConfig({
  resolve: { alias: sourceAliases },
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    execArgv: ['--expose-gc'],
    // No test asserts a duration. These only end a test that hangs.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // One more than the cores of a small CI machine, since the tests with browsers and servers spend much of their time waiting.
    maxWorkers: 3,
  },
});
