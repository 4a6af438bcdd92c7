import type { Object3D } from 'three';
import { describe } from '../base/index.js';
import { Body } from './body.js';
import { findBones, type HumanoidBones, missingBones } from './bone-finder.js';
import { findReferencePose, type ReferencePose } from './reference-pose.js';
import { straighten } from './t-pose.js';

/** A model whose standard bones were found by their names. */
export interface Humanoid {
  readonly body: Body;
  readonly reference: ReferencePose;
}

/** Whether every required bone can be found in a model. */
export function isHumanoid(model: Object3D, bones?: HumanoidBones): boolean {
  return missingBones(findBones(model, bones)).length === 0;
}

/** Works out how a model is built, and leaves it as it is. Throws an error that names any required bones that it lacks. */
export function studyHumanoid(model: Object3D, given?: HumanoidBones): Humanoid {
  const bones = findBones(model, given);
  const missing = missingBones(bones);
  if (missing.includes('hips') && 'isBone' in model) {
    throw new RangeError(
      `model ${describe(model.name)} is a bone: give an object that holds the hips, such as a Group`,
    );
  }
  if (missing.length > 0) {
    throw new RangeError(
      `model ${describe(model.name)} has no bone that is known as ${missing.join(', ')}: ` +
        `name them with the bones option, such as { bones: { ${missing[0]}: 'its name in the model' } }`,
    );
  }
  const reference = findReferencePose(model, bones);
  return { body: new Body(model, straighten(model, bones, reference)), reference };
}
