import { type Matrix4, Quaternion, Vector3 } from 'three';
import { frameOf, leastTurn, nearestAxis, placeOf, squared, turnOf, X, Y, Z } from './frames.js';
import { armOf, boneAbove, type BoneMap, type HumanoidBone, legOf, type Side, SIDES } from './standard-bones.js';

/** A knee or elbow that is bent further than this shows the axis of its hinge. */
const BENT_RADIANS = 0.5;
/** How far a foot slopes from ankle to toes, when nothing says. */
const FOOT_SLOPE_RADIANS = 0.6;

/**
 * Each bone's frame, for a skeleton with no rest pose that is caught in the middle of a clip. The way to the next joint
 * gives one axis, and hinges and the body's width roughly give another. Nearly all skeletons have those along their
 * bones' own axes, and then rounding to the nearest leaves nothing of the pose in the answer.
 */
export function guessFrames(matrices: BoneMap<Matrix4>): BoneMap<Quaternion> {
  const frames = new Map<HumanoidBone, Quaternion>();
  const way = (from: HumanoidBone, to: HumanoidBone): Vector3 =>
    placeOf(matrices.get(to)!)
      .sub(placeOf(matrices.get(from)!))
      .normalize();
  const offAxis = (from: HumanoidBone, to: HumanoidBone): number => {
    const local = way(from, to).applyQuaternion(turnOf(matrices.get(from)!).invert());
    return local.angleTo(nearestAxis(local));
  };
  const hasAxes = [armOf('left'), legOf('left')].every(([a, b, c]) => Math.max(offAxis(a, b), offAxis(b, c)) < 0.25);
  const round = (bone: HumanoidBone, frame: Quaternion): Quaternion => {
    const own = turnOf(matrices.get(bone)!);
    return hasAxes ? own.multiply(squared(own.clone().invert().multiply(frame))) : frame;
  };
  const set = (bone: HumanoidBone, frame: Quaternion): void => void frames.set(bone, round(bone, frame));
  const inherited = (bone: HumanoidBone): Quaternion => frames.get(boneAbove(bone, frames)!)!;
  /** The frame of the bone above, with its `axis` turned towards the next joint. */
  const aimed = (bone: HumanoidBone, axis: Vector3, next: HumanoidBone): Quaternion =>
    leastTurn(axis.clone().applyQuaternion(inherited(bone)), way(bone, next)).multiply(inherited(bone));

  const trunk = (['spine', 'chest', 'upperChest', 'neck', 'head'] as const).filter((bone) => matrices.has(bone));
  const up = way('leftUpperLeg', trunk[1] ?? 'head').add(way('rightUpperLeg', trunk[1] ?? 'head'));
  set('hips', frameOf(up, way('rightUpperLeg', 'leftUpperLeg')));
  trunk.forEach((bone, at) => set(bone, trunk[at + 1] ? aimed(bone, Y, trunk[at + 1]!) : inherited(bone)));

  const guessArm = (side: Side): void => {
    const [upper, lower, hand] = armOf(side);
    const out = X.clone().multiplyScalar(side === 'left' ? 1 : -1);
    const shoulder = `${side}Shoulder` as const;
    if (matrices.has(shoulder)) {
      // Collarbones slope and sweep back as their modellers please, so only one far from sideways counts as turned.
      const turned = aimed(shoulder, out, upper);
      set(shoulder, turned.angleTo(inherited(shoulder)) > Math.PI / 4 ? turned : inherited(shoulder));
    }
    // In a T, an elbow bends forwards.
    const hinge = way(lower, hand).cross(way(upper, lower)).multiplyScalar(out.x);
    const isBent = way(upper, lower).angleTo(way(lower, hand)) > BENT_RADIANS && hinge.length() > 0.1;
    set(upper, isBent ? frameOf(hinge, way(upper, lower).multiplyScalar(out.x)) : aimed(upper, out, lower));
    set(lower, aimed(lower, out, hand));
  };

  const guessLeg = (side: Side): void => {
    const [upper, lower, foot] = legOf(side);
    const [thigh, shin] = [way(upper, lower), way(lower, foot)];
    const toes = matrices.has(`${side}Toes`) ? way(foot, `${side}Toes`) : undefined;
    const down = Y.clone().negate();
    const unturned = X.clone().applyQuaternion(aimed(upper, down, lower));
    let left = unturned;
    if (thigh.angleTo(shin) > BENT_RADIANS) left = thigh.clone().cross(shin);
    else if (toes && toes.angleTo(shin) > BENT_RADIANS) left = toes.clone().cross(shin);
    // No hip turns a leg back to front, but the pose with no joint turned may do so to a shin.
    set(upper, frameOf(thigh.negate(), left.dot(unturned) > 0 ? left : unturned));
    set(lower, frameOf(shin.negate(), left));
    if (!toes) return set(foot, inherited(foot));

    const slope = new Quaternion().setFromAxisAngle(X, FOOT_SLOPE_RADIANS);
    const level = aimed(foot, Z.clone().applyQuaternion(slope), `${side}Toes`);
    // A foot's own axes are level, or else one of them points at the toes.
    if (offAxis(foot, `${side}Toes`) > 0.15) set(foot, level);
    else frames.set(foot, round(foot, level.multiply(slope)).multiply(slope.invert()));
    set(`${side}Toes`, frames.get(foot)!);
  };

  for (const side of SIDES) {
    guessArm(side);
    guessLeg(side);
  }
  for (const bone of ['jaw', 'leftEye', 'rightEye'] as const) if (matrices.has(bone)) set(bone, inherited(bone));
  return frames;
}
