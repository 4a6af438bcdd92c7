import fc from 'fast-check';
import { createDecoder, createEncoder, isKeyframe } from 'posewire/codec';
import { describe, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import { FrameStore, ReferencePlanner } from '../../src/codec/index.js';
import { randomMotion, randomRig } from '../support/random-motion.js';
import { roundTrip, sameValues } from './round-trip.js';

const rig = randomRig(1, 4);
const poses = randomMotion(rig, 1, 300, { wild: true });
const out = new Float32Array(rig.poseLength);
const CODECS = ['predictive', 'delta'] as const;
const DELIVERIES = ['ordered', 'acked', 'lossy'] as const;

/** A sender that remembers the pose that each packet must give. */
function createSender(options) {
  const encoder = createEncoder(rig, options);
  let count = 0;
  return Object.assign(
    () => {
      const packet = encoder.encode(poses[count++ % poses.length]!);
      const expected = new Float32Array(rig.poseLength);
      encoder.restore(expected);
      return { packet, expected };
    },
    { encoder },
  );
}

/** The code, or 'ok' once the pose has been checked. A refusal must leave `out` alone. */
function deliver(decoder, { packet, expected }, encoder?) {
  const before = out.slice();
  const result = decoder.decode(packet, out);
  if (!sameValues(out, result.ok ? expected : before)) throw new Error(`wrong pose after ${JSON.stringify(result)}`);
  if (result.ok) encoder?.acknowledge(result.sequence);
  return result.ok ? 'ok' : result.code;
}

describe.each(CODECS)('a %s stream', (codec) => {
  it.each(DELIVERIES)(
    'gives the right pose or a code under loss, repeats and reordering, and recovers: %s',
    (delivery) => {
      const survives = fc.property(fc.nat(), fc.boolean(), (seed, acceptLate) => {
        const random = createRandom(seed);
        const send = createSender({ codec, delivery });
        const decoder = createDecoder(rig, { acceptLate });
        const due: (() => void)[][] = Array.from({ length: 500 }, () => []);
        const later = (tick: number, work: () => void) => due[tick + Math.floor(random() ** 6 * 90)]!.push(work);
        for (let tick = 0; tick < 500; tick++) {
          if (tick < 250) {
            const sent = send();
            const acks = {
              acknowledge: (sequence) => random() < 0.7 && later(tick + 100, () => send.encoder.acknowledge(sequence)),
            };
            const quickAcks = random() < 0.8 ? send.encoder : acks;
            for (let copies = random() < 0.25 ? 0 : random() < 0.25 ? 2 : 1; copies > 0; copies--) {
              later(
                tick,
                () =>
                  deliver(decoder, sent, quickAcks) === 'missing-reference' &&
                  random() < 0.1 &&
                  send.encoder.requestKeyframe(),
              );
            }
          }
          for (const work of due[tick]!) work();
        }
        if (delivery === 'ordered') send.encoder.requestKeyframe();
        const codes = Array.from({ length: 30 }, () => deliver(decoder, send(), send.encoder));
        expect(codes.slice(delivery === 'lossy' ? 10 : 0)).not.toContain('missing-reference');
        expect(codes.at(-1)).toBe('ok');
      });
      fc.assert(survives, { seed: 1, numRuns: 12, endOnFailure: true });
    },
  );

  it('loses only the lost packet with acked delivery, however old the acks', () => {
    for (const lag of [1, 4, 40, 70]) {
      const send = createSender({ codec, delivery: 'acked' });
      const decoder = createDecoder(rig);
      for (let i = 0; i < 200; i++) {
        if (i >= lag && (i - lag) % 5 !== 2) send.encoder.acknowledge(i - lag);
        const sent = send();
        if (i % 5 !== 2) expect(deliver(decoder, sent)).toBe('ok');
      }
    }
  });

  it('loses only the lost packet with lossy delivery, even when that is every keyframe', () => {
    const send = createSender({ codec, delivery: 'lossy' });
    const decoder = createDecoder(rig);
    const arrived = Array.from({ length: 100 }, send).filter(({ packet }) => !isKeyframe(packet));
    expect(arrived.map((sent) => deliver(decoder, sent))).toEqual(Array(90).fill('ok'));
  });

  it.each(DELIVERIES)('starts a new receiver on request, and goes on without a break: %s', (delivery) => {
    const send = createSender({ codec, delivery });
    const [early, late] = [createDecoder(rig), createDecoder(rig)];
    for (let i = 0; i < 15; i++) deliver(early, send(), send.encoder);
    expect(deliver(late, send())).toBe('missing-reference');
    send.encoder.requestKeyframe();
    for (let i = 0; i < 40; i++) {
      // An ack from the old receiver, still on its way, must not be built on.
      send.encoder.acknowledge(14);
      expect(deliver(late, send(), send.encoder)).toBe('ok');
    }
  });

  it('decodes a late packet only when asked to', () => {
    const sent = Array.from({ length: 14 }, createSender({ codec, delivery: 'lossy' }));
    for (const acceptLate of [false, true]) {
      const decoder = createDecoder(rig, { acceptLate });
      const codes = [0, 11, 13, 9, 9, 13].map((index) => deliver(decoder, sent[index]!));
      expect(codes).toEqual(['ok', 'ok', 'ok', acceptLate ? 'ok' : 'stale', 'stale', 'stale']);
    }
  });

  it('ignores acks that it does not know', () => {
    const { encoder } = createSender({ codec, delivery: 'acked' });
    encoder.encode(poses[0]!);
    for (const sequence of [1, 500, -1, 0.5, 16_384, NaN, undefined, '0']) encoder.acknowledge(sequence as number);
    expect(isKeyframe(encoder.encode(poses[1]!))).toBe(true);
  });

  it('takes a restarted sender after a reset, and a change of settings at a keyframe', () => {
    const decoder = createDecoder(rig);
    for (const sent of Array.from({ length: 9 }, createSender({ codec }))) deliver(decoder, sent);
    const again = Array.from({ length: 12 }, createSender({ maxError: 0.02, keyframeInterval: 10 }));
    expect(deliver(decoder, again[0]!)).toBe('stale');
    expect([deliver(decoder, again[10]!), deliver(decoder, again[11]!)]).toEqual(['ok', 'ok']);
    decoder.reset();
    expect(deliver(decoder, again[0]!)).toBe('ok');
  });

  it('spends no sequence number on a pose that has not changed', () => {
    const encoder = createEncoder(rig, { codec });
    const decoder = createDecoder(rig);
    const packets = [0, 0, 1, 1, 1, 2].map((index) => encoder.encodeIfChanged(poses[index]!));
    expect(packets.map((packet) => packet && decoder.decode(packet, out))).toEqual(
      [0, undefined, 1, undefined, undefined, 2].map((sequence) =>
        sequence === undefined ? undefined : { ok: true, sequence },
      ),
    );
    encoder.requestKeyframe();
    expect(isKeyframe(encoder.encodeIfChanged(poses[2]!)!)).toBe(true);
  });
});

describe('sequence numbers', () => {
  it.each(DELIVERIES)('wrap safely, and a packet from a lap ago is never taken for a new one: %s', (delivery) => {
    const send = createSender({ delivery });
    const decoder = createDecoder(rig);
    const all: ReturnType<typeof send>[] = [];
    for (let i = 0; i < 34_000; i++) {
      if (i >= 16_384 && i % 500 === 0 && deliver(decoder, all[i - 16_384]!) === 'ok')
        throw new Error(`took ${i - 16_384}`);
      all.push(send());
      if (deliver(decoder, all[i]!, send.encoder) !== 'ok') throw new Error(`refused ${i}`);
    }
    expect(decoder.decode(send().packet, out)).toEqual({ ok: true, sequence: 34_000 % 16_384 });
  });

  it.each([63, 64, 256, 8192, 9000, 16_383, 16_384])('survive an outage of %d packets', (outage) => {
    const send = createSender({});
    const decoder = createDecoder(rig);
    for (let i = 0; i < 10; i++) deliver(decoder, send());
    for (let i = 0; i < outage; i++) send();
    for (let i = 0; i < 5; i++) expect(deliver(decoder, send())).not.toBe('ok');
    send.encoder.requestKeyframe();
    for (let i = 0; i < 5; i++) expect(deliver(decoder, send())).toBe('ok');
  });

  it.each([8191, 8200, 16_000, 25_000])('tell that a keyframe is needed after an outage of %d packets', (outage) => {
    const send = createSender({});
    const decoder = createDecoder(rig);
    for (let i = 0; i < 10; i++) deliver(decoder, send());
    for (let i = 0; i < outage; i++) send();
    expect(deliver(decoder, send())).toBe('missing-reference');
  });

  it('survive a keyframe whose number was damaged', () => {
    const send = createSender({ keyframeInterval: 5 });
    const decoder = createDecoder(rig);
    for (let i = 0; i < 5; i++) deliver(decoder, send());
    const damaged = send();
    damaged.packet[9] = 100;
    expect(deliver(decoder, damaged)).toBe('ok');
    send.encoder.requestKeyframe();
    expect([deliver(decoder, send()), deliver(decoder, send())]).toEqual(['ok', 'ok']);
  });
});

it('follows a sender far behind once it has sent three keyframes, but not a lone old one', () => {
  const decoder = createDecoder(rig);
  const first = Array.from({ length: 1100 }, createSender({ delivery: 'lossy' }));
  for (const sent of first.slice(0, -1)) deliver(decoder, sent);
  expect([0, 0, 10, 1099, 20].map((index) => deliver(decoder, first[index]!))).toEqual([
    'stale',
    'stale',
    'stale',
    'ok',
    'stale',
  ]);
  const restarted = Array.from({ length: 40 }, createSender({ delivery: 'lossy', maxError: 0.01 }));
  expect(restarted.map((sent) => deliver(decoder, sent) === 'ok')).toEqual(restarted.map((_, index) => index >= 20));
});

describe('recoding', () => {
  it.each([1, 2, 3, 7])('gives a receiver of every %d frames exactly the poses of the source', (every) => {
    const store = new FrameStore(rig, { keepAll: true });
    const planner = new ReferencePlanner('ordered');
    const decoder = createDecoder(rig);
    roundTrip(rig, poses, { delivery: 'lossy' }).forEach(({ packet, shown }, sequence) => {
      expect(store.accept(packet)).toBeUndefined();
      if (sequence % every !== 0 || sequence % 50 === 42) return;
      const plan = planner.plan(sequence);
      planner.commit(sequence, plan);
      expect(deliver(decoder, { packet: store.recode(sequence, plan), expected: shown })).toBe('ok');
    });
  });

  it('is not offered for delta', () => {
    const store = new FrameStore(rig);
    store.accept(createEncoder(rig, { codec: 'delta' }).encode(poses[0]!));
    expect([store.recodes, store.recode(0, 0)]).toEqual([false, undefined]);
  });
});
