import { Quaternion } from 'three';
import { describe, expect, it } from 'vitest';
import { loadFixture } from '../../fixtures/index.js';
import { createRandom } from '../../src/base/index.js';
import { ADDITIVE, CLIP_LIMITS, defineClip, LayeredPose, MOVE } from '../../src/clip/index.js';
import {
  createDecoder,
  createEncoder,
  createMixEncoder,
  FrameStore,
  KEYFRAME,
  needsClips,
  planOf,
} from '../../src/codec/index.js';
import { crossFading, playing, poseOf, randomClip } from '../support/random-clips.js';
import { probedError, randomMotion, randomRig } from '../support/random-motion.js';
import { mixStream } from './mix-stream.js';

const { rig, frames: capture } = loadFixture('leaps');
const [walk, run] = [randomClip(rig, 1, { swing: 0.15 }), randomClip(rig, 2, { duration: 0.7, swing: 0.15 })];
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const plainBytes = (poses) => {
  const encoder = createEncoder(rig);
  return sum(poses.map((pose) => encoder.encode(pose).length));
};

/** Sends `count` frames at 30 Hz, and gives each one's bytes. `alter` changes the pose after the mixer. */
function bytesOf(count: number, entriesAt, alter = (pose, _frame: number) => pose, stream = mixStream(rig)) {
  return Array.from({ length: count }, (_, frame) => {
    const entries = entriesAt(frame / 30);
    stream.play(entries, frame / 30);
    return stream.send(alter(poseOf(rig, entries), frame)).packet.length;
  });
}

describe('the bound', () => {
  it.each([1, 2, 3, 4, 5, 6, 7, 8, 9])('holds at every frame, whatever is done after the mixer (seed %i)', (seed) => {
    const random = createRandom(seed);
    const own = randomRig(seed, 4 + 3 * seed, {
      radii: true,
      restScales: seed % 3 === 0,
      scales: seed % 4 === 0,
      weights: seed % 5,
    });
    const maxError = [0.0001, 0.001, 0.02][seed % 3];
    const stream = mixStream(own, { maxError, delivery: ['ordered', 'acked', 'lossy'][Math.floor(seed / 3) % 3] });
    const [a, b, nod] = [
      randomClip(own, seed),
      randomClip(own, seed + 50),
      randomClip(own, seed + 99, { additive: true }),
    ];
    const restored = own.rest.slice();
    randomMotion(own, seed, 120, { wild: seed % 2 === 0, reach: 100, scaling: own.scales }).forEach((other, frame) => {
      const time = frame / 30 + 0.004 * random();
      const entries = [...crossFading(a, b, time), playing(nod, time % 1, { blend: ADDITIVE, weight: 0.5 })];
      const pose = poseOf(own, entries);
      // The root alone, then some bones, then all of them, and back.
      const taken = [7, 7 * 3, own.poseLength, 7][Math.floor(frame / 30)];
      pose.set(other.subarray(0, taken));
      if (frame % 17 === 0) stream.withheld[stream.withheld.size ? 'clear' : 'add']([a, nod][frame % 2]);
      stream.play(entries, time);
      const shown = stream.show(stream.send(pose));
      expect(probedError(own, pose, shown)).toBeLessThanOrEqual(maxError);
      own.weights.forEach((_, i) =>
        expect(Math.abs(shown[own.weightOffset + i] - pose[own.weightOffset + i])).toBeLessThan(1 / 511),
      );
      stream.encoder.restore(restored);
      expect(restored).toEqual(shown);
    });
  });

  it.each([
    ['that is no number', { time: NaN }],
    ['of endless weight', { weight: Infinity }],
    ['far too fast', { speed: 1e12 }],
    ['for another rig', { clip: randomClip(randomRig(1, 200, { scales: true, weights: 9 }), 1) }],
    ['not yet baked', { clip: undefined }],
  ])('holds with an entry %s', (_, fault) => {
    const stream = mixStream(rig);
    capture.slice(0, 5).forEach((pose, frame) => {
      stream.play([playing(walk, frame / 30, frame % 2 ? fault : {})], frame / 30);
      expect(probedError(rig, pose, stream.show(stream.send(pose)))).toBeLessThanOrEqual(0.001);
    });
  });

  it('holds with more clips playing than a mix has room for', () => {
    const entries = Array.from({ length: CLIP_LIMITS.mixEntries + 1 }, (_, i) => playing(i % 2 ? walk : run, i / 20));
    const stream = mixStream(rig);
    stream.play(entries, 0);
    const sent = stream.send(poseOf(rig, entries));
    expect(sent.layers.count).toBe(0);
    expect(probedError(rig, poseOf(rig, entries), stream.show(sent))).toBeLessThanOrEqual(0.001);
  });

  it('refuses a pose that is not finite, names the bone, and goes on', () => {
    const stream = mixStream(rig);
    stream.play([playing(walk, 0)], 0);
    expect(() => stream.send(rig.rest.map((value, at) => (at === 7 ? NaN : value)))).toThrow(
      /NaN in the position of bone "hips"/,
    );
    expect(stream.send(poseOf(rig, [playing(walk, 0)])).layers.count).toBe(1);
  });
});

