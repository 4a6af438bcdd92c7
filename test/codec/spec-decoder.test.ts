import { deflateRawSync } from 'node:zlib';
import { createDecoder, decodeRig, defineRig, encodeRig } from 'posewire/codec';
import { describe, expect, it } from 'vitest';
import { listFixtures, loadFixture } from '../../fixtures/index.js';
import { createRandom } from '../../src/base/index.js';
import { PACKET_SHAPES, packetShape, poseDifferences, sendFrames } from '../support/pose-traffic.js';
import { randomMotion, randomRig } from '../support/random-motion.js';
import { keyframe, ONE_BONE, planned, repeat, steady, varint } from './forged-packets.js';
import { knifeEdgeRig } from './knife-edge-rigs.js';
import { createSpecDecoder, readRig } from './spec-decoder/index.js';

const CODECS = ['predictive', 'delta'] as const;
const DELIVERIES = ['ordered', 'acked', 'lossy'] as const;
const BOUNDS = [0.0001, 0.0005, 0.001, 0.005, 0.05];
const outcome = (result) => (result.ok ? 'ok' : result.code);

/** Feeds both decoders, and fails on the first packet that they treat differently. */
function bothDecoders(rig, label, options = {}) {
  const real = createDecoder(rig, options);
  const spec = createSpecDecoder(readRig(encodeRig(rig)), options);
  const pose = new Float32Array(rig.poseLength);
  const outcomes: string[] = [];
  function receive(bytes: ArrayLike<number>, verdict = outcome) {
    const packet = Uint8Array.from(bytes);
    const [theirs, ours] = [real.decode(packet, pose), spec.decode(packet)];
    const faults = verdict(ours) === verdict(theirs) ? [] : [`${outcome(ours)} ≠ ${outcome(theirs)}`];
    if (theirs.ok && ours.ok) {
      faults.push(...poseDifferences(rig.boneCount, ours.pose, pose));
      if (ours.sequence % 16_384 !== theirs.sequence) faults.push(`sequence ${ours.sequence} ≠ ${theirs.sequence}`);
    }
    if (faults.length > 0) expect.fail(`${label}, packet ${Buffer.from(packet).toString('hex')}: ${faults[0]}`);
    outcomes.push(outcome(theirs));
    return theirs;
  }
  return { receive, outcomes, accepted: () => outcomes.filter((each) => each === 'ok').length };
}

function randomCase(seed, codec, mostBones, frameCount) {
  const traits = { radii: seed % 2, restScales: seed % 4 === 1, scales: seed % 4 === 2, weights: seed % 7 };
  const rig = randomRig(seed, 1 + ((7 * seed) % mostBones), traits);
  const maxError = BOUNDS[seed % 5];
  const frames = randomMotion(rig, seed, frameCount, {
    wild: seed % 8 < 5,
    reach: 3e6 * maxError,
    scaling: rig.scales,
  });
  return { rig, frames, options: { codec, delivery: DELIVERIES[seed % 3], ...(codec !== 'delta' && { maxError }) } };
}

