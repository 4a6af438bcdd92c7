import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { isSaneScale, localTransform } from '../three/index.js';
import { align, measurePointings, T_POSE } from './alignment.js';
import type { Build } from './body.js';
import { ankleHeight, floorOf } from './floor.js';
import { frameOf, nearestAxis, placeOf, squared, X, Y, Z } from './frames.js';
import type { ReferencePose } from './reference-pose.js';
import { boneAbove, type BoneMap, type HumanoidBone, legOf, SIDES } from './standard-bones.js';

/** Hips outside this range of heights, in metres, belong to a model in other units. */
const [LEAST_SIZE, GREATEST_SIZE] = [0.03, 12];

/** Straightens a model's reference pose to the standard T, and says how its bones and its root stand to that. */
export function straighten(model: Object3D, bones: BoneMap<Object3D>, reference: ReferencePose): Build {
  const matrixOf = (bone: HumanoidBone): Matrix4 => reference.matrices.get(bones.get(bone)!)!;
  const { places, shapedPlaces } = reference;
  const frames = new Map(reference.frames);
  for (const bone of bones.keys()) if (!frames.has(bone)) frames.set(bone, frames.get(boneAbove(bone, bones)!)!);
  const inFrame = (bone: HumanoidBone, point: Vector3 | undefined): Vector3 | undefined =>
    point?.clone().sub(places.get(bone)!).applyQuaternion(frames.get(bone)!.clone().invert());

  const pointings = measurePointings(
    (from, to) => (bones.has(from) ? inFrame(from, places.get(to)) : undefined),
    (bone) => (bones.has(bone) ? inFrame(bone, tipOf(bones.get(bone)!, reference)) : undefined),
  );
  for (const [bone, turn] of align(pointings, T_POSE)) {
    if (bones.has(bone)) frames.set(bone, frames.get(bone)!.clone().multiply(turn.clone().invert()));
  }

  const offsets = new Map(
    [...shapedPlaces].map(([bone, place]) => {
      const above = boneAbove(bone, bones) ?? bone;
      return [bone, place.clone().sub(shapedPlaces.get(above)!).applyQuaternion(frames.get(above)!.clone().invert())];
    }),
  );
  const ankle = ankleHeight(reference, -(inFrame('leftFoot', places.get('leftToes'))?.y ?? NaN));
  const drops = SIDES.map((side) => legOf(side).reduce((drop, bone) => drop - offsets.get(bone)!.y, 0));
  const height = Math.max(...drops) + ankle;
  if (!isSaneScale(height)) throw new RangeError("the model's legs have no length, so it cannot be a humanoid");
  const metresPerUnit = unitOf(model, height);
  for (const offset of offsets.values()) offset.multiplyScalar(metresPerUnit);

  const scale = new Vector3().setScalar(1 / metresPerUnit);
  const axes = new Map(
    [...bones.keys()].map((bone) => {
      const frame = new Matrix4().compose(places.get(bone)!, frames.get(bone)!, scale);
      return [bone, frame.premultiply(matrixOf(bone).clone().invert()).setPosition(0, 0, 0)];
    }),
  );
  const facing = reference.isStanding ? squared(frames.get('hips')!) : guessFacing(frames.get('hips')!);
  const scales = new Map([...bones].map(([bone, node]) => [bone, scaleOf(node, reference)]));
  const floor = floorOf(model, bones.get('hips')!, reference, ankle);
  return { bones, axes, scales, offsets, facing, floor, metresPerUnit, size: height * metresPerUnit, isStraight: true };
}

/** The end of a finger's last bone: its child, or else as far on again as its joint is from the one before. */
function tipOf(node: Object3D, { matrices, locals }: ReferencePose): Vector3 | undefined {
  const [matrix, offset] = [matrices.get(node)!, placeOf(locals.get(node)!)];
  // A ring or a sword may hang there too.
  const onwards = placeOf(matrix).sub(placeOf(matrices.get(node.parent!)!));
  const tips = node.children.filter((each) => each.type === node.type).map((each) => placeOf(matrices.get(each)!));
  const tip = tips.find((place) => place.clone().sub(placeOf(matrix)).angleTo(onwards) < 1.3);
  if (tip) return tip;
  // That holds only where the bones of a finger all point along the same one of their own axes.
  const isAlongAxis = offset.angleTo(nearestAxis(offset)) < 0.25;
  const isSameAxis = offset.clone().transformDirection(locals.get(node)!).angleTo(offset) < 1.3;
  return isAlongAxis && isSameAxis ? offset.applyMatrix4(matrix) : undefined;
}

/** Metres per unit of the root's own space. The scale that it has now is taken as its natural one. */
function unitOf(model: Object3D, height: number): number {
  const { x, y, z } = localTransform(model).scale;
  const scale = Math.cbrt(Math.abs(x * y * z));
  const unit = isSaneScale(scale) ? scale : 1;
  const size = height * unit;
  if (size > LEAST_SIZE && size < GREATEST_SIZE) return unit;
  // The model is in centimetres or was exported at a wrong scale, so a power of ten brings it near a person's size.
  return unit * 10 ** (size > 1 ? Math.min(-2, -Math.round(Math.log10(size))) : -Math.round(Math.log10(size)));
}

/** Hips in mid-clip may face any way, so this only tells a model with Z up from one with Y up. */
function guessFacing(hips: Quaternion): Quaternion {
  return Y.clone().applyQuaternion(hips).z > 0.9 ? frameOf(Z, X) : new Quaternion();
}

/** A bone's scale at rest, with the signs that the node itself gives a mirror. */
function scaleOf(node: Object3D, { locals }: ReferencePose): Vector3 {
  const { x, y, z } = localTransform(node).scale;
  const signs = new Vector3(x < 0 ? -1 : 1, y < 0 ? -1 : 1, z < 0 ? -1 : 1);
  return new Vector3().setFromMatrixScale(locals.get(node)!).multiply(signs);
}
