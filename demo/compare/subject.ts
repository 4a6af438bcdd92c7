// What the page plays: the mannequin and its recordings, or a visitor's file.
import type { PoseClip } from 'posewire/recording';
import type { AnimationClip, ColorRepresentation, Object3D } from 'three';
import { loadMannequin } from '../common/mannequin.js';
import { RECORDINGS } from './recordings.js';
import { SteeredPlayer } from './steered-player.js';
import { watchSteering } from './steering.js';

export const STEERED_TITLE = 'You steer (with a mixer)';

/** A motion, for a mixer to play and for a codec to measure. */
export interface Clip {
  readonly animation: AnimationClip;
  /** Takes the animation's place. */
  readonly player?: SteeredPlayer;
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

/** The fixtures, each fetched when it is picked, and a character to steer. */
export async function loadBuiltInChoices(): Promise<Choice[]> {
  const { create, animations } = await loadMannequin();
  const subject = { name: 'Mannequin', notes: [], create };
  const recorded = RECORDINGS.map(({ title, load }) => ({
    title,
    subject,
    load: async () => (await load()).clips[0]!,
  }));
  const steering = watchSteering();
  const loadSteered = async (): Promise<Clip> => {
    const { animation, sample } = await recorded.find(({ title }) => title === 'Idle')!.load();
    return { animation, sample, player: new SteeredPlayer(create(), animations, steering) };
  };
  return [...recorded, { title: STEERED_TITLE, subject, load: loadSteered }];
}
