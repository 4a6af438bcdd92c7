import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { carriers, localTransform, measureReach, setLocalTransform } from '../three/index.js';
import type { Body } from './body.js';
import { placeOf, transformOf } from './frames.js';
import { descendants, isBelow, lineage, skinsOf } from './lineage.js';
import { Link } from './link.js';
import type { ReferencePose } from './reference-pose.js';
import type { Step } from './retargeter.js';

/** A bone that hangs on no standard bone is part of the body if it is within this share of the hips' height from one. */
const NEAR_SHARE = 0.4;

/**
 * What a model's other bones do while it shows another model's pose. Those between standard bones, and twist bones, go
 * back to rest. Those that hang outside the skeleton, as Rigify's face and palms can, follow the nearest standard bone.
 */
export function carryHelpers(body: Body, reference: ReferencePose, isFree: (node: Object3D) => boolean): Step[] {
  const { model, build } = body;
  const standard = [...build.bones.values()];
  const others = descendants(model).filter(
    (node) => reference.locals.has(node) && !standard.includes(node) && isFree(node),
  );
  const isInside = (node: Object3D): boolean => standard.some((bone) => isBelow(node, bone));
  const holdsBone = (node: Object3D): boolean => standard.some((bone) => isBelow(bone, node));

  for (const node of others.filter((each) => isInside(each) && (holdsBone(each) || /twist|roll/i.test(each.name)))) {
    const rest = transformOf(reference.locals.get(node)!);
    const { position, scale } = localTransform(node);
    // A mirrored matrix does not say which axis was flipped, so its rotation may not suit the node's own scale.
    if (Math.min(...scale, ...rest.scale) > 0)
      setLocalTransform(node, { position, quaternion: rest.quaternion, scale });
  }

  const weighted = new Set(
    skinsOf(model).flatMap((mesh) => carriers(mesh).filter((_, at) => measureReach(mesh)?.radii[at])),
  );
  const strays = others.filter((node) => weighted.has(node) && !isInside(node) && !holdsBone(node));
  const carried = strays
    .filter((node) => !lineage(node.parent, model).some((above) => strays.includes(above)))
    .flatMap((node) => {
      const matrix = reference.matrices.get(node)!;
      const distance = (bone: Object3D): number => placeOf(reference.matrices.get(bone)!).distanceTo(placeOf(matrix));
      const nearest = standard.reduce((a, b) => (distance(b) < distance(a) ? b : a));
      if (distance(nearest) * build.metresPerUnit > NEAR_SHARE * build.size) return [];
      return [fixTo(nearest, matrix, node)];
    });

  // `vrm.update` copies three-vrm's normalised bones over the real ones, so they must say the same.
  const normalised = standard.flatMap((bone) => {
    const node = others.find(({ name }) => name === `Normalized_${bone.name}`);
    return node ? [fixTo(bone, new Matrix4().copyPosition(reference.matrices.get(bone)!), node)] : [];
  });
  return [...carried, ...normalised];

  /** Keeps `node` where it would be beside `bone`, if its matrix in the reference pose were `matrix`. */
  function fixTo(bone: Object3D, matrix: Matrix4, node: Object3D): Step {
    const axes = reference.matrices.get(bone)!.clone().invert().multiply(matrix);
    const link = new Link(model, { node: bone, axes }, { node, axes: new Matrix4() });
    const [still, here] = [new Quaternion(), new Vector3()];
    return { link, write: () => link.write(still, here) };
  }
}
