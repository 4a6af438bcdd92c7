import { type SkinnedMesh, Sphere, Vector3 } from 'three';
import { carriers, measureReach } from '../tree/mesh-reach.js';

const point = /* @__PURE__ */ new Vector3();

/**
 * Makes a skinned mesh's bounding sphere follow its bones. three measures it once, so an avatar whose hips leave
 * their root would be culled in plain view. It is worked out when three asks, from the matrices about to be drawn.
 * `frame` counts the poses shown. Returns the function that undoes this.
 */
export function followBones(mesh: SkinnedMesh, frame: () => number): () => void {
  const radii = measureReach(mesh)?.radii ?? [];
  const balls = carriers(mesh)
    .map((bone, index) => ({ matrix: bone?.matrixWorld, radius: radii[index] ?? 0 }))
    .filter(({ matrix, radius }) => matrix && radius > 0);
  if (balls.length === 0) return () => {};

  const sphere = new Sphere();
  const centre = new Vector3();
  let measuredFrame = NaN;
  const get = (): Sphere => {
    // three asks several times a render. A raycast may ask before the matrices are updated, which the first ball shows.
    point.setFromMatrixPosition(balls[0]!.matrix);
    if (measuredFrame === frame() && point.equals(centre)) return sphere;
    measuredFrame = frame();
    centre.copy(point);
    let reach = 0;
    for (const { matrix, radius } of balls) {
      const distance = point.setFromMatrixPosition(matrix).distanceTo(centre);
      reach = Math.max(reach, distance + radius * matrix.getMaxScaleOnAxis());
    }
    return sphere.set(centre, reach).applyMatrix4(mesh.bindMatrixInverse);
  };
  Object.defineProperty(mesh, 'boundingSphere', { get, set() {}, configurable: true });
  return () => Object.defineProperty(mesh, 'boundingSphere', { value: null, writable: true });
}
