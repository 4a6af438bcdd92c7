import { type ClipList, evaluatePose, LayeredPose } from '../../clip/index.js';
import type { Pose, Rig } from '../../pose/index.js';
import { type Frame, type FrameCodec, LAYERED_ID } from '../frame-codec.js';
import { type DecodeCode, type FrameStoreOptions, PlainFrameStore } from '../frame-store.js';
import type { FrameRing } from '../stream/frame-ring.js';
import { findLayeredCodec, LayeredCodec } from './layered-codec.js';

const NO_CLIPS: ClipList = [];

/** A store for every codec. It needs clips only to make a whole pose. */
export class FrameStore extends PlainFrameStore {
  readonly #rig: Rig;
  readonly #plainOnly: boolean;
  #layers: LayeredPose | undefined;

  /** With `plainOnly` it refuses a stream that is coded against clips. */
  constructor(rig: Rig, options: FrameStoreOptions & { readonly plainOnly?: boolean } = {}) {
    super(rig, options);
    this.#rig = rig;
    this.#plainOnly = options.plainOnly ?? false;
  }

  /** Whether its frames may be coded against clips. */
  get layered(): boolean {
    return this.frames?.codec.id === LAYERED_ID;
  }

  /** Writes a held frame's pose into `out`, or only its root bones if a clip is lacking. False when it is not held. */
  override restore(sequence: number, out: Pose, clips: ClipList = NO_CLIPS): boolean {
    if (!this.layered) return super.restore(sequence, out);
    const layers = (this.#layers ??= new LayeredPose(this.#rig));
    if (!this.restoreLayered(sequence, layers)) return false;
    evaluatePose(this.#rig, clips, layers, layers, 0, 0, out);
    return true;
  }

  /** Writes a held frame of any codec into `out`, which takes no clips. False when it is not held. */
  restoreLayered(sequence: number, out: LayeredPose): boolean {
    const frame = this.frames?.get(sequence);
    if (frame) restoreLayers(this.frames!.codec, frame, out);
    return frame !== undefined;
  }

  /** The frame that was accepted last, to keep for longer than the store would. */
  lendAccepted(): LentFrame {
    return new LentFrame(this.frames!, this.frames!.get(this.accepted)!);
  }

  protected override codecFor(id: number, setting: number): FrameCodec | DecodeCode {
    return id === LAYERED_ID && !this.#plainOnly
      ? (findLayeredCodec(this.#rig, setting) ?? 'malformed')
      : super.codecFor(id, setting);
  }
}

/** A frame that stays as it is until it is released, whatever its stream does meanwhile. */
export class LentFrame {
  readonly #ring: FrameRing;
  readonly #frame: Frame;

  constructor(ring: FrameRing, frame: Frame) {
    this.#ring = ring;
    this.#frame = frame;
    ring.lend(frame);
  }

  restore(out: LayeredPose): void {
    restoreLayers(this.#ring.codec, this.#frame, out);
  }

  release(): void {
    this.#ring.takeBack(this.#frame);
  }
}

function restoreLayers(codec: FrameCodec, frame: Frame, out: LayeredPose): void {
  if (codec instanceof LayeredCodec) return codec.restoreLayers(frame, out);
  codec.restore(frame, out.pose);
  out.clearMix();
}
