import type { Frame, References } from '../../src/codec/frame-codec.js';
import { PredictiveCodec } from '../../src/codec/predictive/predictive-codec.js';
import { PredictiveQuantizer } from '../../src/codec/predictive/predictive-quantizer.js';
import type { Pose, Rig } from '../../src/pose/index.js';

/** One file's poses at 30 Hz. */
export interface Motion {
  readonly name: string;
  readonly rig: Rig;
  readonly poses: readonly Pose[];
}

/** A motion quantised at one bound. */
export interface Stream {
  readonly rig: Rig;
  readonly micrometres: number;
  readonly frames: readonly Frame[];
  /** How much each of its frames counts, so that a long file does not drown the short ones. */
  readonly weight: number;
}

/** A way of choosing references, and how much it counts: count, age, gap, weight. */
export type Situation = readonly [number, number, number, number];

export function referencesAt(frames: readonly Frame[], index: number, [most, age, gap]: Situation): References {
  const count = index < age ? 0 : Math.min(most, 1 + Math.floor((index - age) / Math.max(gap, 1)));
  const at = (i: number): Frame => frames[Math.max(0, index - age - i * gap)]!;
  return { count, age, gap, frames: [at(0), at(1), at(2)] };
}

export function quantize({ rig, poses }: Motion, micrometres: number, importance: number): Stream {
  const codec = new PredictiveCodec(rig, micrometres);
  const quantizer = new PredictiveQuantizer(codec);
  const none = referencesAt([codec.restFrame], 0, [0, 1, 0, 0]);
  const frames: Frame[] = [];
  for (const pose of poses) {
    const frame = new Int32Array(codec.frameLength);
    quantizer.quantize(pose, frames.at(-1), none, frame);
    frames.push(frame);
  }
  return { rig, micrometres, frames, weight: importance * Math.min(3, Math.sqrt(400 / poses.length)) };
}

/** Calls `visit` for every `stride`th frame of every stream, in every situation. */
export function eachSample(
  streams: readonly Stream[],
  situations: readonly Situation[],
  weights: readonly number[] | undefined,
  stride: number,
  visit: (codec: PredictiveCodec, frame: Frame, references: References, weight: number) => void,
): void {
  for (const { rig, micrometres, frames, weight } of streams) {
    const codec = new PredictiveCodec(rig, micrometres, weights);
    situations.forEach((situation, offset) => {
      for (let index = offset % stride; index < frames.length; index += stride) {
        visit(codec, frames[index]!, referencesAt(frames, index, situation), weight * situation[3]);
      }
    });
  }
}
