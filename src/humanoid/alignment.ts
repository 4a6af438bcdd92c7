import { Quaternion, Vector3 } from 'three';
import { leastTurn, Y } from './frames.js';
import { armOf, type BoneMap, fingerOf, FINGERS, type HumanoidBone, legOf, PARENTS, SIDES } from './standard-bones.js';

/** Which way a bone lies, in its own frame. A frame has +X to the left, +Y up and +Z forward when the model is in a T. */
export interface Pointing {
  readonly along: Vector3;
  /** For a hand: from the little finger's knuckle to the index finger's. */
  readonly across?: Vector3;
}

/** How the limbs, palms and fingers of one skeleton lie. The trunk and shoulders have none: each model keeps its posture. */
export type Pointings = BoneMap<Pointing>;

/** The way from a bone to a joint below it, in the bone's frame. Undefined when the skeleton lacks either. */
export type Span = (from: HumanoidBone, to: HumanoidBone) => Vector3 | undefined;

/** The T-pose that VRM asks for: limbs straight, palms down, thumbs half forward. */
export const T_POSE: Pointings = new Map(
  SIDES.flatMap((side): [HumanoidBone, Pointing][] => {
    const out = side === 'left' ? 1 : -1;
    const all = (bones: readonly HumanoidBone[], ...along: number[]): [HumanoidBone, Pointing][] =>
      bones.map((bone) => [bone, { along: new Vector3().fromArray(along).normalize() }]);
    return [
      ...all(legOf(side), 0, -1, 0),
      ...all([`${side}Foot`], 0, 0, 1),
      ...all(armOf(side), out, 0, 0),
      [`${side}Hand`, { along: new Vector3(out, 0, 0), across: new Vector3(0, 0, 1) }],
      ...FINGERS.flatMap((finger) => all(fingerOf(side, finger), out, 0, Number(finger === 'Thumb'))),
    ];
  }),
);

/** Measures a skeleton. `tipOf` gives the way from a finger's last bone to its tip. */
export function measurePointings(span: Span, tipOf?: (bone: HumanoidBone) => Vector3 | undefined): Pointings {
  const pointings = new Map<HumanoidBone, Pointing>();
  const add = (bone: HumanoidBone, along: Vector3 | undefined, across?: Vector3): void => {
    if (along && along.lengthSq() > 0) pointings.set(bone, { along: along.clone().normalize(), across });
  };
  for (const side of SIDES) {
    for (const [upper, lower, end] of [armOf(side), legOf(side)]) {
      add(upper, span(upper, lower));
      add(lower, span(lower, end));
    }
    // A sole is level in every rest pose, however high the ankle, so only its heading is measured.
    const toes = span(`${side}Foot`, `${side}Toes`);
    if (toes && Math.hypot(toes.x, toes.z) > 0.2 * toes.length()) add(`${side}Foot`, toes.clone().setY(0));

    const [, index, middle, ring, little] = FINGERS.map((finger) => {
      const bones = fingerOf(side, finger);
      bones.forEach((bone, at) => add(bone, (bones[at + 1] && span(bone, bones[at + 1]!)) ?? tipOf?.(bone)));
      return span(`${side}Hand`, bones[0]);
    });
    const knuckles = [index, middle, ring, little].filter((knuckle) => knuckle !== undefined);
    const along = middle ?? knuckles.reduce((sum, knuckle) => sum.add(knuckle), new Vector3());
    add(`${side}Hand`, along, knuckles.length > 1 ? knuckles[0]!.clone().sub(knuckles.at(-1)!) : undefined);
  }
  return pointings;
}

/**
 * For every standard bone, the turn that makes it lie as it does in `wanted`. Each bone starts from its parent's turn
 * and adds the least that it needs, so that no limb is twisted, and a bone that either skeleton lacks goes with its parent.
 */
export function align(own: Pointings, wanted: Pointings): BoneMap<Quaternion> {
  const turns = new Map<HumanoidBone, Quaternion>();
  for (const [bone, parent] of PARENTS) {
    const turn = (!bone.endsWith('Foot') && turns.get(parent!)?.clone()) || new Quaternion();
    turns.set(bone, turn);
    const [from, to] = [own.get(bone), wanted.get(bone)];
    if (!from || !to) continue;
    const along = from.along.clone().applyQuaternion(turn);
    turn.premultiply(bone.endsWith('Foot') ? turnAbout(Y, along, to.along) : leastTurn(along, to.along));
    if (from.across && to.across) {
      turn.premultiply(turnAbout(to.along, from.across.clone().applyQuaternion(turn), to.across));
    }
  }
  return turns;
}

/** The turn about `axis` that brings `from` nearest to `to`. */
function turnAbout(axis: Vector3, from: Vector3, to: Vector3): Quaternion {
  const [a, b] = [from.clone().projectOnPlane(axis), to.clone().projectOnPlane(axis)];
  return new Quaternion().setFromAxisAngle(axis, Math.atan2(a.clone().cross(b).dot(axis), a.dot(b)));
}
