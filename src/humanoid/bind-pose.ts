import { Box3, type BufferAttribute, Matrix4, type Object3D, type SkinnedMesh, Vector3 } from 'three';
import { matrixIn, placeOf, solidMatrix, Y } from './frames.js';
import { lineage, skinsOf } from './lineage.js';
import { bodyFrame } from './stance.js';
import { type BoneMap, REQUIRED } from './standard-bones.js';

const IDENTITY = new Matrix4();

/** The pose in which a model's skin was bound. All in the space of the model's root. */
export interface BindPose {
  readonly matrices: ReadonlyMap<Object3D, Matrix4>;
  /** Measures the box around its vertices. */
  measureBox(): Box3;
  /**
   * Whether the origin of the skin's space is known. A quantised mesh's space is scaled and shifted, and only the scale
   * can be worked out again.
   */
  readonly isPlaced: boolean;
  /** The numbers that it was worked out from, which every copy of the model has. */
  readonly sources: readonly number[];
}

/** A model's bind pose. Undefined when it has no skin, or one whose matrices do not describe this skeleton. */
export function readBindPose(model: Object3D, bones: BoneMap<Object3D>): BindPose | undefined {
  const nodes = [...bones.values()];
  const share = ({ skeleton }: SkinnedMesh): number => skeleton.bones.filter((bone) => nodes.includes(bone)).length;
  const skins = skinsOf(model)
    .filter((skin) => share(skin) > 0)
    .sort((a, b) => share(b) - share(a));
  const { matrices, spaces } = joinSkins(skins);
  if (!isSound(matrices, bones)) return undefined;
  const sources = nodes.flatMap((node) => matrices.get(node)?.elements ?? []);

  // Some exporters leave out a bone that no vertex follows.
  for (const node of nodes
    .flatMap((each) => lineage(each, bones.get('hips')!.parent!))
    .filter((each) => each !== model)) {
    const child = node.children.find((each) => matrices.has(each));
    if (!matrices.has(node) && matrices.has(node.parent!)) {
      matrices.set(node, matrices.get(node.parent!)!.clone().multiply(solidMatrix(node)));
    } else if (!matrices.has(node) && child) {
      matrices.set(node, matrices.get(child)!.clone().multiply(solidMatrix(child).invert()));
    }
  }
  if (!REQUIRED.every((bone) => matrices.has(bones.get(bone)!))) return undefined;

  const { placement, isPlaced } = place(model, bones, matrices, skins[0]!);
  for (const matrix of matrices.values()) matrix.premultiply(placement);
  const measureBox = (): Box3 =>
    skins.reduce((box, { geometry, bindMatrix }, at) => {
      const own = new Box3().setFromBufferAttribute(geometry.attributes.position as BufferAttribute);
      return box.union(own.applyMatrix4(placement.clone().multiply(spaces[at]!).multiply(bindMatrix)));
    }, new Box3());
  return { matrices, measureBox, isPlaced, sources };
}

/** Each skin may have a space of its own. A bone that it shares with an earlier one brings it into the first's. */
function joinSkins(skins: SkinnedMesh[]): { matrices: Map<Object3D, Matrix4>; spaces: Matrix4[] } {
  const matrices = new Map<Object3D, Matrix4>();
  const spaces = skins.map(({ skeleton }) => {
    const inverses = skeleton.bones
      .map((bone, index) => ({ bone, inverse: skeleton.boneInverses[index]! }))
      .filter(({ bone, inverse }) => bone && Math.abs(inverse?.determinant()) > 0)
      // Some exporters write the identity for a bone that no vertex follows.
      .filter(({ bone, inverse }) => !inverse.equals(IDENTITY) || bone.position.lengthSq() === 0);
    const shared = inverses.find(({ bone }) => matrices.has(bone));
    const toFirst = shared ? matrices.get(shared.bone)!.clone().multiply(shared.inverse) : new Matrix4();
    for (const { bone, inverse } of inverses) {
      if (!matrices.has(bone)) matrices.set(bone, inverse.clone().invert().premultiply(toFirst));
    }
    return toFirst;
  });
  return { matrices, spaces };
}

/**
 * Whether the skin's matrices describe this skeleton. Animation turns joints and seldom moves them, so whatever the present
 * pose, most joints must lie in the same direction from their parents as they do in the skin.
 */
function isSound(matrices: ReadonlyMap<Object3D, Matrix4>, bones: BoneMap<Object3D>): boolean {
  const joints = REQUIRED.slice(1)
    .map((bone) => bones.get(bone)!)
    .filter((node) => matrices.has(node));
  const agrees = (node: Object3D): boolean => {
    const parent = matrices.get(node.parent!);
    if (!parent) return joints.some((other) => !placeOf(matrices.get(other)!).equals(placeOf(matrices.get(node)!)));
    const bound = placeOf(matrices.get(node)!).applyMatrix4(parent.clone().invert());
    return bound.angleTo(placeOf(solidMatrix(node))) < 0.35;
  };
  return joints.filter(agrees).length > REQUIRED.length / 2;
}

/**
 * Finds the matrix from the skin's space to the root's. Exporters bind in the space of the scene, of the mesh or of the
 * armature, and a game may have wrapped any of them, so each is tried. The right one stands the model along +Y and gives
 * the hips the scale that they have now. In a tie, the one that puts the hips nearer to their present height wins.
 */
function place(
  model: Object3D,
  bones: BoneMap<Object3D>,
  matrices: ReadonlyMap<Object3D, Matrix4>,
  skin: SkinnedMesh,
): { placement: Matrix4; isPlaced: boolean } {
  const hips = bones.get('hips')!;
  const present = matrixIn(model, hips);
  const growth = present.getMaxScaleOnAxis() / matrices.get(hips)!.getMaxScaleOnAxis();
  const places = new Map(REQUIRED.map((bone) => [bone, placeOf(matrices.get(bones.get(bone)!)!)]));
  const up = Y.clone().applyQuaternion(bodyFrame(places));

  const outer = [model, ...lineage(hips, model).filter((node) => !matrices.has(node))];
  const spaces = [
    matrixIn(model, skin).multiply(skin.bindMatrix.clone().invert()),
    ...outer.map((node) => matrixIn(model, node)),
  ];
  const misfit = (space: Matrix4): number => growth / space.getMaxScaleOnAxis();
  const fits = (space: Matrix4): boolean => Math.abs(misfit(space) - 1) < 0.005;
  const score = (space: Matrix4): number =>
    Number(fits(space)) + 2 * Number(up.clone().transformDirection(space).y > 0.9);
  const miss = (space: Matrix4): number =>
    Math.abs(
      places.get('hips')!.clone().applyMatrix4(space).sub(placeOf(present)).dot(up.clone().transformDirection(space)),
    );
  const best = spaces.reduce((a, b) =>
    score(b) > score(a) || (score(b) === score(a) && miss(b) < miss(a) / 2) ? b : a,
  );
  return { placement: fits(best) ? best : best.scale(new Vector3().setScalar(misfit(best))), isPlaced: fits(best) };
}
