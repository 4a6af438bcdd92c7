import { Matrix4, Vector3 } from 'three';
import { BONE_LENGTH, type Pose, type Rig, turnAmount } from '../../pose/index.js';
import type { Parent, Sample } from '../../room/index.js';
import type { Stage } from './stage.js';
import { createTransform, type Transform, transformBy } from './transforms.js';
import { Glide } from './glide.js';

/** How long an avatar coasts while its parent changes, at most, and how long it then takes to settle. */
const COAST_MS = 100;
const SETTLE_MS = 300;

const end = /* @__PURE__ */ createTransform();
/** The place of the frame before. */
const last = /* @__PURE__ */ createTransform();
/** Where the avatar would be now, had it gone on as it was. */
const coasted = /* @__PURE__ */ createTransform();
const fromFrame = /* @__PURE__ */ new Matrix4();
const toFrame = /* @__PURE__ */ new Matrix4();

function readBone(rig: Rig, pose: Pose, bone: number, frame: Matrix4 | null | undefined, out: Transform): void {
  out.position.fromArray(pose, BONE_LENGTH * bone);
  out.quaternion.fromArray(pose, BONE_LENGTH * bone + 3);
  if (rig.scales) out.scale.fromArray(pose, rig.scaleOffset + 3 * bone);
  else out.scale.setScalar(1);
  if (frame) transformBy(frame, out, out);
}

/** One bone of a sample. With the frames that its two ends are relative to, it is blended in the room's space. */
export function blendBone(
  rig: Rig,
  sample: Sample,
  bone: number,
  out: Transform,
  from?: Matrix4 | null,
  to?: Matrix4 | null,
): void {
  readBone(rig, sample.from, bone, from, out);
  readBone(rig, sample.to, bone, to, end);
  out.position.lerp(end.position, sample.amount);
  out.quaternion.slerp(end.quaternion, turnAmount(out.quaternion.dot(end.quaternion), sample.amount)).normalize();
  out.scale.lerp(end.scale, sample.amount);
}

/**
 * Where a root bone is in the room. Poses are shown a little late, but a platform is where this screen has it now,
 * so stepping on or off moves an avatar by all that the platform travels in that delay. That gap is closed gradually.
 */
export class RootMotion {
  readonly place: Transform = createTransform();
  readonly #bone: number;
  readonly #velocity = new Vector3();
  /** Made at the first change of parent, which most avatars never have. */
  #glide: Glide | undefined;
  #parent: Parent = null;
  #lastMs = NaN;
  /** When the change of parent began. Infinity while there is none, and -Infinity after a jump, which must not coast. */
  #changeMs = -Infinity;

  constructor(bone: number) {
    this.#bone = bone;
  }

  /** Works out `place`. Returns false, and leaves it as it was, while this screen lacks the parent. */
  update(rig: Rig, sample: Sample, stage: Stage, peer: string, nowMs: number): boolean {
    const { fromParent, toParent, amount } = sample;
    // This may pose other avatars, which share the scratch matrices, so it is done before those are filled.
    stage.nodeOf(toParent);
    const from = fromParent && stage.frameOf(fromParent, fromFrame);
    const to = toParent === fromParent ? from : toParent && stage.frameOf(toParent, toFrame);
    if (from === undefined || to === undefined) return false;
    last.position.copy(this.place.position);
    last.quaternion.copy(this.place.quaternion);
    blendBone(rig, sample, this.#bone, this.place, from, to);

    const parent = amount < 1 ? fromParent : toParent;
    const isChanging = parent !== toParent || parent !== this.#parent;
    const elapsedMs = nowMs - this.#lastMs;
    if (sample.jumped || !(elapsedMs >= 0 && elapsedMs < SETTLE_MS)) {
      this.#changeMs = -Infinity;
      this.#glide?.stop();
      this.#velocity.setScalar(0);
    } else {
      if (!isChanging) this.#changeMs = Infinity;
      // A parent that the same player sends is shown at the same moment as this avatar, so it leaves no gap.
      else if (!stage.isOnTimeline(this.#parent, peer) || !stage.isOnTimeline(toParent, peer))
        this.#coast(elapsedMs, nowMs);
      this.#glide?.apply(this.place, nowMs);
      if (elapsedMs > 0) this.#velocity.subVectors(this.place.position, last.position).divideScalar(elapsedMs);
    }
    this.#parent = parent;
    this.#lastMs = nowMs;
    return true;
  }

  /** Starts the glide afresh in each frame of the change, so that the avatar carries on as it was going. */
  #coast(elapsedMs: number, nowMs: number): void {
    this.#changeMs = Math.min(this.#changeMs, nowMs);
    if (nowMs - this.#changeMs > COAST_MS) return;
    coasted.position.copy(last.position).addScaledVector(this.#velocity, elapsedMs);
    coasted.quaternion.copy(last.quaternion);
    (this.#glide ??= new Glide()).start(coasted, this.place, nowMs, SETTLE_MS);
  }
}
