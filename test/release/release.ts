import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** The commit that was released. */
export const RELEASE = '1cf2049';
export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');

const CACHE = join(ROOT, '.cache');
const FILES = ['src', 'package.json', 'tsconfig.json', 'tsconfig.build.json', 'test/package/public-api.txt'];

/** A path in the release, which is taken from git's history and built under `.cache` when it is first asked for. */
export function releasedPath(path: string) {
  const folder = join(CACHE, `release-${RELEASE}`);
  if (!existsSync(folder)) build(folder);
  return join(folder, path);
}

/** Test workers race to do this, so each builds in a folder of its own, and the first rename wins. */
function build(folder: string) {
  const archive = readArchive();
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    execFileSync('tar', ['-x'], { cwd: draft, input: archive });
    execFileSync(process.execPath, [TSC, '-p', 'tsconfig.build.json', '--noCheck'], { cwd: draft });
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
}

function readArchive() {
  try {
    return execFileSync('git', ['archive', RELEASE, ...FILES], { cwd: ROOT, maxBuffer: 2 ** 26, stdio: 'pipe' });
  } catch (cause) {
    const advice = 'Use a git clone with its history; in a shallow one, run "git fetch --unshallow".';
    throw new Error(`These tests run the release, commit ${RELEASE}, and git cannot find it. ${advice}`, { cause });
  }
}

/** Imports an entry of the released package by its public name, such as `posewire` or `posewire/room`. */
export function importReleased(entry: string) {
  const { exports } = JSON.parse(readFileSync(releasedPath('package.json'), 'utf8'));
  return import(pathToFileURL(releasedPath(exports[entry.replace('posewire', '.')].default)).href);
}

/** Everything that these entries export, from the release and from today's code. Later entries win a shared name. */
export async function importVersions(...entries: string[]) {
  const merge = async (name: string, load: (entry: string) => Promise<object>) =>
    Object.assign({ name }, ...(await Promise.all(entries.map(load))));
  return { released: await merge('released', importReleased), today: await merge('today', (entry) => import(entry)) };
}