describe('bytes', () => {
  it('are a header and one byte while a clip plays on', () => {
    expect(new Set(bytesOf(60, (time) => [playing(walk, time % 1)]).slice(5))).toEqual(new Set([3]));
  });

  it('are few through cross-fades', () => {
    expect(sum(bytesOf(150, (time) => crossFading(walk, run, time))) / 150).toBeLessThan(4.5);
  });

  it('go only on a bone that the game turns, and only while it does', () => {
    const at = 7 * rig.names.indexOf('head') + 3;
    const bytes = bytesOf(
      90,
      (time) => [playing(walk, time % 1)],
      (pose, frame) => {
        const look = new Quaternion(
          0,
          frame >= 30 && frame < 60 ? 0.3 * Math.sin(((frame - 30) * Math.PI) / 30) : 0,
          0,
          1,
        );
        new Quaternion().fromArray(pose, at).multiply(look.normalize()).toArray(pose, at);
        return pose;
      },
    );
    expect(sum(bytes.slice(30, 60)) / 30).toBeLessThan(9);
    expect(Math.max(...bytes.slice(66))).toBe(3);
  });

  it('are within 10% of the plain codec under a ragdoll, and fall again when it hands back', () => {
    const bytes = bytesOf(
      330,
      (time) => crossFading(walk, run, time, 4),
      (pose, frame) => (frame < 300 ? capture[frame] : pose),
    );
    expect(sum(bytes.slice(0, 300))).toBeLessThan(1.1 * plainBytes(capture.slice(0, 300)));
    expect(Math.max(...bytes.slice(-10))).toBe(3);
  });

  it('are about those of the plain codec while a clip is withheld', () => {
    const stream = mixStream(rig);
    stream.withheld.add(walk);
    const bytes = bytesOf(60, (time) => [playing(walk, time % 1)], undefined, stream);
    expect(sum(bytes)).toBeLessThan(
      1.02 * plainBytes(bytes.map((_, frame) => poseOf(rig, [playing(walk, frame / 30)]))),
    );
  });
});

