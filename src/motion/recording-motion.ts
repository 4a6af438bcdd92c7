import { AnimationClip, type Bone, Group } from 'three';
import type { Rig } from '../pose/index.js';
import { type Recording, sampleTrack } from '../recording/index.js';
import type { Motion, MotionClip, MotionOptions } from './motion.js';
import { createNodeNamer } from './node-names.js';
import { boneTracks, checkBoneCount, createBones } from './rig-bones.js';
import { startAt } from './scene-motion.js';
import { trackKeys } from './track-keys.js';

/** A recording as motion: a clip for each track, and one skeleton for each rig. */
export function recordingMotion({ tracks, warning }: Recording, options: MotionOptions): Omit<Motion, 'format'> {
  if (!tracks[0]) throw new Error(warning ?? 'it holds no pose');
  checkBoneCount([...new Set(tracks.map(({ rig }) => rig))]);
  const notes = warning ? [warning] : [];
  if ((options.metresPerUnit ?? 1) !== 1) notes.push('the given unit was not used: a .pose file is always in metres');
  const scene = new Group();
  const nameNode = createNodeNamer();
  const skeletons = new Map<Rig, Bone[]>();
  const clips = tracks.map((track): MotionClip => {
    const { id, rig, startMs } = track;
    if (!skeletons.has(rig)) skeletons.set(rig, createBones(rig, scene, nameNode));
    const wholeSeconds = (track.timeMsOf(track.frameCount - 1) - startMs) / 1000;
    const skipSeconds = Math.min(options.skipSeconds ?? 0, wholeSeconds);
    const createAnimation = (): AnimationClip => {
      const keys = trackKeys(track, startMs);
      const moves = skeletons.get(rig)!.flatMap(({ name }, bone) => boneTracks(rig, keys, bone, name));
      return startAt(new AnimationClip(id, wholeSeconds, moves), skipSeconds);
    };
    let animation: AnimationClip | undefined;
    return {
      name: id,
      rig,
      durationSeconds: wholeSeconds - skipSeconds,
      get animation() {
        return (animation ??= createAnimation());
      },
      sample: (rate = 30) => sampleTrack(track, rate, skipSeconds),
    };
  });
  scene.updateMatrixWorld(true);
  return { rig: tracks[0].rig, scene, clips, units: { metresPerUnit: 1, reason: 'a .pose file is in metres' }, notes };
}
