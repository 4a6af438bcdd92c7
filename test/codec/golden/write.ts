// Wrote version-1.json. See README.md before running it.
import { writeFileSync } from 'node:fs';
import { createDecoder, encodeRig } from 'posewire/codec';
import { loadFixture } from '../../../fixtures/index.js';
import { sendFrames } from '../../support/pose-traffic.js';
import { randomMotion, randomRig } from '../../support/random-motion.js';
import { keyframe, ONE_BONE, planned, repeat, steady } from '../forged-packets.js';
import { knifeEdgeRig } from '../knife-edge-rigs.js';
import { tablesChecksum } from './tables-checksum.js';

const streams = [];
const base64 = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString('base64');

/** Starts a stream, and returns a receiver that adds each packet that it accepts. */
function record(name, codec, rig) {
  const [decoder, pose, packets] = [createDecoder(rig), new Float32Array(rig.poseLength), []];
  streams.push({ name: `${codec}: ${name}`, codec, rig: base64(encodeRig(rig)), hash: rig.hash, packets });
  return (packet) => {
    const result = decoder.decode(packet, pose);
    if (result.ok) packets.push([base64(packet), base64(pose)]);
    return result;
  };
}

function add(name, rig, frames, options, { unheard = 0, ...link } = {}) {
  const receive = record(name, options.codec ?? 'predictive', rig);
  let sent = 0;
  sendFrames(rig, frames, options, link, (packet) => (sent++ < unheard ? { ok: false } : receive(packet)));
}

const walk = loadFixture('walk');
const plain = randomRig(11, 4, { radii: true });
const full = randomRig(12, 4, { radii: true, restScales: true, weights: 4 });
const smooth = (count) => randomMotion(plain, 1, count);
const wild = (count, reach) => randomMotion(full, 2, count, { wild: true, reach, scaling: true });

for (const codec of ['predictive', 'delta']) {
  add('a walk on the mannequin', walk.rig, walk.frames.slice(0, codec === 'delta' ? 2 : 6), { codec });
  add('scales, weights and teleports', full, wild(16, 3000), { codec });
  const lossy = { codec, delivery: 'lossy', keyframeInterval: 5 };
  const acrossWrap = [...Array(16_375).fill(plain.rest), ...smooth(18)];
  add('lossy, across a wrap', plain, acrossWrap, lossy, { unheard: 16_376 });
}

add('acknowledged late', plain, smooth(20), { delivery: 'acked', maxError: 0.0001 }, { ackFrames: 4 });
add('acknowledged every other frame', plain, smooth(14), { delivery: 'acked' }, { ackFrames: 1, ackEvery: 2 });
const uneven = { loss: 0.2, ackFrames: 1, ackJitter: 4 };
add('acknowledged unevenly', full, wild(36, 1e5), { delivery: 'acked', maxError: 0.05 }, uneven);
add('at rest', plain, Array(5).fill(plain.rest), { maxError: 0.005 });

const growing = wild(24, 5);
growing.forEach((pose, frame) =>
  pose.fill([1, 5, 40, 1][Math.floor(frame / 6)], full.scaleOffset, full.scaleOffset + 3),
);
add('refined for growing bones', full, growing, {});

// Among these are rigs that other ways to rotate or to normalise would get wrong.
for (const seed of [0, 1, 2, 3, 4, 5, 6, 7, 13, 23]) {
  const rig = knifeEdgeRig(seed);
  add(`a lattice that hangs on the last bit, ${seed}`, rig, randomMotion(rig, seed, 1), {});
}

// The delta encoder needs one reference, but a decoder must follow every header.
const receive = record('every header', 'delta', ONE_BONE);
const packets = [
  repeat(1, keyframe(0)),
  planned(2, { age: 2 }),
  steady(3),
  planned(4, { age: 2, shape: 1 }),
  planned(5, { age: 3, shape: 3, gap: 2, count: 2 }),
  planned(6, { age: 2, shape: 2 }),
  planned(7, { age: 1, shape: 3, gap: 3, count: 3 }),
  repeat(9, planned(8, { age: 8 })),
];
for (const packet of packets) receive(Uint8Array.from(packet));

const text = JSON.stringify({ tablesSha256: tablesChecksum(), streams }, undefined, 2);
writeFileSync(new URL('version-1.json', import.meta.url), `${text}\n`, { flag: 'wx' });
