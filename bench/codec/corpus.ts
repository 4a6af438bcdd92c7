import { basename } from 'node:path';
import { defineRig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { isTrainingFile } from '../../scripts/train/corpus.js';
import { BONE_LENGTH } from '../../src/pose/index.js';
import { loadMotionFolder } from '../motion-folder.js';
import type { SuiteContext } from '../suite.js';

/** The animated files of the reference corpus. Some targets are defined on exactly these. */
export const REFERENCE_FILES: readonly string[] = [
  ...'01_01 02_01 02_03 02_04 02_05 02_07 02_10 05_02 06_12 07_04 09_01 131_03'.split(' ').map((name) => `${name}.bvh`),
  ...'135_01 49_08 85_04 85_12 atlas crackhead locomotions'.split(' ').map((name) => `${name}.fbx`),
  ...'RobotExpressive fox-animations human-addon-animations human-base-animations'
    .split(' ')
    .map((name) => `${name}.glb`),
];

/** Goes beside every figure in bytes. */
export const FINGERS_NOTE =
  'No capture in the fixtures or the reference corpus has real finger motion, so live hand tracking will cost more.';

/** The `--motion` folder. */
export interface Corpus {
  /** One for each file: its clips back to back at 30 Hz, as a player who switches animations would send them. */
  readonly streams: readonly PoseClip[];
  /** Why each file that was left out was left out. */
  readonly skipped: readonly string[];
}

/** Loads the `--motion` folder. Without one, the corpus is empty. */
export async function loadCorpus({ motionDir, progress }: SuiteContext): Promise<Corpus> {
  const streams: PoseClip[] = [];
  const skipped: string[] = [];
  if (motionDir === undefined) return { streams, skipped };
  const skip = (why: string): void => {
    skipped.push(why.replaceAll(`${motionDir}/`, ''));
    progress(`skipped ${skipped.at(-1)}`);
  };
  progress(`loading ${motionDir}`);
  for (const { file, clips } of await loadMotionFolder(motionDir, skip)) {
    const frames = clips.flatMap((clip) => clip.frames);
    const moves = frames.some((pose) => pose.some((value, at) => Math.abs(value - frames[0]![at]!) > 1e-4));
    if (moves) streams.push({ ...clips[0]!, name: basename(file), frames });
    else skip(`${file}: nothing in it moves`);
  }
  if (streams.length === 0) progress(`${motionDir} holds no motion to measure`);
  return { streams, skipped };
}

/** Whether these streams are the whole reference corpus and nothing else, going by their file names. */
export function isReferenceCorpus(streams: readonly { readonly name: string }[]): boolean {
  const names = new Set(streams.map(({ name }) => name));
  return streams.length === REFERENCE_FILES.length && REFERENCE_FILES.every((name) => names.has(name));
}

/** Whether the predictive codec's tables were trained on this file. */
export function wasTrainedOn(fileName: string): boolean {
  return REFERENCE_FILES.includes(fileName) && isTrainingFile(fileName);
}

/** The clip without scales and weights, for a comparison with methods that carry neither. */
export function bonesOnly(clip: PoseClip): PoseClip {
  const { names, parents, radii, rest, boneCount, poseLength } = clip.rig;
  const length = BONE_LENGTH * boneCount;
  if (length === poseLength) return clip;
  const rig = defineRig({ names, parents, radii, rest: rest.slice(0, length) });
  return { ...clip, rig, frames: clip.frames.map((pose) => pose.slice(0, length)) };
}
