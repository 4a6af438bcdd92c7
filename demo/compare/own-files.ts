// A visitor's own files.
import { isMotionFile, loadMotion, type Motion } from 'posewire/motion';
import type { KeyframeTrack } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { query } from '../common/dom.js';
import { borrowClip, swayClip } from './borrowed-motion.js';
import { findHumanoid } from './humanoid.js';
import type { Choice, Subject } from './subject.js';

const MAX_FILE_BYTES = 200_000_000;

/** A file's entries for the clip picker, and what was assumed in reading it. */
export interface OpenedFile {
  readonly name: string;
  readonly choices: Choice[];
  readonly notes: string[];
}

/** Calls `onFiles` with whatever is dropped on the page or picked with its button. */
export function watchFiles(onFiles: (files: File[]) => void): void {
  const hint = query('#drop-hint');
  const picker = query<HTMLInputElement>('#file');
  const carriesFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;
  const deliver = (files: FileList | null): void => {
    if (files?.length) onFiles([...files]);
  };

  picker.addEventListener('change', () => {
    deliver(picker.files);
    // So that picking the same file again, after saving it anew, is a change.
    picker.value = '';
  });
  addEventListener('dragover', (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    hint.hidden = false;
  });
  addEventListener('dragleave', (event) => (hint.hidden ||= event.relatedTarget === null));
  addEventListener('drop', (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    hint.hidden = true;
    deliver(event.dataTransfer!.files);
  });
}

/**
 * Reads the first model or motion among `files`; the others may be its buffers and textures. A model with no animation
 * of its own performs the `builtIn` clips. Rejects in words that name the file.
 */
export async function openFiles(files: File[], builtIn: Choice[]): Promise<OpenedFile> {
  const file = files.find(({ name }) => isMotionFile(name)) ?? files[0]!;
  const { name } = file;
  if (file.size > MAX_FILE_BYTES) throw new RangeError(`${name}: this page reads up to ${MAX_FILE_BYTES / 1e6} MB`);
  const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error(`${name}: it is not a readable file`)));
  const readFile = (path: string): Promise<ArrayBuffer> | undefined =>
    files.find((other) => other.name === path.split(/[/\\]/).at(-1))?.arrayBuffer();
  const motion = await loadMotion(bytes, name, { readFile });

  const { units, scene } = motion;
  // Exporters often write a model's rest pose as a clip.
  const clips = motion.clips.filter(({ animation }) => animation.tracks.some(moves));
  scene.traverse((object) => Object.assign(object, { castShadow: true, frustumCulled: false }));
  const subject: Subject = { name, create: () => clone(scene) };
  const notes = [
    `one unit is taken as ${Number(units.metresPerUnit.toPrecision(4))} m (${units.reason})`,
    ...motion.notes,
  ];
  if (clips.length === 0) {
    const { choices, note } = lendMotion(motion, bytes, subject, builtIn);
    return { name, choices, notes: [...notes, note] };
  }
  const choices = clips.map((clip, index) => ({
    title: clip.name || `Clip ${index + 1}`,
    subject,
    load: async () => clip,
  }));
  return { name, choices, notes };
}

function moves(track: KeyframeTrack): boolean {
  const size = track.getValueSize();
  return track.values.some((value, index) => Math.abs(value - track.values[index % size]!) > 1e-4);
}

function lendMotion(
  motion: Motion,
  bytes: ArrayBuffer,
  subject: Subject,
  builtIn: Choice[],
): { choices: Choice[]; note: string } {
  const humanoid = findHumanoid(motion.scene, bytes);
  if (!humanoid) {
    return {
      choices: [{ title: 'Sway (generated)', subject, load: async () => swayClip(motion.scene) }],
      note: 'it has no animation and no humanoid bone names, so every joint sways; real motion will cost differently',
    };
  }
  const choices = builtIn.map((choice) => ({
    title: choice.title,
    subject,
    load: async () => borrowClip(choice.subject.create(), (await choice.load()).animation, motion.scene, humanoid),
  }));
  return { choices, note: "it has no animation, so it performs the mannequin's clips" };
}
