import { expect, it } from 'vitest';
import { ByteWriter } from '../../src/bits/index.js';
import { wrapTime } from '../../src/playout/index.js';
import * as messages from '../../src/avatar/messages.js';
import { encodePacket, PacketReader } from '../../src/broadcast/packet-format.js';
import { HELLO } from '../../src/broadcast/asks.js';

// These bytes are version 1 of docs/formats/broadcast.md, and must never change.

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex');
const bytesOf = (text: string) => Uint8Array.from(Buffer.from(text.replaceAll(' ', ''), 'hex'));

it('lays out a frame', () => {
  const frame = { wireTime: wrapTime(1000.25), still: true, teleports: 2, revision: 3, packet: Uint8Array.of(7, 8) };
  const golden = bytesOf('a3 a10f00 0708');
  expect([messages.encodePoseMessage(frame), messages.decodePoseMessage(golden)]).toEqual([golden, frame]);
});

it.each([
  [null, '00'],
  [{ anchor: 'x' }, '01 0178'],
  [{ avatar: 'x', bone: 5 }, '07 0178'],
])('lays out a description with parent %o', (parent, parentHex) => {
  const description = { revision: 300, stream: 2, rigHash: 0xf1020304, rate: 30, parent, meta: { a: 1 } };
  const golden = bytesOf(`ac02 02 040302f1 0000f041 ${parentHex} 07 7b2261223a317d`);
  expect([messages.encodeDescription(description), messages.decodeDescription(golden)]).toEqual([golden, description]);
  for (let length = 0; length < golden.length; length++) {
    expect(messages.decodeDescription(golden.subarray(0, length))).toBeUndefined();
  }
  expect(messages.decodeDescription(Uint8Array.of(...golden, 0))).toBeUndefined();
});

it('lays out an event', () => {
  const event = { sequence: 4, wireTime: 400, name: 'hi', data: [1] };
  const golden = bytesOf('04 9003 02 6869 03 5b315d');
  expect([messages.encodeEvent(event), messages.decodeEvent(golden)]).toEqual([golden, event]);
});

it('lays out a plain packet', () => {
  const frames = [1, 9].map((slot) => ({ kind: 'pose' as const, slot, body: Uint8Array.of(slot, 0xee) }));
  const golden = bytesOf('f7b1 04030201 10 02 01ee 9101 09ee');
  expect(encodePacket(new ByteWriter(), 0x01020304, frames)).toEqual(golden);

  const reader = new PacketReader();
  const read = [];
  expect(reader.open(golden)).toBe(true);
  while (reader.next())
    read.push({ kind: reader.kind, slot: reader.slot, body: golden.slice(reader.start, reader.end) });
  expect(read).toEqual(frames);
});

it('lays out a sealed packet', () => {
  expect(hex(encodePacket(new ByteWriter(), 0x01020304, [HELLO]))).toBe('f7700104030201091195ce33');
});
