// What the page plays: the mannequin and its recordings, or a visitor's file.
import type { PoseClip } from 'posewire/recording';
import type { AnimationClip, ColorRepresentation, Object3D } from 'three';
import { loadMannequin } from '../common/mannequin.js';
import { RECORDINGS } from './recordings.js';

/** A motion, for a mixer to play and for a codec to measure. */
export interface Clip {
  readonly animation: AnimationClip;
  sample(rate: number): PoseClip | Promise<PoseClip>;
}

/** A model, in metres. */
export interface Subject {
  readonly name: string;
  /** What was assumed in reading its file. */
  readonly notes: readonly string[];
  /** A copy with bones of its own. The mannequin wears `colour`. */
  create(colour?: ColorRepresentation): Object3D;
}

/** One entry of the clip picker. */
export interface Choice {
  readonly title: string;
  readonly subject: Subject;
  load(): Promise<Clip>;
}

/** The fixtures, each fetched when it is picked. */
export async function loadBuiltInChoices(): Promise<Choice[]> {
  const subject = { name: 'Mannequin', notes: [], create: (await loadMannequin()).create };
  return RECORDINGS.map(({ title, load }) => ({ title, subject, load: async () => (await load()).clips[0]! }));
}
