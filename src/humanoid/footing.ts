import { Quaternion, Vector3 } from 'three';
import { type BoneMap, type HumanoidBone, legOf, SIDES } from './standard-bones.js';

const [point, offset] = [new Vector3(), new Vector3()];
const turn = new Quaternion();

/** One skeleton's legs: where each joint lies in its parent's frame, and how high the hips stand. */
export interface Legs {
  readonly offsets: BoneMap<Vector3>;
  readonly size: number;
}

/** A joint of a leg. `height` is how high it is when the model stands, for those that can touch the floor. */
interface LegJoint {
  readonly above: Quaternion;
  readonly offset: Vector3;
  readonly height: number | undefined;
}

/**
 * Scaling the hips' height keeps feet on the floor only while both models have the same proportions or straight legs.
 * This returns the function that says how much higher the hips must be, in a crouch or a stride, for the lower foot to be
 * as far off the floor as the sender's. `turns` are the live rotations of the standard bones, and all lengths are at the
 * sender's scale. `shown` has the receiver's offsets once its bones point as the sender's do.
 */
export function createFooting(
  sender: Legs,
  own: Legs,
  shown: BoneMap<Vector3>,
  turns: BoneMap<Quaternion>,
): () => number {
  const isShared = (bone: HumanoidBone): boolean => sender.offsets.has(bone) && own.offsets.has(bone);
  const chains = SIDES.filter((side) => legOf(side).every(isShared)).map((side): HumanoidBone[] =>
    [...legOf(side), `${side}Toes` as const].filter(isShared),
  );
  const legsOf = ({ offsets, size }: Legs, moving: BoneMap<Vector3>): LegJoint[][] =>
    chains.map((chain) => {
      let height = size;
      return chain.map((bone, at) => {
        height += offsets.get(bone)!.y;
        const above = turns.get(chain[at - 1] ?? 'hips')!;
        return { above, offset: moving.get(bone)!, height: at >= 2 ? height : undefined };
      });
    });
  const [theirs, ours] = [legsOf(sender, sender.offsets), legsOf(own, shown)];
  return chains.length > 0 ? () => lowestSole(theirs) - lowestSole(ours) : () => 0;
}

/** The height of the lowest sole, relative to the hips. */
function lowestSole(legs: readonly LegJoint[][]): number {
  let lowest = Infinity;
  for (const leg of legs) {
    turn.identity();
    point.setScalar(0);
    for (const joint of leg) {
      point.add(offset.copy(joint.offset).applyQuaternion(turn.multiply(joint.above)));
      if (joint.height !== undefined) lowest = Math.min(lowest, point.y - joint.height);
    }
  }
  return lowest;
}
