export { createDecoder, type Decoder, type DecodeResult, type DecoderOptions } from './decoder.js';
export { createEncoder, type Encoder } from './encoder.js';
export { type CodecName, type CodecOptions, type EncoderOptions, resolveEncoderOptions } from './encoder-options.js';
export { type DecodeCode, FrameStore } from './frame-store.js';
export { WEIGHT_STEP } from './predictive/lattice.js';
export { isKeyframe, packetSequence, POSE_SEQUENCE_BITS } from './stream/packet-header.js';
export { countOf, gapOf, KEYFRAME, planOf, type ReferencePlan, WINDOW } from './stream/reference-plan.js';
export { type Delivery, ReferencePlanner } from './stream/reference-planner.js';
