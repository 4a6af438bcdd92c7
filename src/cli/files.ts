import { existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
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
  input: string,
  { output: path, force }: { output?: string; force?: boolean },
): { path: string; write(bytes: Uint8Array): void } {
  if (!path) throw new UsageError('give the file to write, with -o');
  const existing = aboutFile(path, () => statSync(path, { throwIfNoEntry: false }));
  if (existing?.isDirectory()) throw new Error(`${path}: ${CAUSES.EISDIR}`);
  if (existing && existsSync(input) && realpathSync(input) === realpathSync(path)) {
    throw new Error(`${path}: this is the file being read; write to another`);
  }
  if (existing && !force) throw new Error(`${path}: ${CAUSES.EEXIST}`);
  if (!existsSync(dirname(path))) throw new Error(`${path}: its folder does not exist`);
  const write = (bytes: Uint8Array): void => {
    if (!existing) createWhole(path, bytes);
    else if (existing.isFile()) replaceWhole(realpathSync(path), bytes);
    else writeFileSync(path, bytes);
  };
  return { path, write: (bytes) => aboutFile(path, () => write(bytes)) };
}

/** Fails if the file has appeared in the meantime, and leaves no part of one behind. */
function createWhole(path: string, bytes: Uint8Array): void {
  try {
    writeFileSync(path, bytes, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') rmSync(path, { force: true });
    throw error;
  }
}

/** A write that fails halfway leaves the old file as it was. */
function replaceWhole(path: string, bytes: Uint8Array): void {
  const draft = `${path}.${process.pid}.part`;
  createWhole(draft, bytes);
  try {
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
