import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from './arguments.js';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder, not a file',
  ENOTDIR: 'part of this path is not a folder',
  EACCES: 'permission denied',
  EROFS: 'the disk is read-only',
  ENOSPC: 'the disk is full',
  EEXIST: 'it exists already; add --force to overwrite it',
  ERR_FS_FILE_TOO_LARGE: 'it is over 2 GiB, which is more than can be read',
};

/** Runs `work`, and puts the file's name in front of whatever goes wrong. */
export function aboutFile<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    throw new Error(`${path}: ${CAUSES[code] ?? message}`, { cause });
  }
}

export function readInput(path: string): Uint8Array {
  return aboutFile(path, () => readFileSync(path));
}

/** The flags of a command that writes a file. */
export const OUTPUT_FLAGS = { output: { type: 'string', short: 'o' }, force: { type: 'boolean', short: 'f' } } as const;

export const OUTPUT_HELP = `  -o, --output OUT   The file to write
  -f, --force        Overwrite OUT if it exists`;

/** Checks the output before any long work is done, and returns its path and the function that writes it. */
export function prepareOutput(
  inputs: readonly string[],
  { output: path, force }: { output?: string; force?: boolean },
): { path: string; write(bytes: Uint8Array): void } {
  if (!path) throw new UsageError('give the file to write, with -o');
  const existing = aboutFile(path, () => statSync(path, { throwIfNoEntry: false }));
  if (existing?.isDirectory()) throw new Error(`${path}: ${CAUSES.EISDIR}`);
  if (existing && inputs.some((input) => existsSync(input) && realpathSync(input) === realpathSync(path))) {
    throw new Error(`${path}: this is the file being read; write to another`);
  }
  if (existing && !force) throw new Error(`${path}: ${CAUSES.EEXIST}`);
  if (!existsSync(dirname(path))) throw new Error(`${path}: its folder does not exist`);
  const write = (bytes: Uint8Array): void => {
    if (!existing) writeWhole(path, bytes, force ? renameSync : renameIfNew);
    else if (existing.isFile()) writeWhole(realpathSync(path), bytes, renameSync, existing.mode);
    else writeFileSync(path, bytes);
  };
  return { path, write: (bytes) => aboutFile(path, () => write(bytes)) };
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Writes a draft beside `path`, and gives it that name only once all of it is on the disk. */
function writeWhole(path: string, bytes: Uint8Array, rename: (from: string, to: string) => void, mode?: number): void {
  const draft = join(dirname(path), `.posewire-${randomUUID()}.part`);
  // Writing is a command's last step, so a request to stop is met by finishing, which leaves no draft.
  const finishFirst = (): void => {};
  for (const signal of STOP_SIGNALS) process.on(signal, finishFirst);
  try {
    writeFileSync(draft, bytes, { flag: 'wx', flush: true, mode });
    rename(draft, path);
  } finally {
    rmSync(draft, { force: true });
    for (const signal of STOP_SIGNALS) process.off(signal, finishFirst);
  }
}

/** Names a file by a hard link, which fails if `to` has appeared in the meantime. A rename would overwrite it. */
function renameIfNew(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch (error) {
    // Memory sticks and some network drives have no links.
    if ((error as NodeJS.ErrnoException).code === 'EEXIST' || existsSync(to)) throw error;
    renameSync(from, to);
  }
}
