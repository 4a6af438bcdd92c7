import { type Object3D, Quaternion, Vector3 } from 'three';

/** Each limp bone, the child that it points at, and how hard its muscles still pull it upright, against gravity's 1. */
const LIMBS = [
  ['spine', 'chest', 1.6],
  ['neck', 'head', 1.25],
  ...['left', 'right'].flatMap((side) => [
    [`${side}UpperArm`, `${side}LowerArm`, 0] as const,
    [`${side}LowerArm`, `${side}Hand`, 0] as const,
    [`${side}UpperLeg`, `${side}LowerLeg`, 0] as const,
    [`${side}LowerLeg`, `${side}Foot`, 0] as const,
  ]),
] as const;
const GRAVITY = 9.8;
/** The share of its speed that a limb loses in a second, as an exponent. */
const DRAG = 1.2;

/** The bones that a ragdoll turns, parents first. */
export const LIMP_BONES: readonly string[] = LIMBS.map(([name]) => name);

const [joint, aim, was] = [new Vector3(), new Vector3(), new Vector3()];
const [turn, above] = [new Quaternion(), new Quaternion()];

/** A small ragdoll that hangs from its hips: the end of each bone is a weight on a rod. */
export class LimpBody {
  readonly #limbs;

  /** It moves the bones of `object`, which nothing else may. */
  constructor(object: Object3D) {
    this.#limbs = LIMBS.map(([name, childName, muscle]) => {
      const [bone, child] = [object.getObjectByName(name)!, object.getObjectByName(childName)!];
      const end = child.getWorldPosition(new Vector3());
      return { bone, child, muscle, end, last: end.clone(), rest: bone.quaternion.clone() };
    });
  }

  /** Lets the limbs swing after the body, and gives their local quaternions. */
  step(seconds: number): number[] {
    return this.#limbs.flatMap(({ bone, child, muscle, end, last, rest }) => {
      if (seconds <= 0) return bone.quaternion.toArray();
      bone.quaternion.copy(rest);
      bone.getWorldPosition(joint);
      child.getWorldPosition(aim).sub(joint);
      was.copy(end);
      end.lerp(last, -Math.exp(-DRAG * (1 + 6 * muscle) * seconds));
      end.y += GRAVITY * (muscle > 0 ? 3 * muscle : -1) * seconds ** 2;
      last.copy(was);
      const length = aim.length();
      turn.setFromUnitVectors(aim.normalize(), end.sub(joint).normalize());
      end.multiplyScalar(length).add(joint);
      bone.parent!.getWorldQuaternion(above);
      return bone.quaternion.premultiply(above).premultiply(turn).premultiply(above.invert()).toArray();
    });
  }
}
