// A visitor's own files, as a model and clips for it. file-worker.ts runs this.
import { isMotionFile, lendMotion, loadMotion, type Motion, MotionError } from 'posewire/motion';
import type { Object3D } from 'three';
import type { Recording } from './recordings.js';
import type { Choice } from './subject.js';
import { swayClip } from './sway.js';
import { trimModel } from './trimmed-model.js';

const MAX_FILE_BYTES = 200_000_000;

/** A model, its entries for the clip picker, and what was assumed in reading it. */
export interface OpenedFile {
  readonly name: string;
  readonly model: Object3D;
  readonly choices: Omit<Choice, 'subject'>[];
  readonly notes: string[];
}

interface LoadedFile {
  readonly name: string;
  readonly motion: Motion;
}

/**
 * Reads a model or a motion, with any buffers, textures and animation files that came with it. A model with no
 * animation performs the `stock` clips. Rejects in words that name the file.
 */
export async function openFiles(files: File[], stock: readonly Recording[]): Promise<OpenedFile> {
  const motionFiles = files.filter(({ name }) => isMotionFile(name));
  const loaded: LoadedFile[] = [];
  const problems: string[] = [];
  for (const file of motionFiles.length > 0 ? motionFiles : files.slice(0, 1)) {
    await load(file, files).then(
      (motion) => loaded.push({ name: file.name, motion }),
      (error: Error) => problems.push(error.message),
    );
  }
  const [avatar, ...others] = loaded.sort((a, b) => avatarRank(b) - avatarRank(a));
  if (!avatar) throw new Error(problems.join('; '));

  const { name, motion } = avatar;
  const animations = Object.fromEntries(others.map((other) => [other.name, other.motion]));
  const lent = others.length > 0 ? await lendOrExplain(motion, animations, problems) : undefined;
  const clips = [...(lent?.clips ?? []), ...motion.clips].filter(({ moves }) => moves);
  const { metresPerUnit, reason } = motion.units;
  const notes = [
    `one unit is taken as ${Number(metresPerUnit.toPrecision(4))} m (${reason})`,
    ...(lent ?? motion).notes,
    ...problems,
  ];
  const { model, fit } = trimModel(motion);
  if (clips.length > 0) {
    const choices = clips.map((clip, index) => ({
      title: clip.name || `Clip ${index + 1}`,
      load: async () => fit(clip),
    }));
    return { name, model, choices, notes };
  }

  const first = stock[0] && (await lendOrExplain(motion, { stock: await stock[0].load() }, []));
  if (!first) {
    const note = 'it has no animation and is no humanoid, so every joint sways; real motion will cost differently';
    const choices = [{ title: 'Sway (generated)', load: async () => swayClip(model) }];
    return { name, model, choices, notes: [...notes, note] };
  }
  const choices = stock.map(({ title, load }, index) => ({
    title,
    load: async () => fit((index === 0 ? first : await lendMotion(motion, { stock: await load() })).clips[0]!),
  }));
  const note =
    "it has no animation, so it performs the mannequin's clips, and the figures are an estimate from that stock motion";
  return { name, model, choices, notes: [...notes, note] };
}

async function load(file: File, beside: readonly File[]): Promise<Motion> {
  const { name } = file;
  if (file.size > MAX_FILE_BYTES) throw new RangeError(`${name}: this page reads up to ${MAX_FILE_BYTES / 1e6} MB`);
  const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error(`${name}: it is not a readable file`)));
  const readFile = (path: string): Promise<ArrayBuffer> | undefined =>
    beside.find((other) => other.name === path.split(/[/\\]/).at(-1))?.arrayBuffer();
  return loadMotion(bytes, name, { readFile });
}

/** Animation files often come with a mesh too. The avatar is the one with a mesh and no motion, or else with a skin. */
function avatarRank({ motion: { scene, clips, format } }: LoadedFile): number {
  const has = (property: string): number =>
    Number(format !== 'pose' && scene.getObjectByProperty(property, true) !== undefined);
  const isStill = !clips.some(({ moves }) => moves);
  return has('isMesh') * (isStill ? 4 : 2) + has('isSkinnedMesh') + Number(isStill) / 2;
}

/** Undefined when no file fits, and `problems` then gets the reason. */
function lendOrExplain(avatar: Motion, files: Record<string, Motion>, problems: string[]): Promise<Motion | undefined> {
  return lendMotion(avatar, files).catch((error: unknown) => {
    if (!(error instanceof MotionError)) throw error;
    problems.push(error.message);
    return undefined;
  });
}
