import { type Quaternion, Vector3 } from 'three';
import { frameOf, snapped, X } from './frames.js';
import { armOf, type BoneMap, type HumanoidBone, legOf, SIDES } from './standard-bones.js';

/** Where a model's standard joints are. */
export type Places = BoneMap<Vector3>;

const between = (places: Places, from: HumanoidBone, to: HumanoidBone): Vector3 =>
  places.get(to)!.clone().sub(places.get(from)!);

/** The frame of a body that stands: +X to its left, +Y up and +Z forward. Modellers stand theirs along an axis. */
export function bodyFrame(places: Places): Quaternion {
  const up = between(places, 'leftFoot', 'head').add(between(places, 'rightFoot', 'head'));
  const left = between(places, 'rightUpperLeg', 'leftUpperLeg').add(between(places, 'rightUpperArm', 'leftUpperArm'));
  return frameOf(snapped(up, 0.25), snapped(left, 0.05));
}

/** From a hip joint to its ankle, by way of the knee. */
export function legLength(places: Places): number {
  const [hip, knee, ankle] = legOf('left');
  return between(places, hip, knee).length() + between(places, knee, ankle).length();
}

/**
 * Whether a pose can be a rest pose: upright on straight legs, with toes forward, arms out or down, and each side the
 * mirror of the other to within `tolerance` of a leg's length.
 */
export function isStance(places: Places, tolerance: number): boolean {
  const toBody = bodyFrame(places).invert();
  const way = (from: HumanoidBone, to: HumanoidBone): Vector3 => between(places, from, to).applyQuaternion(toBody);
  const heading = (from: HumanoidBone, to: HumanoidBone): Vector3 => way(from, to).normalize();
  const isMirrored = (bone: HumanoidBone): boolean => {
    const other = bone.replace('left', 'right') as HumanoidBone;
    return (
      other === bone ||
      !places.has(other) ||
      way('hips', bone).reflect(X).distanceTo(way('hips', other)) < tolerance * legLength(places)
    );
  };
  const stands = SIDES.every((side) => {
    const [[hip, knee, ankle], [shoulder, elbow, wrist]] = [legOf(side), armOf(side)];
    const [upperArm, forearm] = [heading(shoulder, elbow), heading(elbow, wrist)];
    return (
      Math.max(heading(hip, knee).y, heading(knee, ankle).y) < -0.9 &&
      heading(hip, knee).angleTo(heading(knee, ankle)) < 0.35 &&
      (!places.has(`${side}Toes`) || heading(ankle, `${side}Toes`).z > 0.3) &&
      upperArm.y < 0.4 &&
      Math.abs(upperArm.z) < 0.5 &&
      upperArm.angleTo(forearm) < 0.9
    );
  });
  return stands && heading('hips', 'head').y > 0.95 && [...places.keys()].every(isMirrored);
}
