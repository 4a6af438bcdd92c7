import type { Pose } from '../pose/index.js';

/** The number in a keyframe of the codec that codes poses against clips. */
export const LAYERED_ID = 2;

/** A pose as a codec holds it: exactly what every receiver will rebuild. */
export type Frame = Int32Array;

/** The earlier frames that a packet is coded against, newest first and evenly spaced. A keyframe has none. */
export interface References {
  count: number;
  /** Sequence numbers from the newest reference to the packet. */
  age: number;
  /** Sequence numbers from each reference to the next. */
  gap: number;
  readonly frames: [Frame, Frame, Frame];
}

/** Turns one sender's poses into frames. */
export interface Quantizer {
  /**
   * Fills `out`, or throws on a pose that cannot be coded. `previous` is the sender's last frame, and `references`
   * are those that `out` will be written against. Returns false when receivers need no new frame.
   */
  quantize(pose: Pose, previous: Frame | undefined, references: References, out: Frame): boolean;
  /** Hears that the frame just quantised is being sent. */
  keep?(frame: Frame): void;
}

/** What the stream logic needs of a codec. It keeps nothing between calls, so all streams of a rig share one. */
export interface FrameCodec {
  /** The codec's number in a keyframe. */
  readonly id: number;
  /** The 16 bits of settings that a keyframe carries. */
  readonly setting: number;
  readonly frameLength: number;
  /** How many references it can use, 1 to 3. */
  readonly depth: number;
  /** Whether a frame can be written against other references than those it was quantised for. */
  readonly recodes: boolean;
  readonly maxBodyBytes: number;
  /** Writes the body at `out[at]`, and returns where it ends. No body is empty, or the start of another. */
  write(frame: Frame, references: References, out: Uint8Array, at: number): number;
  /** Reads the body at `bytes[at]` to `bytes[end]`, its first byte xored with `mask`. False when it is malformed. */
  read(bytes: Uint8Array, at: number, end: number, mask: number, references: References, out: Frame): boolean;
  restore(frame: Frame, out: Pose): void;
}
