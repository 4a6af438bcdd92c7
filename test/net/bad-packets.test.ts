import { describe, expect, test } from 'vitest';
import type { ConnectionPair } from '../../bench/soak/connection-pair.js';
import { retainedBytes } from '../../bench/statistics.js';
import { ByteWriter, deflate } from '../../src/bits/index.js';
import { splitPayload } from '../../src/net/index.js';
import { addressOf, Chat, collect, Double, File, LINK_KINDS, openPair, range, Spark } from '../support/connections.js';

const [MESSAGE, RELIABLE, LARGE, ACK] = [8, 10, 11, 12];

const varints = (...values: number[]) => [...values.reduce((out, value) => out.varint(value), new ByteWriter()).take()];
const frame = (tag: number, body: number[]) => [tag].concat(varints(body.length), body);
const spark = frame(MESSAGE, [addressOf(Spark), ...Spark.encode({ n: 5 })]);

/** Hands the server packets made of the given frames, under the header that its client would use. */
function createForger(pair: ConnectionPair) {
  let header: number[] = [];
  pair.onPacket = (packet, receiver) => void (receiver === pair.server && (header = [...packet.subarray(0, 5)]));
  pair.run(1100);
  pair.onPacket = undefined;
  let sequence = 100;
  return (...frames: number[][]) => {
    const start = pair.server.ordered ? [0xfb] : [...header.slice(0, 3), ++sequence & 255, sequence >> 8];
    return pair.server.receive(new Uint8Array(start.concat(...frames)), pair.nowMs);
  };
}

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  const number = ordered ? [] : [0];

  test('a packet with one bad frame is refused whole, and counted', () => {
    const pair = openPair({ ordered });
    const forge = createForger(pair);
    const [sparks, chats] = [Spark, Chat].map((message) => collect(pair.server, message));
    const cases: [string, number[]][] = [
      ['malformed', frame(99, [])],
      ['malformed', [MESSAGE, 50, 1]],
      ['malformed', frame(RELIABLE, number)],
      ['malformed', frame(ACK, [0x00, 0x70, 0, 0, 0, 1])],
      ['bad-message', frame(MESSAGE, [120, 0])],
      ['bad-message', frame(MESSAGE, [addressOf(Spark), 255, 255, 255])],
      ['bad-message', frame(MESSAGE, [addressOf(Chat), ...Chat.encode({ n: 1 })])],
      ['bad-message', frame(RELIABLE, [...number, 2 * addressOf(Chat), 255, 255, 255])],
      ['bad-message', frame(RELIABLE, [...number, 2 * addressOf(Double), 0])],
      ['too-large', frame(0, Array(1200).fill(0))],
    ];
    for (const [code, bad] of cases) expect(forge(spark, bad), String(bad)).toBe(code);
    expect(forge()).toBe('malformed');
    for (const stray of [[], [0x7b, 0x7d], [0xf8], [0xfa, 1]]) {
      expect(pair.server.receive(Uint8Array.from(stray), pair.nowMs)).toBe('malformed');
    }
    expect(pair.server.stats.refused).toEqual({ malformed: 9, 'bad-message': 5, 'too-large': 1 });
    expect(sparks).toEqual([]);

    pair.client.send(Chat, { n: 1 });
    pair.run(100);
    expect(chats).toEqual([{ n: 1 }]);
    expect([forge(spark), sparks]).toEqual([undefined, [{ n: 5 }]]);
  });

  test('every truncation of a real packet is refused', () => {
    const pair = openPair({ ordered });
    const chats = collect(pair.server, Chat);
    pair.client.send(Chat, { n: 77 });
    pair.onPacket = (packet, receiver) => {
      const dataBytes = ordered ? 7 : 12;
      for (const length of range(dataBytes))
        expect(receiver.receive(packet.slice(0, length), pair.nowMs)).toBe('malformed');
    };
    pair.run(35);
    expect(chats).toEqual([{ n: 77 }]);
  });
});

