import { Matrix4, Quaternion, Vector3 } from 'three';
import type { Side } from './standard-bones.js';

const [x, y, z] = [new Vector3(), new Vector3(), new Vector3()];
const basis = new Matrix4();

/** The live positions of the index, middle and little fingers' knuckles, in the frame of their hand. */
export type Knuckles = readonly [index: Vector3, middle: Vector3, little: Vector3];

/** A hand with bones in its palm can cup it. This follows how far that has turned the palm from where the wrist says. */
export class Palm {
  readonly turn = new Quaternion();
  readonly inverse = new Quaternion();
  readonly #outwards: number;
  readonly #knuckles: Knuckles;

  constructor(side: Side, knuckles: Knuckles) {
    this.#outwards = side === 'left' ? 1 : -1;
    this.#knuckles = knuckles;
  }

  update(): void {
    const [index, middle, little] = this.#knuckles;
    x.copy(middle).multiplyScalar(this.#outwards).normalize();
    y.subVectors(index, little).cross(x).normalize();
    if (y.lengthSq() === 0) this.turn.identity();
    else this.turn.setFromRotationMatrix(basis.makeBasis(x, y, z.crossVectors(x, y)));
    this.inverse.copy(this.turn).invert();
  }
}
