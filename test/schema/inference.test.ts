import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

it('infers the types of messages, calls and entities', { timeout: 120_000 }, () => {
  const { status, stdout } = spawnSync(pathOf('../../node_modules/.bin/tsc'), ['-p', pathOf('.')], {
    encoding: 'utf8',
  });
  expect(stdout).toBe('');
  expect(status).toBe(0);
});
