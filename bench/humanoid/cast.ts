// The humanoids that a benchmark measures.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isMotionFile, loadMotion } from 'posewire/motion';
import type { AnimationClip, Object3D } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { findHumanoidBones, isHumanoid } from '../../src/humanoid/index.js';
import type { Figure } from './likeness.js';

const MANNEQUIN = fileURLToPath(new URL('../../fixtures/mannequin.glb', import.meta.url));

/** A file with a humanoid in it. */
export interface Actor {
  readonly name: string;
  readonly hasSkin: boolean;
  readonly clips: readonly AnimationClip[];
  create(): Figure;
}

/** The mannequin, and every humanoid in a folder and below it. `onSkip` hears why a file is left out. */
export async function loadCast(folder: string | undefined, onSkip: (why: string) => void): Promise<Actor[]> {
  const files = folder ? readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(isMotionFile).sort() : [];
  const cast: Actor[] = [];
  for (const path of [MANNEQUIN, ...files.map((file) => join(folder!, file))]) {
    try {
      const { scene, clips, rig } = await loadMotion(readFileSync(path), path);
      if (!isHumanoid(scene)) throw new Error(`${path}: it is no humanoid`);
      cast.push({
        name: basename(path),
        hasSkin: scene.getObjectByProperty('isSkinnedMesh', true) !== undefined,
        clips: clips.filter((clip) => clip.rig === rig && clip.moves).map(({ animation }) => animation),
        create: () => figureOf(clone(scene)),
      });
    } catch (error) {
      onSkip((error as Error).message);
    }
  }
  return cast;
}

function figureOf(model: Object3D): Figure {
  model.updateMatrixWorld(true);
  return { model, bones: findHumanoidBones(model) };
}
