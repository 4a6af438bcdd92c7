import { Quaternion } from 'three';
import { createRandom } from '../../src/base/index.js';
import {
  basePose,
  defineClip,
  keyOf,
  MOVE,
  NORMAL,
  PackedMix,
  REPEAT,
  SCALE,
  TURN,
  WEIGHT,
} from '../../src/clip/index.js';
import type { Rig } from '../../src/pose/index.js';

/** A seamless loop in which most bones swing about their rest, some shift, and scales and weights pulse. */
export function randomClip(rig: Rig, seed: number, { duration = 1, keys = 25, additive = false, swing = 0.4 } = {}) {
  const random = createRandom(seed);
  const times = Array.from({ length: keys }, (_, key) => (duration * key) / (keys - 1));
  const waves = (count: number, size: number) => {
    const shapes = Array.from({ length: count }, () => [size * random(), 7 * random()]);
    return times.map((time) =>
      shapes.map(([height, phase]) => height * Math.sin((2 * Math.PI * time) / duration + phase)),
    );
  };
  const around = (at: number, count: number, size: number) =>
    waves(count, size).flatMap((row) => row.map((value, k) => value + (additive ? 0 : rig.rest[at + k])));
  const tracks = [];
  for (let bone = 1; bone < rig.boneCount; bone++) {
    const rest = additive ? new Quaternion() : new Quaternion().fromArray(rig.rest, 7 * bone + 3);
    const turns = waves(3, swing).flatMap(([x, y, z]) =>
      rest
        .clone()
        .multiply(new Quaternion(x, y, z, 1).normalize())
        .toArray(),
    );
    if (bone === 1 || random() < 0.8) tracks.push({ kind: TURN, index: bone, values: turns });
    if (random() < 0.2) tracks.push({ kind: MOVE, index: bone, values: around(7 * bone, 3, 0.05) });
    if (rig.scales && random() < 0.2)
      tracks.push({ kind: SCALE, index: bone, values: around(rig.scaleOffset + 3 * bone, 3, 0.2) });
  }
  rig.weights.forEach((_, index) =>
    tracks.push({ kind: WEIGHT, index, values: around(rig.weightOffset + index, 1, 1) }),
  );
  return defineClip({ duration, times, stepBits: [15, 13, 13, 11], tracks })!;
}

/** An entry of a mix, at full weight and speed unless told otherwise. */
export const playing = (clip, time: number, more = {}) => ({
  clip,
  time,
  blend: NORMAL,
  loop: REPEAT,
  speed: 1,
  weight: 1,
  fade: 0,
  ...more,
});

/** The pose that entries give, with nothing rounded. */
export function poseOf(rig: Rig, entries: ReturnType<typeof playing>[]) {
  const mix = new PackedMix(entries.length + 1);
  mix.count = entries.length;
  entries.forEach(({ blend, loop, time, speed, weight, fade }, i) =>
    mix.entries.set([keyOf(i, blend, loop, 0), time, speed, weight, fade], 5 * i),
  );
  const clips = entries.map(({ clip }) => clip);
  const pose = rig.rest.slice();
  basePose(rig, clips, mix, pose);
  return pose;
}

/** Cross-fades between two clips in 0.3 s, every `everySeconds`. */
export function crossFading(a, b, time: number, everySeconds = 1.01) {
  const round = Math.floor(time / everySeconds);
  const since = time - round * everySeconds;
  const [going, coming] = round % 2 === 0 ? [b, a] : [a, b];
  const entry = playing(coming, since % coming.duration);
  if (round === 0 || since >= 0.3) return [entry];
  const weight = since / 0.3;
  return [
    playing(going, (since + everySeconds) % going.duration, { weight: 1 - weight, fade: -1 / 0.3 }),
    { ...entry, weight, fade: 1 / 0.3 },
  ];
}