describe.each(CODECS)('a decoder written from the format pages agrees on %s', (codec) => {
  it.each(listFixtures())('for the %s fixture', (name) => {
    const { rig, frames } = loadFixture(name);
    for (const delivery of DELIVERIES) {
      const both = bothDecoders(rig, delivery);
      sendFrames(
        rig,
        frames.slice(0, 40),
        { codec, delivery },
        { loss: 0.1, ackFrames: 2, ackJitter: 3 },
        both.receive,
      );
      expect(both.accepted()).toBeGreaterThan(10);
    }
  });

  it('for random rigs, over links that lose, delay and double packets', () => {
    const [shapes, outcomes] = [new Set(), new Set()];
    for (let seed = 0; seed < 30; seed++) {
      const { rig, frames, options } = randomCase(seed, codec, 16, 90);
      const both = bothDecoders(rig, `seed ${seed}`, { acceptLate: seed % 4 < 2 });
      const link = {
        seed,
        loss: 0.15,
        lateness: 0.2,
        ackFrames: seed % 7,
        ackJitter: seed % 5,
        ackEvery: 1 + (seed % 2),
      };
      sendFrames(rig, frames, options, link, (packet) => {
        const result = both.receive(packet);
        outcomes.add(outcome(result));
        if (result.ok) shapes.add(packetShape(packet));
        return result;
      });
    }
    expect(outcomes).toEqual(new Set(['ok', 'stale', 'missing-reference']));
    if (codec === 'predictive') expect(shapes).toEqual(PACKET_SHAPES);
  });

  it.each(DELIVERIES)('across a sequence wrap, %s', (delivery) => {
    const rig = randomRig(3, 2);
    const frames = [...Array(16_340).fill(rig.rest), ...randomMotion(rig, 3, 100)];
    const both = bothDecoders(rig, delivery);
    let sent = 0;
    sendFrames(rig, frames, { codec, delivery }, { ackFrames: 2 }, (packet) =>
      sent++ < 16_340 ? { ok: false, code: 'unheard' } : both.receive(packet),
    );
    expect(both.outcomes.slice(-70)).toEqual(Array(70).fill('ok'));
  });

  it('on every truncation and on a trailing byte', () => {
    for (let seed = 0; seed < 12; seed++) {
      const { rig, frames, options } = randomCase(seed, codec, 4, 14);
      const both = bothDecoders(rig, `seed ${seed}`);
      sendFrames(rig, frames, options, { seed }, (packet) => {
        for (let length = 0; length < packet.length; length++) both.receive(packet.subarray(0, length));
        both.receive([...packet, 0]);
        return both.receive(packet);
      });
      expect(both.accepted()).toBe(frames.length);
    }
  });

  it('on damaged packets, and on those that follow', () => {
    const damagedOutcomes = new Set();
    for (let seed = 0; seed < 30; seed++) {
      const random = createRandom(seed);
      const { rig, frames, options } = randomCase(seed, codec, 5, 40);
      const both = bothDecoders(rig, `seed ${seed}`, { acceptLate: seed % 4 < 2 });
      sendFrames(rig, frames, options, { seed, loss: 0.1 }, (packet) => {
        for (let tries = 0; tries < 3; tries++) {
          const damaged = packet.slice();
          damaged[Math.floor(random() * packet.length)] ^= 1 << (8 * random());
          // Damage can break two rules at once, and then either code will do.
          damagedOutcomes.add(outcome(both.receive(damaged, (result) => result.ok)));
        }
        return both.receive(packet);
      });
    }
    // Damage only now and then names the codec for clips.
    damagedOutcomes.delete('needs-clips');
    expect(damagedOutcomes).toEqual(
      new Set(['ok', 'malformed', 'stale', 'missing-reference', 'wrong-rig', 'wrong-version']),
    );
  });
});

describe('the lattice of the format pages', () => {
  it('is the same where the last bit of a double decides it', () => {
    for (let seed = 0; seed < 100; seed++) {
      const rig = knifeEdgeRig(seed);
      const both = bothDecoders(rig, `seed ${seed}`);
      sendFrames(rig, randomMotion(rig, seed, 2), { maxError: BOUNDS[seed % 5] }, {}, both.receive);
      expect(both.accepted()).toBe(2);
    }
  });

  it('is the same at each refinement that growing bones bring', () => {
    const rig = randomRig(5, 6, { chain: true, scales: true, radii: true });
    const frames = randomMotion(rig, 5, 90);
    frames.forEach((pose, frame) => pose.fill(1.2 ** Math.floor(frame / 4), rig.scaleOffset, rig.scaleOffset + 3));
    const spec = createSpecDecoder(readRig(encodeRig(rig)));
    const both = bothDecoders(rig, 'growing');
    const refinements = new Set();
    sendFrames(rig, frames, {}, {}, (packet) => {
      refinements.add(spec.decode(packet).refinement);
      return both.receive(packet);
    });
    expect(both.accepted()).toBe(90);
    expect(refinements.size).toBeGreaterThan(3);
  });
});

