import fc from 'fast-check';
import { createStreamFramer } from 'posewire/net';
import { expect, test } from 'vitest';

test('gives back the same packets however the stream is cut', () => {
  const anyPackets = fc.array(fc.uint8Array({ maxLength: 600, size: 'max' }), { maxLength: 6 });
  fc.assert(
    fc.property(anyPackets, fc.integer({ min: 1, max: 700 }), (packets, chunkBytes) => {
      const framer = createStreamFramer();
      const stream = Buffer.concat(packets.map((packet) => framer.frame(packet)));
      const read = [];
      for (let at = 0; at < stream.length; at += chunkBytes)
        read.push(...framer.read(stream.subarray(at, at + chunkBytes))!);
      stream.fill(0);
      expect(read).toEqual(packets);
    }),
  );
});

test('takes a packet at its limit, and gives up for good on one above', () => {
  const framer = createStreamFramer(100);
  const fitting = framer.frame(new Uint8Array(100));
  expect(framer.read(fitting)).toHaveLength(1);
  expect(() => framer.frame(new Uint8Array(101))).toThrow('packet may be at most 100 bytes');
  expect(framer.read(Uint8Array.of(101, 0))).toBeUndefined();
  expect(framer.read(fitting)).toBeUndefined();
});