test('a repeat, a very late packet and one from another session are refused', () => {
  const pair = openPair();
  const forge = createForger(pair);
  const held: Uint8Array[] = [];
  pair.onPacket = (packet, receiver) => receiver !== pair.server || held.push(packet) < 0;
  for (const n of range(3)) {
    pair.client.send(Spark, { n });
    pair.run(15);
  }
  pair.run(20);
  const receive = (packet: Uint8Array) => pair.server.receive(packet, pair.nowMs);
  expect(receive(held[2].with(1, held[2][1] ^ 1))).toBe('wrong-session');
  expect([receive(held[2]), receive(held[2])]).toEqual([undefined, 'stale']);
  // Up to where the second packet is the oldest of the 1,024 in the window.
  for (const _ of range(held[1][3] + 1023 - 100)) forge(spark);
  expect([receive(held[0]), receive(held[1])]).toEqual(['stale', undefined]);
});

test('segments that can never be delivered are held up to the window, and no further', () => {
  const pair = openPair();
  const forge = createForger(pair);
  const filling = Array(1160).fill(0);
  const segment = (tag: number, n: number) => frame(tag, varints(n).concat(filling));
  const before = retainedBytes();
  for (const tag of [RELIABLE, LARGE]) {
    for (let n = 1; n < 2000; n++) expect(forge(segment(tag, n))).toBe(n < 1024 ? undefined : 'malformed');
  }
  expect(retainedBytes() - before).toBeLessThan(4e6);
  expect(pair.server.state).toBe('open');
});

describe('a forged transfer', () => {
  const open = (id: number, bytes: number, inflatedBytes = 0) =>
    frame(LARGE, varints(0, id, addressOf(File), bytes, inflatedBytes, 0));

  function setUp() {
    const pair = openPair({ ordered: true, server: { maxTransferBytes: 100_000 } });
    const states: string[] = [];
    pair.server.on('progress', ({ state }) => states.push(state));
    return { forge: createForger(pair), states, refused: () => pair.server.stats.refused };
  }

  test.each([
    ['size', [open(0, 100_001), open(1, 100_000)], 1],
    ['inflated size', [open(0, 2000, 100_001), open(1, 2000, 100_000)], 1],
    ['inflation', [open(0, 10, 641), open(1, 10, 640)], 1],
    ['sum', [open(0, 60_000), open(1, 40_001), open(2, 40_000)], 2],
    ['number', range(5).map((id) => open(id, 10)), 4],
  ])('is turned down just over the limit on %s', (_, frames, admitted) => {
    const { forge, states, refused } = setUp();
    forge(...frames);
    expect([states.length, refused()]).toEqual([admitted, { 'too-large': 1 }]);
  });

  test('that inflates to more than it said fails, and nothing more from that peer is inflated', () => {
    const { forge, states, refused } = setUp();
    function send(id: number, deflated: Uint8Array, inflatedBytes: number) {
      forge(open(id, deflated.length, inflatedBytes));
      for (const part of splitPayload(id, deflated, 1000)) forge(frame(LARGE, [1, ...part]));
      return states.at(-1);
    }
    const sound = File.encode({ data: new Uint8Array(100) });
    expect(send(0, deflate(sound), sound.length)).toBe('done');
    expect(send(1, deflate(new Uint8Array(4e6)), 50_000)).toBe('failed');
    expect(send(2, deflate(sound), sound.length)).toBe('failed');
    expect(refused()).toEqual({ 'bad-message': 2 });
  });

  test('cannot grow past the size that it announced', () => {
    const { forge, states, refused } = setUp();
    forge(open(0, 10), frame(LARGE, [1, ...splitPayload(0, new Uint8Array(90_000), 1000)[0]]));
    expect([states, refused()]).toEqual([['active'], { malformed: 1 }]);
  });
});
