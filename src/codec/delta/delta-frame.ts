// A delta frame is three runs of float32: the channels, the deltas that led to them and, in a keyframe, the halves.
import type { Frame } from '../frame-codec.js';

/** The frame's bits, seen as floats. Not cached: a WeakMap's table grows to megabytes as frames come and go. */
export function floatsOf(frame: Frame): Float32Array {
  return new Float32Array(frame.buffer);
}
