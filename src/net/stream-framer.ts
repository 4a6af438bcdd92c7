import { checkInteger } from '../base/index.js';
import { MAX_PACKET_BYTES, checkBytes } from './settings.js';

/** Finds packets in a byte stream that keeps no boundaries, such as TCP. */
export interface StreamFramer {
  /** A packet behind its two-byte length, ready to write to the stream. */
  frame(packet: Uint8Array): Uint8Array<ArrayBuffer>;
  /**
   * Takes the stream's next bytes, cut anywhere, and gives the packets that they complete, which are the caller's.
   * Gives undefined from an impossible length onwards: the stream is then beyond repair, so close it.
   */
  read(chunk: Uint8Array): Uint8Array[] | undefined;
}

/**
 * Creates a framer for one stream. It holds at most one unfinished packet, of up to `maxPacketBytes`, which is 65,000
 * by default.
 */
export function createStreamFramer(maxPacketBytes: number = MAX_PACKET_BYTES): StreamFramer {
  checkInteger('maxPacketBytes', maxPacketBytes, 1, 0xffff);
  const prefix = new Uint8Array(2);
  /** Either the length prefix or the packet behind it. */
  let filling = prefix;
  let filled = 0;
  let broken = false;
  return {
    frame(packet) {
      const framed = new Uint8Array(2 + checkBytes('packet', packet, maxPacketBytes).length);
      framed[0] = packet.length;
      framed[1] = packet.length >> 8;
      framed.set(packet, 2);
      return framed;
    },
    read(chunk) {
      checkBytes('chunk', chunk, Infinity);
      const packets: Uint8Array[] = [];
      for (let at = 0; !broken;) {
        const piece = chunk.subarray(at, at + filling.length - filled);
        filling.set(piece, filled);
        filled += piece.length;
        at += piece.length;
        if (filled < filling.length) return packets;
        filled = 0;
        if (filling === prefix) {
          const length = prefix[0]! | (prefix[1]! << 8);
          broken = length > maxPacketBytes;
          if (!broken) filling = new Uint8Array(length);
        } else {
          packets.push(filling);
          filling = prefix;
        }
      }
      return undefined;
    },
  };
}
