import { encodeRig } from 'posewire/codec';
import { describe, expect, it } from 'vitest';
import { fuzz as fuzzPackets } from '../../bench/fuzz/clip-packets.js';
import { damageClip, fuzz as fuzzClips } from '../../bench/fuzz/clip.js';
import { sampleClip } from '../../bench/fuzz/support/sample-mix.js';
import { createRandom } from '../../src/base/index.js';
import { decodeClip } from '../../src/clip/index.js';
import { FrameStore } from '../../src/codec/index.js';
import { randomRig } from '../support/random-motion.js';
import { clipTraffic, looseDifferences } from './clip-traffic.js';
import { createSpecDecoder, readClip, readRig } from './spec-decoder/index.js';
import { Refusal } from './spec-decoder/refusal.js';

describe('a decoder written from the page on clips agrees', () => {
  it.each([0, 1, 2, 3, 4, 5])('on packets, whole and damaged (seed %i)', (seed) => {
    const random = createRandom(seed);
    const rig = randomRig(seed, [1, 6, 40][seed % 3], { scales: seed % 2 === 1, weights: seed });
    const { clips, send } = clipTraffic(rig, seed, 120, { delivery: ['ordered', 'acked', 'lossy'][(seed >> 1) % 3] });
    const list = Array.from({ length: 64 }, (_, index) => clips[index % 3]);
    const store = new FrameStore(rig);
    const spec = createSpecDecoder(readRig(encodeRig(rig)), { clips: list.map(({ bytes }) => readClip(bytes)) });
    const pose = rig.rest.slice();
    let accepted = 0;
    const receive = (packet: Uint8Array) => {
      const [code, result] = [store.accept(packet), spec.decode(packet)];
      expect(result.ok).toBe(!code);
      if (code) return { ok: false, code };
      accepted++;
      store.restore(store.accepted, pose, list);
      expect(looseDifferences(pose, result.pose)).toEqual([]);
      return result;
    };
    send({ seed, loss: 0.05, ackFrames: 2, ackJitter: 3 }, (packet) => {
      if (random() < 0.15) receive(packet.with(2 + Math.floor(random() * (packet.length - 2)), 256 * random()));
      expect(receive(packet.subarray(0, -1)).ok).toBe(false);
      return receive(packet);
    });
    expect(accepted).toBeGreaterThan(60);
  });

  it('on which bytes are a clip', () => {
    const random = createRandom(1);
    const verdicts = Array.from({ length: 600 }, () => {
      const bytes = damageClip(sampleClip(random), random);
      let hash;
      try {
        hash = readClip(bytes).hash;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
      expect(decodeClip(bytes)?.hash).toBe(hash);
      return hash !== undefined;
    });
    expect(new Set(verdicts)).toEqual(new Set([true, false]));
  });
});

it('survives fuzzed clips and packets', () => {
  expect([fuzzClips(1, 2000), fuzzPackets(1, 4500)]).toEqual([2000, 4500]);
});
