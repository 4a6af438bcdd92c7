// A visitor's own files, as a model and clips for it. file-worker.ts runs this.
import { isMotionFile, loadMotion, type Motion } from 'posewire/motion';
import type { Object3D } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { borrowClip, swayClip } from './borrowed-motion.js';
import { findHumanoid } from './humanoid.js';
import type { Recording } from './recordings.js';
import type { Choice } from './subject.js';
import { moves, trimModel } from './trimmed-model.js';

const MAX_FILE_BYTES = 200_000_000;

/** A model, its entries for the clip picker, and what was assumed in reading it. */
export interface OpenedFile {
  readonly name: string;
  readonly model: Object3D;
  readonly choices: Omit<Choice, 'subject'>[];
  readonly notes: string[];
}

/**
 * Reads the first model or motion among `files`; the others may be its buffers and textures. A model with no animation
 * of its own performs the `stock` clips. Rejects in words that name the file.
 */
export async function openFiles(files: File[], stock: readonly Recording[]): Promise<OpenedFile> {
  const file = files.find(({ name }) => isMotionFile(name)) ?? files[0]!;
  const { name } = file;
  if (file.size > MAX_FILE_BYTES) throw new RangeError(`${name}: this page reads up to ${MAX_FILE_BYTES / 1e6} MB`);
  const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error(`${name}: it is not a readable file`)));
  const readFile = (path: string): Promise<ArrayBuffer> | undefined =>
    files.find((other) => other.name === path.split(/[/\\]/).at(-1))?.arrayBuffer();
  const motion = await loadMotion(bytes, name, { readFile });

  const { units } = motion;
  const { model, fit } = trimModel(motion);
  // Exporters often write a model's rest pose as a clip.
  const clips = motion.clips.filter(({ animation }) => animation.tracks.some(moves));
  const notes = [
    `one unit is taken as ${Number(units.metresPerUnit.toPrecision(4))} m (${units.reason})`,
    ...motion.notes,
  ];
  if (clips.length === 0) {
    const { choices, note } = lendMotion(motion, bytes, stock);
    return { name, model, choices, notes: [...notes, note] };
  }
  const choices = clips.map((clip, index) => ({
    title: clip.name || `Clip ${index + 1}`,
    load: async () => fit(clip),
  }));
  return { name, model, choices, notes };
}

function lendMotion(
  motion: Motion,
  bytes: ArrayBuffer,
  stock: readonly Recording[],
): Pick<OpenedFile, 'choices'> & { note: string } {
  const humanoid = findHumanoid(motion.scene, bytes);
  if (!humanoid) {
    return {
      choices: [{ title: 'Sway (generated)', load: async () => swayClip(motion.scene) }],
      note: 'it has no animation and no humanoid bone names, so every joint sways; real motion will cost differently',
    };
  }
  const choices = stock.map(({ title, load }) => ({
    title,
    async load() {
      const { scene, clips } = await load();
      return borrowClip(clone(scene), clips[0]!.animation, motion.scene, humanoid);
    },
  }));
  return { choices, note: "it has no animation, so it performs the mannequin's clips" };
}
