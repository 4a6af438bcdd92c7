import {
  basePose,
  type Clip,
  defineClip,
  ENTRY_LENGTH,
  keyOf,
  type Mix,
  type MixEntry,
  type MixSource,
  PackedMix,
  TURN,
  widthOf,
} from '../../../src/clip/index.js';
import type { Pose, Rig } from '../../../src/pose/index.js';

/** A short clip with steps, constant tracks and wide turns. Some of its tracks are for what a small rig lacks. */
export function sampleClip(random: () => number): Clip {
  const duration = random() < 0.1 ? 0 : 2 * random();
  const times = [0];
  while (random() < 0.85) times.push(times.at(-1)! + (random() < 0.15 ? 0 : 0.3 * random()));
  const tracks = [0, 1, 2, 3].flatMap((kind) =>
    [0, 1, 2, 3, 5, 900].flatMap((index) => {
      if (random() < 0.5) return [];
      const size = random() < 0.3 ? 0 : kind === TURN ? random() ** 2 : 0.1;
      const first = Array.from({ length: widthOf(kind) }, () => 0.5 + random());
      return [{ kind, index, values: times.flatMap(() => first.map((value) => value + size * (random() - 0.5) * 4)) }];
    }),
  );
  return defineClip({ duration, times, stepBits: [15, 13, 13, 11], tracks })!;
}

/**
 * A restless mixer, and a game that meddles with its result. Each call gives the next frame: entries come, go, fade,
 * warp and jump, the clock stumbles, and bones are taken over and handed back.
 */
export function sampleMixer(
  rig: Rig,
  clips: readonly Clip[],
  random: () => number,
): () => { mix: Mix; timeMs: number; pose: Pose } {
  const below = (limit: number): number => Math.floor(random() * limit);
  const entries: { -readonly [Key in keyof MixEntry]: MixEntry[Key] }[] = [];
  const packed = new PackedMix();
  const taken = new Set<number>();
  let [time, timeMs, drift] = [1000 * random(), 0, 0];
  return () => {
    const seconds = random() < 0.8 ? 1 / 30 : 0.1 * random() - 0.02;
    time += seconds;
    timeMs += 1000 / 30;
    if (random() < 0.05) drift = random() < 0.5 ? 0 : 0.01;
    if (random() < 0.08) entries.splice(below(entries.length), 1);
    if (random() < (entries.length < 2 ? 0.4 : 0.05) && entries.length < 12) {
      const entry = {
        clip: clips[below(clips.length)],
        blend: below(5) % 3,
        loop: below(3),
        time: random(),
        speed: 1,
        weight: 1,
        fade: 0,
      };
      entries.splice(below(entries.length + 1), 0, entry);
    }
    if (random() < 0.05) taken.clear();
    if (random() < 0.1) taken.add(below(rig.boneCount));

    packed.count = entries.length;
    entries.forEach((entry, i) => {
      if (random() < 0.08) entry.speed = [0, 1, -1, 3 * random()][below(4)]!;
      if (random() < 0.08) entry.fade = random() < 0.6 ? 0 : 4 * random() - 2;
      if (random() < 0.02) entry.time = random();
      if (entry.speed % 1 !== 0) entry.speed += drift;
      entry.time += entry.speed * seconds + drift;
      entry.weight = Math.max(0.01, Math.min(entry.weight + entry.fade * seconds - drift, 1.5));
      const key = keyOf(clips.indexOf(entry.clip!), entry.blend, entry.loop, 0);
      packed.entries.set([key, entry.time, entry.speed, entry.weight], ENTRY_LENGTH * i);
    });
    const pose = rig.rest.slice();
    basePose(rig, clips, packed, pose);
    for (const bone of taken) pose.set([Math.sin(timeMs / 900), 0, 0, 0.1, 0, 0, 1], 7 * bone);
    return { mix: { time, entries }, timeMs, pose };
  };
}

/** A publication's `mix` option, and the poses that go with it on any rig. */
export interface ClipPlayer extends MixSource {
  /** The next frame's pose, with the root of `plain`. */
  pose(rig: Rig, plain: Pose): Pose;
}

export function samplePlayer(random: () => number): ClipPlayer {
  const clips = Array.from({ length: 4 }, () => sampleClip(random));
  const mixers = new Map<Rig, ReturnType<typeof sampleMixer>>();
  let mix: Mix = { time: 0, entries: [] };
  return {
    read: () => mix,
    pose(rig, plain) {
      if (!mixers.has(rig)) mixers.set(rig, sampleMixer(rig, clips, random));
      const frame = mixers.get(rig)!();
      mix = frame.mix;
      frame.pose.set(plain.subarray(0, 7));
      // Random scales multiply down a chain, and can pass the codec's range, where `send` rightly throws.
      for (let at = rig.scaleOffset; at < rig.weightOffset; at++) frame.pose[at] = Math.min(frame.pose[at]!, 2);
      return frame.pose;
    },
  };
}