describe('running on', () => {
  /** Drives an encoder as a publication does, and checks what a receiver shows at every pose. Returns the packets. */
  function idle(seconds: number, mixerTimeAt: (time: number) => number, alter = (pose) => pose) {
    const stream = mixStream(rig);
    let [packets, last, lastTime, isStill] = [0, undefined, 0, false];
    for (let frame = 0; frame < 30 * seconds; frame++) {
      const time = frame / 30;
      const entries = [playing(walk, ((mixerTimeAt(time) % 1) + 1) % 1)];
      const pose = alter(poseOf(rig, entries));
      stream.play(entries, time, mixerTimeAt(time));
      const packet = stream.encoder.encodeIfChanged(pose);
      if (packet || !isStill || time - lastTime >= 0.99) {
        [last, lastTime, isStill] = [packet ? stream.take(packet) : stream.send(pose), time, !packet];
        packets++;
      }
      expect(probedError(rig, pose, stream.show(last, last, 0, 1000 * (time - lastTime)))).toBeLessThanOrEqual(0.001);
    }
    return packets;
  }

  it.each([1, 0.3, -1, 0])('takes a packet a second at %f times the pace of the poses', (pace) => {
    expect(idle(4, (time) => pace * time)).toBeLessThanOrEqual(6);
  });

  it('takes a packet a second when poses fall right on the end of a loop that does not close', () => {
    const tracks = [{ kind: MOVE, index: 1, values: [0, 1, 0, 0, 1.01, 0] }];
    const open = defineClip({ duration: 0.5, times: [0, 0.5], stepBits: [15, 13, 13, 11], tracks });
    const stream = mixStream(rig);
    const changes = Array.from({ length: 120 }, (_, frame) => {
      const entries = [playing(open, (frame / 30 + 0.5 - 1e-12) % 0.5)];
      stream.play(entries, frame / 30);
      const packet = stream.encoder.encodeIfChanged(poseOf(rig, entries));
      if (!packet && frame % 30 === 1) stream.encoder.encode(poseOf(rig, entries));
      return packet;
    });
    expect(changes.filter(Boolean)).toHaveLength(1);
  });

  it('keeps the bound when the game pauses its mixer, and slows it', () => {
    expect(idle(6, (time) => Math.min(time, 1.5) + Math.max(0, time - 3) / 2)).toBeLessThan(16);
  });

  it('takes a packet a second for a ragdoll that lies still over a playing mixer', () => {
    expect(
      idle(
        5,
        (time) => time,
        () => capture[100],
      ),
    ).toBeLessThan(30);
  });

  it('stops once the game has stopped posing', () => {
    const stream = mixStream(rig);
    bytesOf(5, (time) => [playing(walk, time)], undefined, stream);
    expect(stream.encoder.runsOn).toBe(true);
    stream.encoder.halt();
    const pose = poseOf(rig, [playing(walk, 4 / 30)]);
    const sent = stream.send(pose);
    expect([stream.encoder.runsOn, sent.layers.runsOn]).toEqual([false, false]);
    expect(probedError(rig, pose, stream.show(sent, sent, 0, 5000))).toBeLessThanOrEqual(0.001);
  });
});

describe('a store without the clips', () => {
  it('recodes every frame against any references, and the frame stays the same', () => {
    const stream = mixStream(rig);
    const viewer = new FrameStore(rig, { keepAll: true });
    const plans = [KEYFRAME, planOf(1, 1, 0), planOf(2, 2, 3), planOf(3, 1, 1), planOf(3, 4, 4), planOf(1, 30, 0)];
    for (let frame = 0; frame < 150; frame++) {
      const entries = frame % 50 < 44 ? crossFading(walk, run, frame / 30) : [];
      stream.play(entries, frame / 30);
      const { layers } = stream.send(frame > 60 && frame < 80 ? capture[frame] : poseOf(rig, entries));
      const packet = stream.store.recode(frame, plans[frame % 6]) ?? stream.store.recode(frame, KEYFRAME);
      expect(viewer.accept(packet.slice())).toBeUndefined();
      const seen = new LayeredPose(rig);
      viewer.restoreLayered(frame, seen);
      expect(seen).toEqual(layers);
    }
  });

  it('restores the root, and leaves the limbs as they were', () => {
    const stream = mixStream(rig);
    stream.play([playing(walk, 0)], 0);
    const pose = poseOf(rig, [playing(walk, 0)]).fill(3, 0, 3);
    expect(stream.send(pose).layers.lacks([])).toBe(true);
    const out = new Float32Array(rig.poseLength).fill(9);
    stream.store.restore(0, out);
    expect(out[0]).toBeCloseTo(3, 3);
    expect(new Set(out.subarray(7))).toEqual(new Set([9]));
  });
});

it('is refused by a plain decoder, and with the delta codec', () => {
  const keyframe = createMixEncoder(rig).encode(rig.rest);
  expect([needsClips(keyframe), needsClips(createEncoder(rig).encode(rig.rest))]).toEqual([true, false]);
  expect(createDecoder(rig).decode(keyframe, rig.rest.slice())).toEqual({ ok: false, code: 'needs-clips' });
  expect(() => createMixEncoder(rig, { codec: 'delta' })).toThrow(/clips need the 'predictive' codec/);
});
