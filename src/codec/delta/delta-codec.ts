import { bitsOfHalf, deflate, halfOfBits, inflateExactly } from '../../bits/index.js';
import { LARGEST_POSE_VALUE, type Pose, type Rig } from '../../pose/index.js';
import type { Frame, FrameCodec, References } from '../frame-codec.js';
import { BONE_CHANNELS, channelCount, channelsToPose } from './channels.js';
import { floatsOf } from './delta-frame.js';

export const DELTA_ID = 0;

/** Says that the scales and weights are in the body. They are left out when all their deltas are zero. */
const HAS_EXTRAS = 0x80_0000;
const LENGTH_BYTES = 3;
/** The most that an encoder takes, with room for rounding. */
const LARGEST_CHANNEL = 2 * LARGEST_POSE_VALUE;

/**
 * Half-float keyframes and float32 deltas, deflated. A keyframe is its halves and then deltas from those, which are
 * zero but for the few channels that a half float would leave visibly wrong, such as a root far from the origin.
 */
export class DeltaCodec implements FrameCodec {
  readonly id = DELTA_ID;
  readonly setting = 0;
  readonly depth = 1;
  readonly recodes = false;
  readonly frameLength: number;
  readonly maxBodyBytes: number;
  readonly #rig: Rig;
  readonly #count: number;
  readonly #boneChannels: number;
  readonly #plain: Uint8Array;
  readonly #view: DataView;

  constructor(rig: Rig) {
    this.#rig = rig;
    this.#count = channelCount(rig);
    this.#boneChannels = BONE_CHANNELS * rig.boneCount;
    this.frameLength = 3 * this.#count;
    this.#plain = new Uint8Array(6 * this.#count);
    this.#view = new DataView(this.#plain.buffer);
    // Deflate adds 5 bytes a block to what it cannot shrink, and fflate's blocks hold at least 7,000.
    this.maxBodyBytes = LENGTH_BYTES + this.#plain.length + 5 * (2 + Math.ceil(this.#plain.length / 7000));
  }

  write(frame: Frame, references: References, out: Uint8Array, at: number): number {
    const floats = floatsOf(frame);
    const all = this.#count;
    const halves = references.count === 0 ? this.#boneChannels : 0;
    const hasExtras = floats.subarray(all + this.#boneChannels, 2 * all).some((delta) => delta !== 0);
    const count = hasExtras ? all : this.#boneChannels;
    const deltasAt = 2 * halves;
    for (let k = 0; k < halves; k++) this.#view.setUint16(2 * k, bitsOfHalf(floats[2 * all + k]!), true);
    for (let k = 0; k < count; k++) this.#view.setFloat32(deltasAt + 4 * k, floats[all + k]!, true);
    const packed = deflate(this.#plain.subarray(0, deltasAt + 4 * count));
    const lead = packed.length | (hasExtras ? HAS_EXTRAS : 0);
    for (let i = 0; i < LENGTH_BYTES; i++) out[at + i] = lead >> (8 * i);
    out.set(packed, at + LENGTH_BYTES);
    return at + LENGTH_BYTES + packed.length;
  }

  read(bytes: Uint8Array, at: number, end: number, mask: number, references: References, out: Frame): boolean {
    const lead = (bytes[at]! ^ mask) | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16);
    if ((lead & ~HAS_EXTRAS) !== end - at - LENGTH_BYTES) return false;
    const count = lead & HAS_EXTRAS ? this.#count : this.#boneChannels;
    const reference = references.count > 0 ? floatsOf(references.frames[0]) : undefined;
    const deltasAt = reference ? 0 : 2 * this.#boneChannels;
    const plain = inflateExactly(bytes.subarray(at + LENGTH_BYTES, end), deltasAt + 4 * count);
    if (!plain) return false;

    this.#plain.set(plain);
    const floats = floatsOf(out);
    for (let k = 0; k < this.#count; k++) {
      const base = reference ? reference[k]! : this.#keyframeBase(k);
      floats[k] = base + (k < count ? this.#view.getFloat32(deltasAt + 4 * k, true) : 0);
      if (!(Math.abs(floats[k]!) <= LARGEST_CHANNEL)) return false;
    }
    return true;
  }

  restore(frame: Frame, out: Pose): void {
    channelsToPose(this.#rig, floatsOf(frame), out);
  }

  #keyframeBase(channel: number): number {
    if (channel < this.#boneChannels) return halfOfBits(this.#view.getUint16(2 * channel, true));
    return this.#rig.rest[channel + this.#rig.boneCount]!;
  }
}
