import { type InstancedMesh, Matrix4, type Mesh, type Object3D, type SkinnedMesh, Vector3 } from 'three';

/** How far a mesh's vertices lie from the nodes that carry them. */
export interface Reach {
  /** For each of `carriers(mesh)`, its furthest vertex at any morph weights from 0 to 1, in that node's own units. */
  readonly radii: Float64Array;
  /** For each carrier, the most that all morph targets together move one of its vertices, in the same units. */
  readonly morphs: Float64Array;
}

/** Clones share their geometry and bind pose, so a crowd is measured once. */
const cache = /* @__PURE__ */ new WeakMap<object, Reach & { inverses: unknown }>();

const isSkinned = (node: Object3D): node is SkinnedMesh =>
  Boolean((node as SkinnedMesh).skeleton && (node as Mesh).geometry?.attributes?.skinIndex);

/** The nodes that move a node's vertices: a skinned mesh's bones, or else the node itself. */
export function carriers(node: Object3D): readonly Object3D[] {
  return isSkinned(node) ? node.skeleton.bones : [node];
}

/** Measures every vertex against every bone that has any weight in it. Undefined for a node with no vertices. */
export function measureReach(node: Object3D): Reach | undefined {
  const { geometry } = node as Mesh;
  const { position, skinIndex, skinWeight } = geometry?.attributes ?? {};
  if (!position) return undefined;
  if ((node as InstancedMesh).isInstancedMesh) {
    (node as InstancedMesh).computeBoundingSphere();
    const { center, radius } = (node as InstancedMesh).boundingSphere!;
    return { radii: Float64Array.of(center.length() + radius), morphs: Float64Array.of(0) };
  }
  const skin = isSkinned(node) ? node : undefined;
  const inverses = skin?.skeleton.boneInverses;
  const known = cache.get(geometry);
  if (known && known.inverses === inverses) return known;

  const toBones = inverses?.map((inverse) => inverse.clone().multiply(skin!.bindMatrix)) ?? [new Matrix4()];
  const stretches = toBones.map((toBone) => toBone.getMaxScaleOnAxis());
  const radii = new Float64Array(toBones.length);
  const morphs = new Float64Array(toBones.length);
  const [base, centre, extent, point] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];
  for (let vertex = 0; vertex < position.count; vertex++) {
    // The morph targets can put the vertex anywhere in a box, with this centre and half of this extent either way.
    centre.copy(base.fromBufferAttribute(position, vertex));
    extent.setScalar(0);
    for (const target of geometry.morphAttributes.position ?? []) {
      point.fromBufferAttribute(target, vertex);
      if (!geometry.morphTargetsRelative) point.sub(base);
      centre.addScaledVector(point, 0.5);
      extent.add(point.set(Math.abs(point.x), Math.abs(point.y), Math.abs(point.z)));
    }
    for (let influence = 0; influence < (skin ? 4 : 1); influence++) {
      const bone = skin ? skinIndex!.getComponent(vertex, influence) : 0;
      if (!toBones[bone] || (skin && skinWeight?.getComponent(vertex, influence) === 0)) continue;
      const morph = extent.length() * stretches[bone]!;
      const radius = point.copy(centre).applyMatrix4(toBones[bone]).length() + morph / 2;
      if (radius > radii[bone]!) radii[bone] = radius;
      if (morph > morphs[bone]!) morphs[bone] = morph;
    }
  }
  const reach = { radii, morphs, inverses };
  cache.set(geometry, reach);
  return reach;
}
