import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe } from '../base/index.js';
import { AXES, type Axis, lendMotion, loadMotion, type Motion, type MotionOptions } from '../motion/index.js';
import { isRecording, type PoseClip, readRecording } from '../recording/index.js';
import { choiceFlag, lengthFlag, numberFlag } from './arguments.js';
import { readInput } from './files.js';
import { counted } from './table.js';
import type { Terminal } from './terminal.js';

/** The flags of every command that reads motion. */
export const INPUT_FLAGS = { units: { type: 'string' }, skip: { type: 'string' }, up: { type: 'string' } } as const;

/** The flags of a command that samples clips. */
export const CLIP_FLAGS = {
  ...INPUT_FLAGS,
  clip: { type: 'string' },
  rate: { type: 'string' },
  avatar: { type: 'string' },
} as const;

export const INPUT_HELP = `  --units LENGTH     One unit of the file: m, cm, mm, in, ft, or a number of metres (default: worked out)
  --up AXIS          Which way is up in the file: y, z or x, or as in --up=-z (default: worked out)
  --skip SECONDS     Drop the start of each clip (default: only a T-pose put in front of the motion)`;

export const CLIP_HELP = `  --avatar FILE      Play the clips on this model, in place of their own skeleton
  --clip NAME        Only this clip, or this avatar of a recording (default: all)
  --rate HZ          Poses a second (default: 30)
${INPUT_HELP}`;

/** How to read and sample a file. */
export interface InputSettings extends MotionOptions {
  readonly avatar: string | undefined;
  readonly clip: string | undefined;
  readonly rate: number;
}

export function readInputFlags(values: { [Flag in keyof typeof CLIP_FLAGS]?: string }): InputSettings {
  return {
    metresPerUnit: lengthFlag('units', values.units, 1e-6, 1000),
    skipSeconds: numberFlag('skip', values.skip, 0, 86_400),
    up: choiceFlag('up', values.up?.toLowerCase(), Object.keys(AXES) as Axis[]),
    rate: numberFlag('rate', values.rate, 1, 1000) ?? 30,
    clip: values.clip,
    avatar: values.avatar,
  };
}

/** Loads a motion file, with any side files from its folder. */
export function openMotion(path: string, bytes: Uint8Array, options: MotionOptions): Promise<Motion> {
  const readFile = (name: string): Uint8Array | undefined => {
    const beside = join(dirname(path), name);
    return statSync(beside, { throwIfNoEntry: false })?.isFile() ? readInput(beside) : undefined;
  };
  return loadMotion(bytes, path, { ...options, readFile });
}

/** A file's clips as the flags ask for them: those that `--clip` picks, played on the `--avatar` if there is one. */
export async function prepareClips(path: string, whole: Motion, { clip, avatar }: InputSettings): Promise<Motion> {
  const motion = pickClips(path, whole, clip);
  if (avatar === undefined) return motion;
  // `--units`, `--up` and `--skip` are about the clips' file, so the avatar is read without them.
  const lent = await lendMotion(await openMotion(avatar, readInput(avatar), {}), { [path]: motion });
  return { ...lent, format: motion.format, units: motion.units, notes: [`it is played on ${avatar}`, ...lent.notes] };
}

/** A motion with only its clips of that name, or with all if no name is given. Throws if that leaves none. */
export function pickClips(path: string, motion: Motion, name: string | undefined): Motion {
  const clips = motion.clips.filter((clip) => name === undefined || clip.name === name);
  if (clips.length > 0) return { ...motion, clips };
  const names = [...new Set(motion.clips.map((clip) => clip.name))].map(describe);
  if (names.length === 0) throw new Error([`${path}: it has a skeleton but no animation`, ...motion.notes].join('; '));
  const listed = `${names.slice(0, 50).join(', ')}${names.length > 50 ? ' and more' : ''}`;
  throw new Error(`${path}: it has no clip called ${describe(name)}, only ${listed}`);
}

/** A motion's clips, each sampled only when it is reached, so that one at a time is in memory. */
export function* sampleClips({ clips }: Motion, rate: number, terminal: Terminal): Generator<PoseClip> {
  for (const [index, clip] of clips.entries()) {
    terminal.progress(`sampling ${clip.name} (${index + 1} of ${clips.length})`);
    yield clip.sample(rate);
  }
}

/** A skeleton's size in words. */
export function describeSize(bones: number, morphTargets: number): string {
  return counted(bones, 'bone') + (morphTargets > 0 ? `, ${counted(morphTargets, 'morph target')}` : '');
}

/** What was assumed about a file and done to it, a line each. */
export function assumptions({ units, notes, format }: Motion): string[] {
  const unit = `1 unit = ${Number(units.metresPerUnit.toPrecision(6))} m (${units.reason})`;
  const lines = notes.map((note) => `note: ${note}`);
  return format === 'pose' ? lines : [units.reason === 'as given' ? unit : `${unit}; --units overrides this`, ...lines];
}

/** What is lost if the file is a room's recording, and is sampled into clips. */
export function lostInClips(bytes: Uint8Array): string[] {
  if (!isRecording(bytes) || readRecording(bytes).tracks.every(({ rate }) => rate !== undefined)) return [];
  return [
    'note: each avatar becomes a clip that starts at 0, without its events, teleports and changes of meta; what rode on an anchor is put around the origin',
  ];
}
