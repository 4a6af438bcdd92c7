import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { useProject } from './project.js';

const { save } = useProject();

async function run(name: string) {
  const script = save(name, readFileSync(new URL(`older-peers/${name}`, import.meta.url), 'utf8'));
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [script]);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

it('runs the React adapter on React 18 and fiber 8', async () => {
  const arms = [expect.closeTo(1.5, 1), expect.closeTo(0.5, 1)];
  expect(await run('react.js')).toEqual({ version: '18.3.1', arms, afterLeaving: null });
});

it('runs the VRM adapter on three-vrm 2', async () => {
  expect(await run('vrm.js')).toEqual({ arm: expect.closeTo(0.5, 1), happy: expect.closeTo(0.75, 2) });
});
