export {
  createErrorMeter,
  decodeRig,
  defineRig,
  encodeRig,
  type ErrorMeter,
  type Pose,
  type Rig,
  type RigDefinition,
} from '../pose/index.js';
export {
  type CodecName,
  type CodecOptions,
  createDecoder,
  createEncoder,
  type DecodeCode,
  type Decoder,
  type DecodeResult,
  type DecoderOptions,
  type Delivery,
  type Encoder,
  type EncoderOptions,
  isKeyframe,
} from './index.js';
