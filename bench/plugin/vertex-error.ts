import { type Mesh, type Object3D, Vector3 } from 'three';

const [here, there] = [new Vector3(), new Vector3()];

/** The furthest that any vertex of `shown` is from the same vertex of `source`, in world metres, as three skins it. */
export function worstVertexError(source: Object3D, shown: Object3D): number {
  const [sourceMeshes, shownMeshes] = [source, shown].map((object) => {
    object.updateWorldMatrix(true, false);
    object.updateMatrixWorld(true);
    return object.getObjectsByProperty('isMesh', true) as Mesh[];
  }) as [Mesh[], Mesh[]];
  if (sourceMeshes.length === 0) throw new RangeError('source has no mesh');
  let worst = 0;
  for (const mesh of sourceMeshes) {
    const twin = shownMeshes.find(({ geometry, name }) => geometry === mesh.geometry && name === mesh.name);
    if (!twin) throw new RangeError(`shown has no copy of the mesh "${mesh.name}"`);
    for (let vertex = 0; vertex < mesh.geometry.attributes.position!.count; vertex++) {
      mesh.getVertexPosition(vertex, here).applyMatrix4(mesh.matrixWorld);
      twin.getVertexPosition(vertex, there).applyMatrix4(twin.matrixWorld);
      worst = Math.max(worst, here.distanceTo(there));
    }
  }
  return worst;
}
