// A delta frame is three runs of float32: the channels, the deltas that led to them and, in a keyframe, the halves.
import type { Frame } from '../frame-codec.js';

const views = /* @__PURE__ */ new WeakMap<Frame, Float32Array>();

/** The frame's bits, seen as floats. */
export function floatsOf(frame: Frame): Float32Array {
  let floats = views.get(frame);
  if (!floats) views.set(frame, (floats = new Float32Array(frame.buffer)));
  return floats;
}
