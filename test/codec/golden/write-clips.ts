// Wrote clips-1.json. See README.md before running it.
import { writeFileSync } from 'node:fs';
import { encodeRig } from 'posewire/codec';
import { FrameStore } from '../../../src/codec/index.js';
import { randomRig } from '../../support/random-motion.js';
import { clipTraffic } from '../clip-traffic.js';

const base64 = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString('base64');

const plain = randomRig(11, 4, { radii: true, chain: true });
const full = randomRig(12, 4, { radii: true, chain: true, restScales: true, weights: 4 });
const streams = [
  ['ordered', plain, { delivery: 'ordered' }, {}],
  ['scales and weights', full, { delivery: 'ordered', maxError: 0.005 }, {}],
  ['lossy', plain, { delivery: 'lossy', keyframeInterval: 5 }, { loss: 0.1 }],
  ['acknowledged unevenly', plain, { delivery: 'acked', maxError: 0.0001 }, { loss: 0.2, ackFrames: 1, ackJitter: 4 }],
].map(([name, rig, options, link], seed) => {
  const { clips, send } = clipTraffic(rig, seed + 1, 70, options);
  const [store, pose, packets] = [new FrameStore(rig), rig.rest.slice(), []];
  send(link, (packet) => {
    const code = store.accept(packet);
    if (code) return { ok: false, code };
    store.restore(store.accepted, pose, clips);
    packets.push([base64(packet), base64(pose)]);
    return { ok: true, sequence: store.accepted };
  });
  const listed = clips.map(({ bytes, hash }) => [base64(bytes), hash]);
  return {
    name: `clips: ${name}`,
    codec: 'clips',
    rig: base64(encodeRig(rig)),
    hash: rig.hash,
    clips: listed,
    packets,
  };
});

writeFileSync(new URL('clips-1.json', import.meta.url), `${JSON.stringify({ streams }, undefined, 2)}\n`, {
  flag: 'wx',
});
