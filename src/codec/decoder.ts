import { describe } from '../base/index.js';
import { wrapSequence } from '../bits/index.js';
import { checkPoseLength, checkRig, type Pose, type Rig } from '../pose/index.js';
import { type DecodeCode, PlainFrameStore } from './frame-store.js';
import { POSE_SEQUENCE_BITS } from './stream/packet-header.js';

/** The packet's sequence number, which wraps at 16,384, or why it was refused. */
export type DecodeResult =
  | { readonly ok: true; readonly sequence: number }
  | { readonly ok: false; readonly code: DecodeCode };

/** What `createDecoder` takes. It needs no codec or settings, because keyframes carry those. */
export interface DecoderOptions {
  /** Decode a packet that comes after a newer one, as a jitter buffer wants. By default it is `stale`. */
  readonly acceptLate?: boolean;
}

/** The receiving end of one avatar's stream. */
export interface Decoder {
  /** Writes the packet's pose into `out`. A refused packet changes neither `out` nor the decoder, and never throws. */
  decode(packet: Uint8Array, out: Pose): DecodeResult;
  /** Forgets the stream, for a sender that has started again. */
  reset(): void;
}

/** Creates a decoder for packets of either codec. */
export function createDecoder(rig: Rig, options: DecoderOptions = {}): Decoder {
  const store = new PlainFrameStore(checkRig(rig), { acceptLate: options.acceptLate });
  return {
    decode(packet, out) {
      if (packet?.BYTES_PER_ELEMENT !== 1) throw new TypeError(`packet must be a Uint8Array, got ${describe(packet)}`);
      checkPoseLength(rig, out, 'out');
      const code = store.accept(packet);
      if (code) return { ok: false, code };
      store.restore(store.accepted, out);
      return { ok: true, sequence: wrapSequence(store.accepted, POSE_SEQUENCE_BITS) };
    },
    reset: () => store.clear(),
  };
}
