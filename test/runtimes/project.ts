import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions } from 'rolldown';
import { afterAll } from 'vitest';

const here = fileURLToPath(new URL('.', import.meta.url));
export const BUN = join(here, 'node_modules/.bin/bun');
export const BUN_ENVIRONMENT = { ...process.env, DO_NOT_TRACK: '1' };

/** A user's project for a file's tests. It has the built package, and finds this folder's packages above it. */
export function useProject() {
  mkdirSync(join(here, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(here, '.cache/project-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  for (const part of ['package.json', 'dist']) {
    cpSync(join(here, '../..', part), join(folder, 'node_modules/posewire', part), { recursive: true });
  }

  /** Saves a file in the project, and gives its path. */
  const save = (name: string, text: string) => (writeFileSync(join(folder, name), text), join(folder, name));
  /** A module and all that it imports, as one script. */
  async function bundle(code: string, options: BuildOptions = {}) {
    const { output } = await build({ input: save('entry.ts', code), write: false, tsconfig: false, ...options });
    return output[0].code;
  }
  return { folder, save, bundle };
}

/** The code blocks under a heading of a page in docs/. */
export function recipe(heading: string, page = 'back-ends.md') {
  const text = readFileSync(join(here, '../../docs', page), 'utf8');
  const section = text.split(/^## /m).find((part) => part.startsWith(`${heading}\n`))!;
  return [...section.matchAll(/^```\w+\n([^]*?)^```/gm)].map(([, code]) => code!);
}
