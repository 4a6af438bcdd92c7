import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { crc32, encodeText } from '../bits/index.js';
import { type BindPose, readBindPose } from './bind-pose.js';
import { placeOf, solidMatrix, transformOf } from './frames.js';
import { guessFrames } from './guessed-frames.js';
import { descendants, lineage } from './lineage.js';
import { bodyFrame, isStance, type Places } from './stance.js';
import { boneAbove, type BoneMap, type HumanoidBone } from './standard-bones.js';

/** The pose that a model's motion is measured from. */
export interface ReferencePose {
  /** Each node's matrix in the space of the model's root, and in its parent's. */
  readonly matrices: ReadonlyMap<Object3D, Matrix4>;
  readonly locals: ReadonlyMap<Object3D, Matrix4>;
  /** Where the standard joints are, and where they are with the lengths and scales that the game has given them. */
  readonly places: Places;
  readonly shapedPlaces: Places;
  /** The frames of the hips and of any other bones that are known to differ from their parents', before straightening. */
  readonly frames: BoneMap<Quaternion>;
  /** Whether it stands, so that its floor and its facing mean something. */
  readonly isStanding: boolean;
  readonly bindPose: BindPose | undefined;
  /** The same for two models only if their standard bones have the same names and the same reference. */
  readonly hash: string;
}

type Posed = Pick<ReferencePose, 'matrices' | 'locals' | 'places'>;

/**
 * Takes the skin's bind pose if that is sound. Without one it takes the pose with no joint turned, if that is a standing
 * pose, as in most BVH files. The last resort is the present pose, whose frames are guessed unless it too stands.
 */
export function findReferencePose(model: Object3D, bones: BoneMap<Object3D>): ReferencePose {
  const nodes = descendants(model);
  const poseOf = (localOf: (node: Object3D) => Matrix4): Posed => {
    const locals = new Map(nodes.map((node) => [node, localOf(node)]));
    const matrices = new Map([[model, new Matrix4()]]);
    for (const [node, local] of locals) matrices.set(node, matrices.get(node.parent!)!.clone().multiply(local));
    const places: Places = new Map([...bones].map(([bone, node]) => [bone, placeOf(matrices.get(node)!)]));
    return { locals, matrices, places };
  };
  const finish = (pose: Posed, isStanding: boolean, sources: readonly number[], shaped = pose): ReferencePose => {
    const frames = isStanding
      ? new Map([['hips', bodyFrame(pose.places)] as const])
      : guessFrames(new Map([...bones].map(([bone, node]) => [bone, pose.matrices.get(node)!])));
    const text = JSON.stringify([[...bones].map(([bone, { name }]) => [bone, name]), sources.map(Math.fround)]);
    return {
      ...pose,
      frames,
      isStanding,
      bindPose,
      shapedPlaces: shaped.places,
      hash: crc32(encodeText(text)).toString(36),
    };
  };

  const bindPose = readBindPose(model, bones);
  const limbs = jointedNodes(bones);
  if (bindPose) {
    const placed = new Map([[model, new Matrix4()]]);
    const pose = poseOf((node) => {
      const [parent, bound] = [placed.get(node.parent!)!, bindPose.matrices.get(node)];
      const local = bound ? parent.clone().invert().multiply(bound) : solidMatrix(node);
      placed.set(node, parent.clone().multiply(local));
      return local;
    });
    const shaped = poseOf((node) =>
      limbs.has(node) ? shapedAs(node, pose.locals.get(node)!) : pose.locals.get(node)!,
    );
    return finish(pose, true, bindPose.sources, shaped);
  }

  const hips = bones.get('hips')!;
  const isJoint = (node: Object3D): boolean => node === hips || limbs.has(node);
  const unturned = poseOf((node) => (isJoint(node) ? withoutTurn(solidMatrix(node)) : solidMatrix(node)));
  const sourcesOf = ({ locals }: Posed): number[] => [...limbs].flatMap((node) => locals.get(node)!.elements);
  if (isStance(unturned.places, 0.2)) return finish(unturned, true, sourcesOf(unturned));
  const present = poseOf(solidMatrix);
  return finish(present, isStance(present.places, 0.02), sourcesOf(present));
}

/** The standard bones that hang from their standard parents, and the nodes in between. */
function jointedNodes(bones: BoneMap<Object3D>): Set<Object3D> {
  const run = ([bone, node]: [HumanoidBone, Object3D]): Object3D[] => {
    const nodes = lineage(node);
    return nodes.slice(0, Math.max(nodes.indexOf(bones.get(boneAbove(bone, bones)!)!), 0));
  };
  return new Set([...bones].flatMap(run));
}

function withoutTurn(local: Matrix4): Matrix4 {
  const { position, scale } = transformOf(local);
  return local.compose(position, new Quaternion(), scale);
}

/** A bone's bound turn, with the length and scale that it has now. */
function shapedAs(node: Object3D, bound: Matrix4): Matrix4 {
  const present = solidMatrix(node);
  const growth = present.getMaxScaleOnAxis() / bound.getMaxScaleOnAxis();
  // A bone that is shrunk to hide it is no proportion.
  return bound
    .clone()
    .copyPosition(present)
    .scale(new Vector3().setScalar(growth > 0.2 ? growth : 1));
}