describe('the receiving steps of the format pages', () => {
  it('hold for any order of headers, codecs and settings', () => {
    for (let seed = 0; seed < 300; seed++) {
      const random = createRandom(seed);
      const pick = (...choices) => choices[Math.floor(random() * choices.length)];
      const upTo = (most) => Math.floor(random() * (most + 1));
      const setting = () => (seed % 4 < 2 ? 0 : pick(0, 0, 100, 100, 100, 50_000, pick(99, 50_001)));
      const plan = () => ({ age: pick(1, 1, 2, upTo(63)), shape: pick(0, upTo(3)), gap: upTo(2), count: upTo(3) });
      const single = (at) => pick(keyframe(at, setting()), planned(at, plan(), setting()), steady(at, setting()));
      const both = bothDecoders(ONE_BONE, `seed ${seed}`, { acceptLate: seed % 2 === 0 });
      let sequence = pick(0, 100, 16_380, 40_000);
      for (let count = 0; count < 30; count++) {
        const leap = pick(upTo(40) - 20, upTo(140) - 70, pick(-1023, -1024, 8191, 8192, -8192, 16_384));
        sequence = Math.max(1, sequence + pick(1, 1, 1, 1, 2, 0, -2, leap, leap));
        both.receive(random() < 0.2 ? repeat(sequence, single(sequence - 1), setting()) : single(sequence));
      }
    }
  });

  it.each([
    [[1, 2, 3], 'stale stale ok'],
    [[1, 2, 2, 3], 'stale stale stale ok'],
    [[5, 6, 1, 2, 3], 'stale stale stale stale ok'],
    [[975, 976, 977], 'stale stale ok'],
    [[976, 977, 978], 'stale stale stale'],
  ])('answer the stray keyframes %j after frame 2,001 with: %s', (sequences, answers) => {
    const both = bothDecoders(ONE_BONE, 'strays');
    for (const packet of [keyframe(2000), planned(2001, {}), ...sequences.map((at) => keyframe(at))])
      both.receive(packet);
    expect(both.outcomes.slice(2).join(' ')).toBe(answers);
  });
});

describe('a rig read by the format page', () => {
  it('has the hash and contents of the rig that was described', () => {
    const named = defineRig({ names: ['', '腰🦴'], parents: [-1, -1], rest: [...ONE_BONE.rest, ...ONE_BONE.rest] });
    const big = randomRig(1, 1024, { radii: true, restScales: true, weights: 1024 });
    for (const rig of [named, big, loadFixture('walk').rig]) {
      const { bones, hash, hasScales, weightNames, restWeights } = readRig(encodeRig(rig));
      expect([hash, hasScales, weightNames]).toEqual([rig.hash, rig.scales, rig.weights]);
      expect(bones.map(({ name, parent, radius }) => [name, parent, radius])).toEqual(
        rig.names.map((name, bone) => [name, rig.parents[bone], rig.radii[bone]]),
      );
      const places = bones.flatMap((bone) => [...bone.position, ...bone.rotation]);
      const scales = hasScales ? bones.flatMap((bone) => bone.scale) : [];
      expect([...places, ...scales, ...restWeights]).toEqual([...rig.rest]);
    }
  });

  function description({ name = [97], parent = 0, radius = 0, x = 0, w = 1, scale = 1, inside = [], after = [] }) {
    const floats = new Uint8Array(Float32Array.of(radius, x, 0, 0, 0, 0, 0, w, scale, 1, 1).buffer);
    const canonical = Uint8Array.of(1, 0, 1, ...varint(name.length), ...name, parent, ...floats, ...inside);
    const deflated = deflateRawSync(canonical);
    return Uint8Array.of(...varint(canonical.length), ...varint(deflated.length), ...deflated, ...after);
  }

  it('is accepted at each limit', () => {
    const bytes = description({ name: Array(255).fill(97), radius: 1000, scale: -1e9 });
    expect(readRig(bytes).hash).toBe(decodeRig(bytes)!.hash);
  });

  it.each([
    { name: Array(256).fill(97) },
    { name: [255] },
    { parent: 1 },
    { radius: 1001 },
    { x: NaN },
    { w: 0 },
    { scale: 1.001e9 },
    { inside: [0] },
    { after: [0] },
  ])('is refused when the library refuses it: case %#', (fault) => {
    expect(decodeRig(description(fault))).toBeUndefined();
    expect(() => readRig(description(fault))).toThrow(expect.objectContaining({ code: 'malformed' }));
  });
});
