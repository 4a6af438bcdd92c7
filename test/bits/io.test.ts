import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import {
  BitReader,
  BitWriter,
  ByteReader,
  ByteWriter,
  deflate,
  inflateExactly,
  varintLength,
} from '../../src/bits/index.js';

describe('bytes', () => {
  it('come back as written, and any truncation fails without throwing', () => {
    const values = [fc.maxSafeNat(), fc.integer(), fc.double(), fc.float(), fc.string({ unit: 'grapheme' })] as const;
    const roundTrips = fc.property(...values, (whole, signed, double, float, text) => {
      const bytes = new ByteWriter(1).varint(whole).zigzag(signed).u32(signed).f64(double).f32(float).text(text).take();
      const read = (reader: ByteReader) => [
        reader.varint(),
        reader.zigzag(),
        reader.u32(),
        reader.f64(),
        reader.f32(),
        reader.text(),
      ];
      const reader = new ByteReader(bytes);
      expect(read(reader)).toEqual([whole, signed, signed >>> 0, double, float, text]);
      expect(reader.finished).toBe(true);
      expect(new ByteWriter().varint(whole).length).toBe(varintLength(whole));
      for (let length = 0; length < bytes.length; length++) {
        read(reader.open(bytes.subarray(0, length)));
        expect(reader.failed).toBe(true);
      }
    });
    fc.assert(roundTrips, { seed: 1 });
  });

  it('fail on a value over its limit, an endless varint and bad UTF-8', () => {
    const fails = (bytes: number[], read: (reader: ByteReader) => unknown) => {
      const reader = new ByteReader(Uint8Array.from(bytes));
      read(reader);
      return reader.failed;
    };
    expect([fails([5], (r) => r.varint(5)), fails([6], (r) => r.varint(5))]).toEqual([false, true]);
    expect(fails(Array(20).fill(255), (r) => r.varint())).toBe(true);
    expect(fails([1, 0xff], (r) => r.text())).toBe(true);
  });
});

describe('bits', () => {
  it('come back as written, also after a rewind', () => {
    const fields = fc.array(fc.tuple(fc.integer(), fc.integer({ min: 0, max: 32 })));
    const roundTrips = fc.property(fields, fields, (kept, undone) => {
      const writer = new BitWriter();
      for (const [value, width] of kept) {
        const mark = writer.bits(value, width).bitLength;
        for (const field of undone) writer.bits(...field);
        writer.rewind(mark);
      }
      const reader = new BitReader(writer.take());
      for (const [value, width] of kept) expect(reader.bits(width)).toBe((value >>> 0) % 2 ** width);
      expect(reader.finished).toBe(true);
      expect([reader.bits(8), reader.failed]).toEqual([0, true]);
    });
    fc.assert(roundTrips, { seed: 1 });
  });
});

describe('inflating', () => {
  it.each([0, 100, 300_000])('gives %d bytes only when that is exactly what there is', (size) => {
    const random = createRandom(size);
    for (const range of [4, 256]) {
      const plain = Uint8Array.from({ length: size }, () => random() * range);
      const packed = deflate(plain);
      expect(Buffer.compare(inflateExactly(packed, size)!, plain)).toBe(0);
      expect(inflateExactly(packed, size + 1)).toBeUndefined();
      if (size === 0) continue;
      expect(inflateExactly(packed, size - 1)).toBeUndefined();
      expect(inflateExactly(packed.subarray(0, packed.length - 3), size)).toBeUndefined();
    }
  });

  it('refuses a bomb', () => {
    expect(inflateExactly(deflate(new Uint8Array(8e6)), 1000)).toBeUndefined();
  });
});
