import { ByteWriter } from '../../../src/bits/index.js';

/** The size of some bytes, and then those bytes as one deflate block that is not compressed, as a rig or clip has them. */
export function store(plain: Uint8Array): Uint8Array {
  const block = new ByteWriter().u8(1).u16(plain.length).u16(~plain.length).bytes(plain).take();
  return new ByteWriter().varint(plain.length).blob(block).take();
}
