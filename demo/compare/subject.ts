// What the page plays: the mannequin and its recordings, or a visitor's file.
import { loadMotion } from 'posewire/motion';
import type { PoseClip } from 'posewire/recording';
import type { AnimationClip, ColorRepresentation, Object3D } from 'three';
import climb from '../../fixtures/climb.pose?url';
import fingers from '../../fixtures/fingers.pose?url';
import idle from '../../fixtures/idle.pose?url';
import jump from '../../fixtures/jump.pose?url';
import leaps from '../../fixtures/120fps/leaps.pose?url';
import roll from '../../fixtures/roll.pose?url';
import run from '../../fixtures/run.pose?url';
import walk from '../../fixtures/walk.pose?url';
import { loadMannequin } from '../common/mannequin.js';

/** A motion, for a mixer to play and for a codec to measure. */
export interface Clip {
  readonly animation: AnimationClip;
  sample(rate: number): PoseClip;
}

/** A model, in metres. */
export interface Subject {
  readonly name: string;
  /** A copy with bones of its own. The mannequin wears `colour`. */
  create(colour?: ColorRepresentation): Object3D;
}

/** One entry of the clip picker. */
export interface Choice {
  readonly title: string;
  readonly subject: Subject;
  load(): Promise<Clip>;
}

const RECORDINGS = {
  'Leaps (capture, 120 Hz)': leaps,
  'Climb and swing (capture)': climb,
  'All fingers (the hard case)': fingers,
  Idle: idle,
  Walk: walk,
  Run: run,
  Jump: jump,
  'Dive roll': roll,
};

/** The fixtures, each fetched when it is picked. */
export async function loadBuiltInChoices(): Promise<Choice[]> {
  const subject = { name: 'Mannequin', create: (await loadMannequin()).create };
  return Object.entries(RECORDINGS).map(([title, url]) => ({
    title,
    subject,
    async load() {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`${title} did not load: the server answered ${response.status}`);
      return (await loadMotion(await response.arrayBuffer(), title)).clips[0]!;
    },
  }));
}
