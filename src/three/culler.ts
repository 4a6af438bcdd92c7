import { Matrix4, type Object3D, Vector3 } from 'three';
import { BONE_LENGTH, RIG_LIMITS, type Rig } from '../pose/index.js';
import type { Sample } from '../room/index.js';
import type { RootOf } from './loose-writer.js';
import { carriers, measureReach } from './mesh-reach.js';
import type { PoseWriter } from './pose-writer.js';
import type { View } from './view.js';

/** A model may reach this many times as far as it did when it was measured, by raising its arms. */
const STRETCH = 1.3;

const matrix = /* @__PURE__ */ new Matrix4();
const point = /* @__PURE__ */ new Vector3();
/** For each bone: the length of the chain from its root, and the most that the scales down to it stretch anything. */
const lengths = /* @__PURE__ */ new Float64Array(RIG_LIMITS.bones);
const stretches = /* @__PURE__ */ new Float64Array(RIG_LIMITS.bones);

/** Writes an avatar's samples: whole while it may be seen, and only its place while it cannot. */
export class Culler {
  isEnabled = true;
  readonly #view: View;
  readonly #rootOf: RootOf;
  /** The writer of the last frame, and its sample if the bones were skipped. */
  #writer: PoseWriter | undefined;
  #skipped: Sample | undefined;
  /** Whether something has asked for the bones since the last frame, as a rider will again in this one. */
  #isWanted = false;
  /** How much further this screen's model reaches than the sender's, once that has been measured. */
  #extraMetres: number | undefined;
  /** How far the bones reach as they were left. Undefined if they were last written in view. */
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

  /** Whether neither this sample nor the bones as they were left would show. */
  #isOutOfView(writer: PoseWriter, object: Object3D, sample: Sample): boolean {
    const leftMetres = this.#leftMetres;
    this.#leftMetres = undefined;
    if (writer.roots.length === 0 || this.#sees(writer, 0)) return false;
    const metres = reachOf(writer.rig, sample);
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

/** How far from its root any vertex of a sample can be, however the bones are turned. */
function reachOf({ boneCount, parents, radii, scales, scaleOffset }: Rig, { from, to, amount }: Sample): number {
  let metres = 0;
  for (let bone = 0, at = 0; bone < boneCount; bone++, at += BONE_LENGTH) {
    const parent = parents[bone]!;
    let length = 0;
    let stretch = 1;
    if (parent >= 0) {
      const x = from[at]! + (to[at]! - from[at]!) * amount;
      const y = from[at + 1]! + (to[at + 1]! - from[at + 1]!) * amount;
      const z = from[at + 2]! + (to[at + 2]! - from[at + 2]!) * amount;
      stretch = stretches[parent]!;
      length = lengths[parent]! + stretch * Math.sqrt(x * x + y * y + z * z);
    }
    if (scales) {
      let most = 0;
      for (let k = scaleOffset + 3 * bone, end = k + 3; k < end; k++) {
        most = Math.max(most, Math.abs(from[k]! + (to[k]! - from[k]!) * amount));
      }
      stretch *= most;
    }
    lengths[bone] = length;
    stretches[bone] = stretch;
    const reach = length + stretch * radii[bone]!;
    if (reach > metres) metres = reach;
  }
  return metres;
}
