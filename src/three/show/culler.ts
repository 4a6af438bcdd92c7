import { Matrix4, type Object3D, Vector3 } from 'three';
import type { Sample } from '../../room/index.js';
import { carriers, measureReach } from '../tree/mesh-reach.js';
import type { RootOf } from '../write/loose-writer.js';
import type { PoseWriter } from '../write/pose-writer.js';
import { PoseReach } from './pose-reach.js';
import type { View } from './view.js';

/** A model may reach this many times as far as it did when it was measured, by raising its arms. */
const STRETCH = 1.3;

const matrix = /* @__PURE__ */ new Matrix4();
const point = /* @__PURE__ */ new Vector3();

/** Writes an avatar's samples: whole while it may be seen, and only its place while it cannot. */
export class Culler {
  isEnabled = true;
  readonly #view: View;
  readonly #rootOf: RootOf;
  readonly #reach = new PoseReach();
  /** The writer of the last frame, and its sample if the bones were skipped. */
  #writer: PoseWriter | undefined;
  #skipped: Sample | undefined;
  /**
   * Whether something has asked for the bones since the last frame. A rider does so in every frame, so they are then
   * written even out of view.
   */
  #isWanted = false;
  /** How much further this screen's model reaches than the sender's, once that has been measured. */
  #extraMetres: number | undefined;
  /** How far the bones reached when they were last written. Undefined if the avatar was in view then. */
  #leftMetres: number | undefined;

  constructor(view: View, rootOf: RootOf) {
    this.#view = view;
    this.#rootOf = rootOf;
  }

  get hasSkipped(): boolean {
    return this.#skipped !== undefined;
  }

  write(writer: PoseWriter, object: Object3D, sample: Sample): void {
    const isNew = writer !== this.#writer;
    if (isNew) this.#extraMetres = undefined;
    this.#writer = writer;
    this.#skipped = undefined;
    writer.writeVisibility(sample);
    const mayCull = this.isEnabled && this.#view.isKnown && !isNew && !this.#isWanted;
    this.#isWanted = false;
    if (!mayCull) this.#leftMetres = undefined;
    if (mayCull && (isHidden(object) || this.#isOutOfView(writer, object, sample))) {
      this.#skipped = sample;
      writer.writePlace(sample, this.#rootOf);
    } else writer.write(sample, this.#rootOf);
  }

  /** Writes the bones that were skipped, if `writer` is still the one that skipped them. */
  catchUp(writer: PoseWriter | undefined): void {
    const sample = this.#skipped;
    this.#isWanted = true;
    if (!sample || !writer || writer !== this.#writer) return;
    this.#skipped = undefined;
    writer.write(sample, this.#rootOf);
  }

  /** Whether the avatar is out of view both as this sample has it and as its bones were last written. */
  #isOutOfView(writer: PoseWriter, object: Object3D, sample: Sample): boolean {
    const leftMetres = this.#leftMetres;
    this.#leftMetres = undefined;
    if (writer.roots.length === 0 || this.#sees(writer, 0)) return false;
    const metres = this.#reach.of(writer.rig, sample, leftMetres !== undefined);
    // The frame in which it leaves the view is still written, so that no limb is left behind in it.
    this.#leftMetres = metres;
    if (leftMetres === undefined) return false;
    this.#extraMetres ??= Math.max(STRETCH * this.#measure(writer, object) - metres, 0);
    if (this.#sees(writer, Math.max(metres, leftMetres) + this.#extraMetres)) return false;
    this.#leftMetres = leftMetres;
    return true;
  }

  #sees({ roots }: PoseWriter, metres: number): boolean {
    for (const bone of roots) if (this.#view.sees(this.#rootOf(bone).position, metres)) return true;
    return false;
  }

  /** How far the object's meshes reach from it now. A light reaches any distance. */
  #measure(writer: PoseWriter, object: Object3D): number {
    const { space } = this.#view;
    const centre = new Vector3().setFromMatrixPosition(space.matrixOf(writer.nodeOf(0), matrix));
    let metres = 0;
    object.traverse((node) => {
      if ('isLight' in node) metres = Infinity;
      const radii = measureReach(node)?.radii ?? [];
      carriers(node).forEach((carrier, index) => {
        if (!carrier || !radii[index]) return;
        const distance = point.setFromMatrixPosition(space.matrixOf(carrier, matrix)).distanceTo(centre);
        metres = Math.max(metres, distance + radii[index] * matrix.getMaxScaleOnAxis());
      });
    });
    return metres;
  }
}

function isHidden(node: Object3D | null): boolean {
  while (node?.visible) node = node.parent;
  return node !== null;
}
