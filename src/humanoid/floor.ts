import { type Object3D, Vector3 } from 'three';
import { matrixIn, placeOf, Y } from './frames.js';
import type { ReferencePose } from './reference-pose.js';
import { legLength } from './stance.js';

const upOf = ({ frames }: ReferencePose): Vector3 => Y.clone().applyQuaternion(frames.get('hips')!);

function lowerAnkle(reference: ReferencePose): number {
  return Math.min(
    ...(['leftFoot', 'rightFoot'] as const).map((bone) => reference.places.get(bone)!.dot(upOf(reference))),
  );
}

/**
 * How high the ankles are above the floor when the model stands. The floor is taken to be at the model's origin if that is
 * plausible, or else at its lowest vertex, and failing both the height is guessed from the legs. `toesDrop` is how far
 * below an ankle its toes are, or NaN for a model with none.
 */
export function ankleHeight(reference: ReferencePose, toesDrop: number): number {
  const { bindPose, places, isStanding } = reference;
  const leg = legLength(places);
  const guess = Math.max((toesDrop || 0) + 0.02 * leg, 0.085 * leg);
  if (!isStanding) return guess;
  const [up, ankle] = [upOf(reference), lowerAnkle(reference)];
  // The floor is never far above the toes. Boots can be large beside short legs, but a bare skeleton may be in mid-jump.
  const most = guess + (bindPose ? 0.3 : 0.04) * leg;
  const isLikely = (height: number): boolean => height >= Math.max(toesDrop || 0, 0) - 0.04 * leg && height < most;
  if (bindPose?.isPlaced !== false && isLikely(ankle)) return ankle;
  const box = bindPose?.measureBox();
  const aboveVertices = box ? ankle - Math.min(box.min.dot(up), box.max.dot(up)) : NaN;
  return isLikely(aboveVertices) ? aboveVertices : guess;
}

/**
 * The point of the root's space that the model stands on. That is the origin, unless the bind pose and the present pose
 * agree that the feet are at another height, as when the root is the middle of a physics capsule. A model with no skin
 * always gets the origin, since its clips may be what lifts it off the floor.
 */
export function floorOf(model: Object3D, hips: Object3D, reference: ReferencePose, ankle: number): Vector3 {
  const { bindPose, places } = reference;
  const up = upOf(reference);
  const lift = placeOf(matrixIn(model, hips)).sub(places.get('hips')!).dot(up);
  const height = lowerAnkle(reference) - ankle;
  const isElsewhere = bindPose?.isPlaced && Math.abs(lift) < Math.abs(height) / 2;
  return isElsewhere ? up.multiplyScalar(height) : new Vector3();
}
