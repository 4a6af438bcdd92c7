import { AnimationClip, Group } from 'three';
import type { Rig } from '../pose/index.js';
import { type Recording, sampleTrack, type Track } from '../recording/index.js';
import type { Motion, MotionClip, MotionOptions } from './motion.js';
import { createNodeNamer } from './node-names.js';
import { ParentResolver } from './parent-resolver.js';
import { checkBoneCount, createFigure, type Figure, figureTracks } from './rig-bones.js';
import { skippedWhole, startAt } from './scene-motion.js';
import { trackKeys } from './track-keys.js';

/** A recording as motion: a clip for each track, and one skeleton for each rig. */
export function recordingMotion(recording: Recording, options: MotionOptions): Omit<Motion, 'format'> {
  const { tracks, warning } = recording;
  if (!tracks[0]) throw new Error(warning ?? 'it holds no pose');
  checkBoneCount([...new Set(tracks.map(({ rig }) => rig))]);
  const notes = warning ? [warning] : [];
  if ((options.metresPerUnit ?? 1) !== 1) notes.push('the given unit was not used: a .pose file is always in metres');
  if ((options.up ?? 'y') !== 'y') notes.push('the given axis was not used: a .pose file always has Y up');
  const scene = new Group();
  const nameNode = createNodeNamer();
  const skeletons = new Map<Rig, Figure>();
  const parents = new ParentResolver(recording);
  const { skipSeconds = 0 } = options;
  const clips = tracks.map((track) => {
    if (!skeletons.has(track.rig)) skeletons.set(track.rig, createFigure(track.rig, scene, nameNode));
    if (1000 * skipSeconds > track.endMs - track.startMs) notes.push(skippedWhole(track.id));
    return createClip(track, parents, skeletons.get(track.rig)!, skipSeconds);
  });
  scene.updateMatrixWorld(true);
  const bones = [...skeletons.values()].flatMap((figure) => figure.bones);
  return {
    rig: tracks[0].rig,
    scene,
    bones,
    clips,
    units: { metresPerUnit: 1, reason: 'a .pose file is in metres' },
    notes,
  };
}

/** Nothing is unpacked, or put into world space, until it is asked for. */
function createClip(recorded: Track, parents: ParentResolver, figure: Figure, skipSeconds: number): MotionClip {
  const { id, rig, startMs } = recorded;
  let placed: Track | undefined;
  let animation: AnimationClip | undefined;
  const track = (): Track => (placed ??= parents.inWorld(recorded));
  const wholeSeconds = (): number => (track().timeMsOf(track().frameCount - 1) - startMs) / 1000;
  const createAnimation = (): AnimationClip => {
    const moves = figureTracks(figure, trackKeys(track(), startMs));
    return startAt(new AnimationClip(id, wholeSeconds(), moves), Math.min(skipSeconds, wholeSeconds()));
  };
  return {
    name: id,
    rig,
    get durationSeconds() {
      return Math.max(wholeSeconds() - skipSeconds, 0);
    },
    get moves() {
      const read = track().openPoses();
      const [first, pose] = [read(0, rig.rest.slice()), rig.rest.slice()];
      for (let frame = 1; frame < track().frameCount; frame++) {
        if (read(frame, pose).some((value, at) => value !== first[at])) return true;
      }
      return false;
    },
    get animation() {
      return (animation ??= createAnimation());
    },
    sample: (rate = 30) => sampleTrack(track(), rate, skipSeconds),
  };
}
