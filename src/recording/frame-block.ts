// Lossless packing of float32 poses. Each channel's bit patterns become integers that rise with the value, and are
// predicted from the frames before. What is left is split into byte planes, so that deflate finds the high bytes,
// which are mostly zero, side by side.
import { deflate, inflateExactly } from '../bits/index.js';
import type { Pose } from '../pose/index.js';
import { RECORDING_LIMITS } from './file-format.js';

/** Turns a float's bits into an integer in the same order as the floats. It is its own inverse. */
const ordered = (bits: number): number => bits ^ ((bits >> 31) & 0x7fffffff);

/** Order 1 repeats the last value, and order 2 continues its slope. Both wrap at 32 bits. */
function predict(values: Int32Array, frame: number, order: number): number {
  if (frame === 0) return 0;
  return order === 1 || frame === 1 ? values[frame - 1]! : (2 * values[frame - 1]! - values[frame - 2]!) | 0;
}

function residual(values: Int32Array, frame: number, order: number): number {
  const miss = (values[frame]! - predict(values, frame, order)) | 0;
  return (miss << 1) ^ (miss >> 31);
}

function bestOrder(values: Int32Array): number {
  let bitsSaved = 0;
  for (let frame = 2; frame < values.length; frame++) {
    bitsSaved += Math.clz32(residual(values, frame, 2)) - Math.clz32(residual(values, frame, 1));
  }
  return bitsSaved > 0 ? 2 : 1;
}

/** How many poses of `poseLength` floats one block may hold. */
export function blockCapacity(poseLength: number): number {
  return Math.min(RECORDING_LIMITS.blockFrames, Math.floor(RECORDING_LIMITS.blockFloats / poseLength));
}

/** Packs 1 to `blockCapacity` poses. */
export function packFrames(frames: readonly Pose[], poseLength: number): Uint8Array {
  const plane = frames.length * poseLength;
  const floats = new Float32Array(plane);
  frames.forEach((pose, frame) => floats.set(pose, frame * poseLength));
  const bits = new Int32Array(floats.buffer);
  const plain = new Uint8Array(poseLength + 4 * plane);
  const values = new Int32Array(frames.length);
  for (let channel = 0, at = poseLength; channel < poseLength; channel++) {
    for (let frame = 0; frame < values.length; frame++) values[frame] = ordered(bits[frame * poseLength + channel]!);
    const order = (plain[channel] = bestOrder(values));
    for (let frame = 0; frame < values.length; frame++, at++) {
      const word = residual(values, frame, order);
      for (let byte = 0; byte < 4; byte++) plain[at + byte * plane] = word >>> (8 * byte);
    }
  }
  return deflate(plain);
}

/** The poses that `packFrames` packed, end to end; undefined when the bytes are not `count` of them. */
export function unpackFrames(packed: Uint8Array, count: number, poseLength: number): Float32Array | undefined {
  const plane = count * poseLength;
  const plain = inflateExactly(packed, poseLength + 4 * plane);
  if (!plain) return undefined;
  const bits = new Int32Array(plane);
  const values = new Int32Array(count);
  for (let channel = 0, at = poseLength; channel < poseLength; channel++) {
    const order = plain[channel]!;
    if (order !== 1 && order !== 2) return undefined;
    for (let frame = 0; frame < count; frame++, at++) {
      let word = 0;
      for (let byte = 0; byte < 4; byte++) word |= plain[at + byte * plane]! << (8 * byte);
      values[frame] = predict(values, frame, order) + ((word >>> 1) ^ -(word & 1));
      bits[frame * poseLength + channel] = ordered(values[frame]!);
    }
  }
  return new Float32Array(bits.buffer);
}
