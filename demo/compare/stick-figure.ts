import {
  Color,
  CylinderGeometry,
  Group,
  InstancedMesh,
  type Material,
  Matrix4,
  Quaternion,
  SphereGeometry,
  Vector3,
} from 'three';
import type { Puppet } from './puppet.js';

const MAX_BONES = 1024;
const UP = new Vector3(0, 1, 0);

/** From no error to the top of the scale. */
export const ERROR_RAMP = ['#3d7bff', '#3ddc97', '#ffe14d', '#ff4d5e'];
const RAMP = ERROR_RAMP.map((colour) => new Color(colour));

/** Writes the colour of an error that is `share` of the scale. */
export function errorColour(share: number, out: Color): Color {
  const along = Math.min(share, 1) * (RAMP.length - 1);
  const index = Math.min(Math.floor(along), RAMP.length - 2);
  return out.lerpColors(RAMP[index]!, RAMP[index + 1]!, along - index);
}

const scratch = {
  from: new Vector3(),
  to: new Vector3(),
  size: new Vector3(),
  turn: new Quaternion(),
  matrix: new Matrix4(),
};

/** Draws a skeleton as balls and rods, each bone in a colour of its own. */
export class StickFigure extends Group {
  readonly #joints: InstancedMesh;
  readonly #rods: InstancedMesh;

  constructor(material: Material) {
    super();
    this.#joints = new InstancedMesh(new SphereGeometry(1, 10, 6), material, MAX_BONES);
    this.#rods = new InstancedMesh(new CylinderGeometry(0.55, 0.85, 1, 8).translate(0, 0.5, 0), material, MAX_BONES);
    for (const mesh of [this.#joints, this.#rods]) {
      this.add(Object.assign(mesh, { frustumCulled: false, castShadow: !material.transparent }));
    }
  }

  /** Takes the pose of `puppet`, whose world matrices are up to date. `thickness` is a long bone's, in metres. */
  trace(puppet: Puppet, thickness: number, colourOf: (node: number) => Color): void {
    const { from, to, size, turn, matrix } = scratch;
    const { nodes, parents } = puppet;
    this.#joints.count = this.#rods.count = Math.min(nodes.length, MAX_BONES);
    for (let index = 0; index < this.#joints.count; index++) {
      const parent = parents[index]!;
      const hangs = parent >= 0 && !puppet.marksFloor(parent);
      to.setFromMatrixPosition(nodes[index]!.matrixWorld);
      from.setFromMatrixPosition(nodes[hangs ? parent : index]!.matrixWorld);
      const length = from.distanceTo(to);
      const radius = Math.min(thickness, 0.25 * thickness + 0.11 * length);
      this.#joints.setMatrixAt(index, matrix.makeScale(radius, radius, radius).setPosition(to));
      if (length > 0) turn.setFromUnitVectors(UP, to.sub(from).divideScalar(length));
      this.#rods.setMatrixAt(index, matrix.compose(from, turn, size.set(radius, length, radius)));
      this.#joints.setColorAt(index, colourOf(index));
      this.#rods.setColorAt(index, colourOf(hangs ? parent : index));
    }
    for (const mesh of [this.#joints, this.#rods])
      mesh.instanceMatrix.needsUpdate = mesh.instanceColor!.needsUpdate = true;
  }
}
