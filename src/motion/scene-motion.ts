import { AnimationClip, Group } from 'three';
import { describe } from '../base/index.js';
import { sampleEvenly } from '../recording/index.js';
import { findLeadingRestPose } from './leading-rest-pose.js';
import type { Motion, MotionClip, MotionOptions, ParsedFile } from './motion.js';
import { bindTracks, type NodeTrack } from './node-tracks.js';
import { findBones, SceneSkeleton } from './scene-skeleton.js';
import { inferUnits } from './units.js';

/** The motion in a parsed BVH, FBX or glTF file. */
export function sceneMotion(file: ParsedFile, options: MotionOptions): Omit<Motion, 'format'> {
  const { root, animations } = file;
  const bound = animations.map((animation) => bindTracks(root, animation));
  const bones = findBones(root, bound.flat());
  if (bones.length === 0) throw new Error('it has no skeleton and no animation');
  const { metresPerUnit } = options;
  const units = metresPerUnit === undefined ? inferUnits(bones, file.stated) : { metresPerUnit, reason: 'as given' };
  const skeleton = new SceneSkeleton(root, bones, bound.flat(), units.metresPerUnit);

  const notes = [...file.notes];
  // three binds a track to the first node of its name, which would leave a namesake still and move the wrong bone.
  const animated = new Map(bound.flat().map(({ node }) => [node.name, node]));
  const namesake = bones.find(
    (bone) =>
      bone.name !== '' && (animated.get(bone.name) ?? bone) !== bone && bones.includes(animated.get(bone.name)!),
  );
  if (namesake) {
    throw new Error(`several bones are called ${describe(namesake.name)}, so their motion cannot be told apart`);
  }
  if (animations.some(({ tracks }) => tracks.some(({ name }) => name.includes('.morphTargetInfluences')))) {
    notes.push('its morph target animation is not part of the poses');
  }
  const clips = animations.flatMap((animation, index) => {
    const tracks = bound[index]!.filter((track) => skeleton.isMovedBy(track));
    if (tracks.length === 0) {
      if (animation.tracks.length > 0) notes.push(`clip ${describe(animation.name)} moves no bone, and was left out`);
      return [];
    }
    const lead = options.skipSeconds === undefined ? findLeadingRestPose(tracks) : undefined;
    if (lead) {
      const dropped = lead.frames === 1 ? 'first frame was' : `first ${lead.frames} frames were`;
      notes.push(`clip ${describe(animation.name)} starts with a leap from the rest pose, so its ${dropped} dropped`);
    }
    const firstKey = tracks.reduce((least, { times }) => Math.min(least, times[0]!), Infinity);
    const start = lead?.seconds ?? Math.max(firstKey, 0) + (options.skipSeconds ?? 0);
    if (start > animation.duration) notes.push(skippedWhole(animation.name));
    return [createClip(skeleton, animation, tracks, Math.min(start, animation.duration))];
  });
  const scene = new Group().add(root);
  scene.scale.setScalar(units.metresPerUnit);
  scene.updateMatrixWorld(true);
  return { rig: skeleton.rig, scene, clips, units, notes };
}

function createClip(skeleton: SceneSkeleton, whole: AnimationClip, tracks: NodeTrack[], start: number): MotionClip {
  const { rig } = skeleton;
  const { name } = whole;
  const durationSeconds = whole.duration - start;
  return {
    name,
    rig,
    durationSeconds,
    animation: startAt(whole, start),
    sample: (rate = 30) => {
      const frames = sampleEvenly(rig, durationSeconds, rate, (seconds) => skeleton.poseAt(tracks, start + seconds));
      return { name, rig, rate, frames };
    },
  };
}

/** `clip` from `seconds` on. Earlier keys stay, at negative times, so that curves keep their shape. */
export function startAt(clip: AnimationClip, seconds: number): AnimationClip {
  if (seconds === 0) return clip;
  const tracks = clip.tracks.map((track) => track.clone().shift(-seconds));
  return new AnimationClip(clip.name, clip.duration - seconds, tracks);
}

/** The note for a clip that `skipSeconds` leaves nothing of. */
export function skippedWhole(name: string): string {
  return `clip ${describe(name)} is shorter than what is skipped, so only its last pose is left`;
}
