import { Matrix4, type Object3D, type SkinnedMesh, type Vector3 } from 'three';
import { removeScale, worldMatrix } from './transforms.js';

const matrix = /* @__PURE__ */ new Matrix4();

/** The space that poses travel in: the origin's own, in metres. Nothing else in the plugin needs to know of either. */
export class RoomSpace {
  readonly toWorld = new Matrix4();
  readonly fromWorld = new Matrix4();
  /** For nodes whose scale stays on this screen, the scale that they have in the room. */
  readonly sentScales = new Map<Object3D, Vector3>();
  readonly #origin: Object3D | undefined;
  readonly #unitsPerMetre = new Matrix4();

  constructor(origin: Object3D | undefined, metresPerUnit: number) {
    this.#origin = origin;
    this.#unitsPerMetre.makeScale(1 / metresPerUnit, 1 / metresPerUnit, 1 / metresPerUnit);
    this.toWorld.copy(this.#unitsPerMetre);
    this.fromWorld.copy(this.toWorld).invert();
  }

  /** Follows the origin to where it is now. An origin that is scaled to nothing leaves the space as it was. */
  update(): void {
    if (!this.#origin) return;
    worldMatrix(this.#origin, matrix).multiply(this.#unitsPerMetre);
    if (Math.abs(matrix.determinant()) > 0) this.fromWorld.copy(this.toWorld.copy(matrix)).invert();
  }

  /** From a node's own space, or the world's for null, to the room's. */
  matrixOf(node: Object3D | null | undefined, out: Matrix4): Matrix4 {
    const scales = this.sentScales.size > 0 ? this.sentScales : undefined;
    return worldMatrix(node, out, scales).premultiply(this.fromWorld);
  }

  /** A node's position and rotation. Its scale is left out, so that metres relative to it stay metres. */
  frameOf(node: Object3D, out: Matrix4): Matrix4 {
    return removeScale(this.matrixOf(node, out));
  }

  /**
   * The matrix that a node's local transform is relative to. `skin` is for a bone outside its mesh's tree: in detached
   * bind mode, three draws it relative to the mesh, wherever the bone itself is.
   */
  parentMatrixOf(node: Object3D, skin: SkinnedMesh | undefined, out: Matrix4): Matrix4 {
    if (skin?.bindMode !== 'detached') return this.matrixOf(node.parent, out);
    return this.matrixOf(skin, out).multiply(skin.bindMatrixInverse).multiply(worldMatrix(node.parent, matrix));
  }
}
