export { BitReader } from './bit-reader.js';
export { BitWriter } from './bit-writer.js';
export { ByteReader, type Json } from './byte-reader.js';
export { ByteWriter, varintLength, writeVarint } from './byte-writer.js';
export { crc32 } from './checksum.js';
export { deflate, inflateExactly } from './compression.js';
export { bitsOfHalf, halfOfBits } from './half-float.js';
export { SequenceRing, unwrapSequence, wrapSequence } from './sequence.js';
export { checkText, decodeText, encodeText, truncateText } from './text.js';
