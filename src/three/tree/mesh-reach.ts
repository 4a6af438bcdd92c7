import {
  type BufferAttribute,
  type InstancedMesh,
  Matrix4,
  type Mesh,
  type Object3D,
  type SkinnedMesh,
  Sphere,
  Vector3,
  Vector4,
} from 'three';

/** How far a mesh's vertices lie from the nodes that carry them. */
export interface Reach {
  /** For each of `carriers(mesh)`, its furthest vertex at any morph weights from 0 to 1, in that node's own units. */
  readonly radii: readonly number[];
  /** For each carrier, the most that all morph targets together move one of its vertices, in the same units. */
  readonly morphs: readonly number[];
}

/** Clones share their geometry and bind pose, so a crowd is measured once. */
const cache = /* @__PURE__ */ new WeakMap<object, Reach & { inverses: unknown }>();

/** Whether bones move a node's vertices. Helpers and games' own classes have a `skeleton` too. */
export function isSkinned(node: Object3D): node is SkinnedMesh {
  const { isSkinnedMesh, skeleton, geometry } = node as SkinnedMesh;
  return Boolean(isSkinnedMesh && skeleton && geometry.attributes.skinIndex);
}

/** The nodes that move a node's vertices: a skinned mesh's bones, or else the node itself. */
export function carriers(node: Object3D): readonly Object3D[] {
  return isSkinned(node) ? node.skeleton.bones : [node];
}

/** Measures every vertex against every bone that has any weight in it. Undefined for a node with no vertices. */
export function measureReach(node: Object3D): Reach | undefined {
  const { geometry } = node as Mesh;
  const { position, skinIndex, skinWeight } = geometry?.attributes ?? {};
  // An attribute that only the GPU holds has no `getX`.
  if (!position?.getX) return undefined;
  const skin = isSkinned(node) ? node : undefined;
  if (!skin && 'computeBoundingSphere' in node) return measureInstances(node as InstancedMesh);
  const inverses = skin?.skeleton.boneInverses;
  const known = cache.get(geometry);
  if (known && known.inverses === inverses) return known;

  const toBones = inverses?.map((inverse) => inverse.clone().multiply(skin!.bindMatrix)) ?? [new Matrix4()];
  const stretches = toBones.map((toBone) => toBone.getMaxScaleOnAxis());
  const radii = toBones.map(() => 0);
  const morphs = toBones.map(() => 0);
  const [base, centre, extent, point] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];
  const [bones, weights] = [new Vector4(), new Vector4(1, 0, 0, 0)];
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
    if (skin) bones.fromBufferAttribute(skinIndex as BufferAttribute, vertex);
    if (skin && skinWeight) weights.fromBufferAttribute(skinWeight as BufferAttribute, vertex);
    for (let influence = 0; influence < 4; influence++) {
      const bone = bones.getComponent(influence);
      if (!toBones[bone] || weights.getComponent(influence) === 0) continue;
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

/** For instanced and batched meshes. three culls by the sphere that it finds there, so that one is put back. */
function measureInstances(mesh: InstancedMesh): Reach {
  const { boundingSphere } = mesh;
  const { center } = (mesh.boundingSphere = new Sphere());
  mesh.computeBoundingSphere();
  const radius = center.length() + mesh.boundingSphere.radius;
  mesh.boundingSphere = boundingSphere;
  return { radii: [radius], morphs: [0] };
}
