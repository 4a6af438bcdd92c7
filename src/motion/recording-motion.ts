import { AnimationClip, type Bone, Group } from 'three';
import type { Rig } from '../pose/index.js';
import { type Recording, sampleTrack, type Track } from '../recording/index.js';
import type { Motion, MotionClip, MotionOptions } from './motion.js';
import { createNodeNamer } from './node-names.js';
import { ParentResolver } from './parent-resolver.js';
import { boneTracks, checkBoneCount, createBones } from './rig-bones.js';
import { skippedWhole, startAt } from './scene-motion.js';
import { trackKeys } from './track-keys.js';

/** A recording as motion: a clip for each track, and one skeleton for each rig. */
export function recordingMotion(recording: Recording, options: MotionOptions): Omit<Motion, 'format'> {
  const { tracks, warning } = recording;
  if (!tracks[0]) throw new Error(warning ?? 'it holds no pose');
  checkBoneCount([...new Set(tracks.map(({ rig }) => rig))]);
  const notes = warning ? [warning] : [];
  if ((options.metresPerUnit ?? 1) !== 1) notes.push('the given unit was not used: a .pose file is always in metres');
  const scene = new Group();
  const nameNode = createNodeNamer();
  const skeletons = new Map<Rig, Bone[]>();
  const parents = new ParentResolver(recording);
  const { skipSeconds = 0 } = options;
  const clips = tracks.map((track) => {
    if (!skeletons.has(track.rig)) skeletons.set(track.rig, createBones(track.rig, scene, nameNode));
    if (1000 * skipSeconds > track.endMs - track.startMs) notes.push(skippedWhole(track.id));
    return createClip(track, parents, skeletons.get(track.rig)!, skipSeconds);
  });
  scene.updateMatrixWorld(true);
  return { rig: tracks[0].rig, scene, clips, units: { metresPerUnit: 1, reason: 'a .pose file is in metres' }, notes };
}

/** Nothing is unpacked, or put into world space, until it is asked for. */
function createClip(recorded: Track, parents: ParentResolver, bones: readonly Bone[], skipSeconds: number): MotionClip {
  const { id, rig, startMs } = recorded;
  let placed: Track | undefined;
  let animation: AnimationClip | undefined;
  const track = (): Track => (placed ??= parents.inWorld(recorded));
  const wholeSeconds = (): number => (track().timeMsOf(track().frameCount - 1) - startMs) / 1000;
  const createAnimation = (): AnimationClip => {
    const keys = trackKeys(track(), startMs);
    const moves = bones.flatMap(({ name }, bone) => boneTracks(rig, keys, bone, name));
    return startAt(new AnimationClip(id, wholeSeconds(), moves), Math.min(skipSeconds, wholeSeconds()));
  };
  return {
    name: id,
    rig,
    get durationSeconds() {
      return Math.max(wholeSeconds() - skipSeconds, 0);
    },
    get animation() {
      return (animation ??= createAnimation());
    },
    sample: (rate = 30) => sampleTrack(track(), rate, skipSeconds),
  };
}
