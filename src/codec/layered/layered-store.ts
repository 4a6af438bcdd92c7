import { type ClipList, evaluatePose, LayeredPose } from '../../clip/index.js';
import type { Pose, Rig } from '../../pose/index.js';
import { type FrameCodec, LAYERED_ID } from '../frame-codec.js';
import { type DecodeCode, type FrameStoreOptions, PlainFrameStore } from '../frame-store.js';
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
    if (!frame) return false;
    const { codec } = this.frames!;
    if (codec instanceof LayeredCodec) codec.restoreLayers(frame, out);
    else {
      codec.restore(frame, out.pose);
      out.clearMix();
    }
    return true;
  }

  protected override codecFor(id: number, setting: number): FrameCodec | DecodeCode {
    return id === LAYERED_ID && !this.#plainOnly
      ? (findLayeredCodec(this.#rig, setting) ?? 'malformed')
      : super.codecFor(id, setting);
  }
}
