import { Matrix4, type Object3D, Vector3 } from 'three';
import { RIG_LIMITS } from '../../pose/index.js';
import type { Stage } from '../space/stage.js';
import { originals } from '../tree/adapter.js';
import { carriers, measureReach } from '../tree/mesh-reach.js';
import type { NodeTree } from '../tree/node-tree.js';
import { walk } from '../tree/tree-walk.js';

/** What an object's meshes ask of its rig. All in metres. */
export interface Extents {
  /** How far from each bone its vertices lie. */
  readonly radii: number[];
  /** For each node with morph targets, the most that they move a vertex. */
  readonly morphs: Map<Object3D, number>;
}

/** Measures the meshes under `root`. Vertices of nodes that are not sent count for the nearest bone above them. */
export function measureExtents(
  root: Object3D,
  { roots, space }: Stage,
  tree: NodeTree,
  units: readonly number[],
  minRadius: number,
): Extents {
  const radii = tree.nodes.map(() => minRadius);
  const morphs = new Map<Object3D, number>();
  const [matrix, here, there] = [new Matrix4(), new Vector3(), new Vector3()];
  const measure = (mesh: Object3D): void => {
    const reach = measureReach(mesh);
    if (!reach) return;
    // An adapter that knows each mesh carries its morph targets on its stand-in, or on that of the whole model.
    const adapter = tree.adapters.find(({ joints }) => joints.has(mesh));
    const holders = adapter ? [adapter.standIn, adapter.joints.get(mesh)!] : [mesh];
    carriers(mesh).forEach((carrier, index) => {
      let owner: Object3D | null = carrier;
      while (owner && !tree.bones.has(owner)) owner = owner.parent;
      if (!owner || !reach.radii[index]) return;
      const bone = tree.bones.get(owner)!;
      let unit = units[bone]!;
      let distance = 0;
      if (tree.nodes[bone] !== carrier) {
        there.setFromMatrixPosition(space.matrixOf(owner, matrix));
        distance = here.setFromMatrixPosition(space.matrixOf(carrier, matrix)).distanceTo(there);
        unit = matrix.getMaxScaleOnAxis();
      }
      const radius = distance + reach.radii[index] * unit;
      if (radius > radii[bone]!) radii[bone] = Math.min(radius, RIG_LIMITS.radiusMetres);
      for (const node of holders) morphs.set(node, Math.max(morphs.get(node) ?? 0, reach.morphs[index]! * unit || 0));
    });
  };
  for (const top of [root, ...tree.skins.keys()]) walk(top, roots, measure);
  // A link must be as fine as the joint on it, or the joint would have to make up the difference in every pose.
  tree.parents.forEach((parent, bone) => {
    if (originals.get(tree.nodes[parent]!) === tree.nodes[bone]) radii[parent] = radii[bone]!;
  });
  return { radii, morphs };
}
