import type { FrameCodec } from '../frame-codec.js';
import type { FrameRing } from './frame-ring.js';
import { lapMask, MAX_HEADER_BYTES, writeHeader, writeRepeatHeader } from './packet-header.js';
import { KEYFRAME, type ReferencePlan } from './reference-plan.js';

/** One buffer serves every stream: a packet is copied out before the next is begun. */
let scratch = /* @__PURE__ */ new Uint8Array(0);

/** No packet of this codec is longer. One that repeats a keyframe holds two frames. */
export function maxPacketBytes(codec: FrameCodec, withRepeat: boolean): number {
  return (withRepeat ? 2 : 1) * (MAX_HEADER_BYTES + codec.maxBodyBytes);
}

/** The packet that was written last, for the caller to keep. */
export function copyPacket(length: number): Uint8Array<ArrayBuffer> {
  return scratch.slice(0, length);
}

/** The packet that was written last, until the next is. */
export function viewPacket(length: number): Uint8Array {
  return scratch.subarray(0, length);
}

/**
 * Codes a held frame against the held frames that `plan` names, and returns the packet's length; 0 when one of them is
 * gone. With `repeated`, the packet also carries that one, which must be for the frame just before, its only reference.
 */
export function writePacket(
  frames: FrameRing,
  rigHash: number,
  sequence: number,
  plan: ReferencePlan,
  repeated?: Uint8Array,
): number {
  const { codec } = frames;
  const frame = frames.get(sequence);
  const references = frames.references(sequence, plan);
  if (!frame || !references) return 0;
  if (scratch.length < maxPacketBytes(codec, true)) scratch = new Uint8Array(maxPacketBytes(codec, true));

  const at = repeated
    ? writeRepeatHeader(scratch, sequence, repeated)
    : writeHeader(scratch, sequence, plan, codec, rigHash);
  const end = codec.write(frame, references, scratch, at);
  if (plan !== KEYFRAME) scratch[at]! ^= lapMask(sequence);
  return end;
}
